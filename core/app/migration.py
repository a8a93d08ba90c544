"""Brings a Redis that holds format 1 up to the present format, in place.

The format's number is raised first, so that the earlier release refuses the data from then on. Each record is then
converted in a transaction of its own, and converting one twice changes nothing. So a migration that is killed goes on
at the next start. If several processes start together, one migrates and the others wait.
"""

import logging

from core.domain import FORMAT_VERSION
from core.errors import TuteeError
from core.store import personas
from core.store.maintenance import migrating
from core.store.store import Store

log = logging.getLogger(__name__)


def run(store: Store) -> None:
    """Return once the store is in the present format. Refuse while an earlier release is using it."""
    if migrating.stored_format(store.client) == 1 and migrating.is_in_use(store.client):
        raise TuteeError("An earlier release of tutee is still using this Redis: stop its bots and workers first.")
    if not migrating.begin(store.client, FORMAT_VERSION):
        return
    with migrating.exclusive(store.client) as claim:
        if migrating.is_unfinished(store.client):
            from core.app import format_1_chats
            from core.formats.backups import format_1

            log.warning("Converting the stored data to format %d. This happens once.", FORMAT_VERSION)
            for persona in personas.read_all(store.client):
                migrating.convert_persona(store.client, claim, persona, format_1.Converter())
            migrating.list_groups(store.client)
            migrating.convert_states(store.client, format_1_chats.convert_state)
            migrating.convert_outboxes(store.client, format_1_chats.requeue)
        migrating.end(store.client, claim)
