"""Who may use the bot: its owner's account, the invited members and open invitations. Also the adapters' notes."""

from typing import Literal

from core.domain.places import Person
from core.store import keys
from core.store.connection import Client
from core.store.transaction import Transaction

INVITATION_SECONDS = 7 * keys.DAY
INVITE_LINK = "invite-link"  # the note that holds what stands before an invitation's code
LEARNING = "learning"  # the note that holds TUTEE_LEARNING, as the latest command that started a worker had it
MODEL = "model"  # the note that holds the size which TUTEE_MODEL=auto means, or NOT_CHOSEN
NOT_CHOSEN = "not chosen"
ADMINS = "admins:"  # + a team; the note that holds the ids of its admins, with spaces between them
ADVICE = "advice:"  # + a platform; the note that says what its bot's set-up lacks


def owner_account(transaction: Transaction) -> str:
    return str((transaction.read("GET", keys.OWNER_ACCOUNT) or b"").decode())


def set_owner_account(transaction: Transaction, person_id: str) -> None:
    transaction.writes.set(keys.OWNER_ACCOUNT, person_id)


def members(client: Client) -> list[Person]:
    return [Person(person.decode(), name.decode()) for person, name in client.hgetall(keys.MEMBERS).items()]


def is_member(transaction: Transaction, person_id: str) -> bool:
    return transaction.read("HGET", keys.MEMBERS, person_id) is not None


def add_member(transaction: Transaction, person: Person) -> None:
    transaction.writes.hset(keys.MEMBERS, person.id, person.name)


def remove_member(transaction: Transaction, person_id: str) -> None:
    transaction.writes.hdel(keys.MEMBERS, person_id)


def is_blocked(transaction: Transaction, person_id: str) -> bool:
    return transaction.read("HGET", keys.BLOCKED, person_id) is not None


def set_blocked(transaction: Transaction, person_id: str, *, is_blocked: bool) -> None:
    if is_blocked:
        transaction.writes.hset(keys.BLOCKED, person_id, "")
    else:
        transaction.writes.hdel(keys.BLOCKED, person_id)


def invitation(transaction: Transaction, digest: str) -> Literal["owner", "member"] | None:
    role = transaction.read("GET", keys.invitation(digest))
    return None if role is None else "owner" if role == b"owner" else "member"


def add_invitation(transaction: Transaction, digest: str, role: str) -> None:
    transaction.writes.set(keys.invitation(digest), role, ex=INVITATION_SECONDS)


def use_invitation(transaction: Transaction, digest: str) -> None:
    transaction.writes.delete(keys.invitation(digest))


def note(client: Client, name: str) -> str:
    return str((client.hget(keys.NOTES, name) or b"").decode())


def set_notes(transaction: Transaction, notes: dict[str, str]) -> None:
    transaction.writes.hset(keys.NOTES, mapping=notes)
