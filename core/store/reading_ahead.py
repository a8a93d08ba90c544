"""What the rules read for most events, so that it takes two round trips. Anything else costs one more, and no harm."""

from core.domain.places import Person, Place
from core.store import keys
from core.store.queues import work
from core.store.transaction import Transaction


def of_chat(transaction: Transaction, place: Place, person: Person) -> None:
    transaction.read_ahead(
        ("TIME",),
        ("GET", keys.room(place.platform, place.room)),
        ("GET", keys.history(place)),
        ("GET", keys.state(place, person.id)),
        ("GET", keys.OWNER_ACCOUNT),
        ("GET", keys.acts(person.id)),
        ("HGET", keys.BLOCKED, person.id),
        ("HGET", keys.DEFAULTS, place.team),
        ("LLEN", keys.tasks(place, person.id)),
        ("LLEN", work.queue(transaction.client).key),
        ("ZCARD", keys.LOOKUPS),
        ("ZCARD", keys.PENDING),
        ("EXISTS", keys.outbox(place.platform, place.room)),
    )


def of_persona(transaction: Transaction, persona_id: str, teacher: str) -> None:
    transaction.read_ahead(
        ("GET", keys.persona(persona_id)),
        ("GET", keys.doubts(persona_id)),
        ("EXISTS", keys.inbox(persona_id)),
        ("HGET", keys.tallies(persona_id), teacher),
    )
