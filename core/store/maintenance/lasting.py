"""Names the data that tutee keeps for good, and reads it for a backup.

Logs are read through `log_pages`. Indexes are left out of a backup, since `logs.insert` makes them again.
"""

import json
from collections.abc import Callable, Iterator

from core.domain.personas import Persona
from core.errors import TuteeError
from core.formats.backups.entries import FieldEntry, OwnerEntry, RoomEntry
from core.store import keys
from core.store.codec import decode
from core.store.connection import Client
from core.store.maintenance.scanning import scan
from core.store.transaction import script

PAGE = 1000
# The plain hashes that last, by their names in a backup. A hash that is listed here is backed up and restored.
SHARED_TABLES = {"members": keys.MEMBERS, "notes": keys.NOTES, "blocked": keys.BLOCKED, "defaults": keys.DEFAULTS}
# Each of these functions gives the key for a persona's id.
PERSONA_TABLES: dict[str, Callable[[str], str]] = {"given": keys.given, "inbox": keys.inbox, "outcomes": keys.outcomes}

_READ_PERSONAS = f"""
local records, names = {{}}, redis.call('SMEMBERS', KEYS[1])
for index, id in ipairs(names) do names[index] = ARGV[1] .. id end
for first = 1, #names, {PAGE} do
  local page = redis.call('MGET', unpack(names, first, math.min(first + {PAGE - 1}, #names)))
  records[#records + 1] = table.concat(page, '\\n')
end
return records
"""


def personas_at_one_instant(client: Client) -> list[Persona]:
    pages = script(client, _READ_PERSONAS)([keys.PERSONAS], [keys.persona("")])
    return [decode(Persona, record) for page in pages for record in page.split(b"\n")]


def rooms(client: Client) -> Iterator[RoomEntry]:
    """Yield every room whose record does not expire."""
    for page in scan(client, f"{keys.ROOMS}*"):
        pipeline = client.pipeline(transaction=False)
        for key in page:
            pipeline.ttl(key)
        for key, ttl, record in zip(page, pipeline.execute(), client.mget(page), strict=True):
            if record and ttl == -1:
                yield RoomEntry(key.decode().removeprefix(keys.ROOMS), json.loads(record))


def shared_entries(client: Client) -> Iterator[OwnerEntry | FieldEntry]:
    """Yield the owner's account, and the fields of the tables that belong to no persona."""
    if account := client.get(keys.OWNER_ACCOUNT):
        yield OwnerEntry(account.decode())
    for table in SHARED_TABLES:
        yield from _fields(client, table)


def persona_fields(client: Client, persona_id: str) -> Iterator[FieldEntry]:
    for table in PERSONA_TABLES:
        yield from _fields(client, table, persona_id)


def table_key(table: str, persona_id: str = "") -> str:
    """Return the key of the hash that holds a table."""
    if table not in (PERSONA_TABLES if persona_id else SHARED_TABLES):
        raise TuteeError("The backup is damaged, or from a newer tutee: use another copy, or upgrade tutee.")
    return PERSONA_TABLES[table](persona_id) if persona_id else SHARED_TABLES[table]


def _fields(client: Client, table: str, persona_id: str = "") -> Iterator[FieldEntry]:
    for name, value in client.hscan_iter(table_key(table, persona_id), count=PAGE):
        yield FieldEntry(table, name.decode(), value.decode(), persona_id)
