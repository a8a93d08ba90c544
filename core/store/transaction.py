"""Optimistic transactions: read, decide, and write everything at once unless something that was read has changed.

A Lua script makes the commit, for three things that WATCH and MULTI cannot do. It leaves a receipt, so a commit whose
reply was lost can be sent again and still counts once. It can delete while Redis is out of memory. And it compares
values, so a read costs no round trip for WATCH.
"""

import random
import secrets
import time
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import TimeoutError as RedisTimeoutError

from core.errors import StoreFull
from core.store import keys
from core.store.codec import decode, encode
from core.store.connection import Client

T = TypeVar("T")
Argument = str | bytes | int | float
Command = tuple[Argument, ...]
RECEIPT_SECONDS = 600
RESEND_SECONDS = 20  # how long a commit waits for a Redis that went away before it answered

# Redis lets a script write past `maxmemory` if its first write is one that needs no memory, such as DEL.
WRITE_EVEN_IF_FULL = f"redis.call('DEL', '{keys.NEVER_SET}')"
# In ARGV, each command is its length followed by its words.
_RUN_NEXT_COMMAND = """
local function run_next_command()
  local first = at + 1
  at = first + tonumber(ARGV[at])
  return redis.call(unpack(ARGV, first, at - 1))
end
"""
_READ = f"""
local replies, at = {{}}, 1
{_RUN_NEXT_COMMAND}
while at <= #ARGV do replies[#replies + 1] = run_next_command() end
return replies
"""
# ARGV holds two options, then the checks, then the writes. Each check is the expected reply followed by a command.
_COMMIT = f"""
local receipt, disk_full, needs_room, checks, at = KEYS[1], KEYS[2], ARGV[1] == '1', tonumber(ARGV[2]), 3
{_RUN_NEXT_COMMAND}
if redis.call('EXISTS', receipt) == 1 then return 'done' end
for _ = 1, checks do
  local expected = ARGV[at]
  at = at + 1
  local reply = run_next_command()
  if type(reply) == 'table' then reply = table.concat(reply, '\\n') end
  if (reply and '=' .. reply or '') ~= expected then return 'conflict' end
end
if not needs_room then {WRITE_EVEN_IF_FULL} elseif redis.call('EXISTS', disk_full) == 1 then return 'disk' end
local problem = redis.pcall('SET', receipt, 1, 'EX', {RECEIPT_SECONDS}).err
if problem then return string.find(problem, 'OOM') and 'memory' or redis.error_reply(problem) end
while at <= #ARGV do run_next_command() end
return 'done'
"""


class Transaction:
    """Collects what one use case reads and writes. A command in `writes` may have a few thousand words at most."""

    def __init__(self, client: Client) -> None:
        self.client = client  # for reads that may be a moment old, or that change only together with a checked one
        self.writes = client.pipeline()  # only collects commands, which `commit` sends
        self.writes.multi()
        self.needs_room = False  # set by whatever makes the store grow, so that a full store refuses the commit
        self.has_queued_job = False  # one RQ job is enough for all the work that a transaction adds
        self._ahead: list[Command] = []  # those that the next round trip takes along
        self._replies: dict[Command, Any] = {}
        self._checks: dict[Command, bytes] = {}
        self._records: dict[str, Any] = {}
        self._changed: dict[str, int | None] = {}  # key -> seconds to live

    @cached_property
    def now(self) -> float:
        """The time by Redis's clock, which all processes share even if their own clocks differ."""
        seconds, microseconds = self.peek("TIME")
        return int(seconds) + int(microseconds) / 1e6

    def read_ahead(self, *commands: Command) -> None:
        """Have the next round trip also run some commands that are likely to be read. That alone checks nothing."""
        self._ahead += commands

    def peek(self, *command: Argument) -> Any:
        """Return the reply to a command, which is a string, an integer or a list. A transaction runs each only once."""
        if command not in self._replies:
            commands = [each for each in dict.fromkeys((command, *self._ahead)) if each not in self._replies]
            replies = script(self.client, _READ)([], [word for each in commands for word in (len(each), *each)])
            self._replies.update(zip(commands, replies, strict=True))
            self._ahead.clear()
        return self._replies[command]

    def read(self, *command: Argument) -> Any:
        """Return the reply to a command as `peek` does, and commit only if the reply stays the same."""
        self.expect(reply := self.peek(*command), *command)
        return reply

    def expect(self, reply: bytes | int | list[bytes] | None, *command: Argument) -> None:
        """Commit only if the command then gives this reply. Of two expectations for one command, the first holds."""
        if isinstance(reply, list):
            reply = b"\n".join(reply)
        elif isinstance(reply, int):
            reply = b"%d" % reply
        self._checks.setdefault(command, b"" if reply is None else b"=" + reply)

    def get(self, key: str, kind: type[T]) -> T | None:
        """Return a record as this transaction has left it so far. The commit checks that nobody else changed it."""
        if key not in self._records:
            self._records[key] = (data := self.read("GET", key)) and decode(kind, data)
        record: T | None = self._records[key]
        return record

    def put(self, key: str, record: object | None, ttl: int | None = None) -> None:
        """Store a record at the commit, or delete it if `record` is None."""
        if key not in self._records or self._records[key] != record:
            self._records[key], self._changed[key] = record, ttl

    def commit(self) -> bool:
        """Make all the writes, or make none and return False if something that was read has changed."""
        writes = [command for command, _ in self.writes.command_stack]
        for key, ttl in self._changed.items():
            if (record := self._records[key]) is None:
                writes.append(("DEL", key))
            else:
                writes.append(("SET", key, encode(record), *(("EX", ttl) if ttl else ())))
        if not writes:
            return True
        arguments: list[Argument] = [int(self.needs_room), len(self._checks)]
        for command, expected in self._checks.items():
            arguments += [expected, len(command), *command]
        for command in writes:
            arguments += [len(command), *command]
        result = send_until_answered(
            self.client, _COMMIT, [keys.receipt(secrets.token_hex(12)), keys.DISK_FULL], arguments
        ).decode()
        if result in ("memory", "disk"):
            raise StoreFull("memory" if result == "memory" else "disk")
        return result == "done"


def send_until_answered(client: Client, source: str, names: Sequence[str], arguments: Sequence[Argument]) -> bytes:
    """Run a script that is safe to repeat, and send it again for a while if its reply does not come."""
    deadline = time.monotonic() + RESEND_SECONDS
    while True:
        try:
            return bytes(script(client, source)(names, arguments))
        except (RedisConnectionError, RedisTimeoutError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def transact(client: Client, body: Callable[[Transaction], T]) -> T:
    """Run `body` again and again until its writes commit, and return its result. The writes are made exactly once."""
    longest_pause = 0.0
    while True:
        result = body(transaction := Transaction(client))
        if transaction.commit():
            return result
        time.sleep(random.uniform(0, longest_pause))
        longest_pause = min(longest_pause + 0.001, 0.02)


@lru_cache(maxsize=64)
def script(client: Client, source: str) -> Callable[[Sequence[str], Sequence[Argument]], Any]:
    """Return a Lua script as a function of its keys and its arguments."""
    registered: Callable[[Sequence[str], Sequence[Argument]], Any] = client.register_script(source)
    return registered


def server_time(client: Client) -> float:
    seconds, microseconds = client.time()
    return float(seconds + microseconds / 1e6)
