"""Gathers the facts that say whether a message sent now would be answered. Nothing here changes the store."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.store import access, keys, personas
from core.store.lessons import failures, logs
from core.store.lessons.failures import LearningFailure
from core.store.maintenance import capacity
from core.store.maintenance.capacity import Shortage
from core.store.queues import roster
from core.store.queues.outbox import Outbox
from core.store.queues.roster import WorkerFault, WorkerInfo
from core.store.queues.work import SetAside, Work
from core.store.store import Store
from core.store.transaction import server_time

APOLOGY_SECONDS = keys.DAY  # how long an apology counts against a persona that nobody has asked since
FAULT_SECONDS = 600  # how long a worker's fault is taken to explain that no worker is ready


@dataclass(frozen=True, slots=True)
class PersonaHealth:
    name: str  # the qualified name
    lessons: int
    apologises: bool  # the persona had no answer to its latest message
    learning_failure: LearningFailure | None


@dataclass(frozen=True, slots=True)
class HealthReport:
    redis_version: str
    redis_bytes: int
    shortage: Shortage | None
    workers: list[WorkerInfo]
    recent_fault: WorkerFault | None
    bots: list[str]  # those that can both send and receive
    bot_faults: dict[str, str]  # why a running bot receives nothing
    advice: list[str]  # what the running bots' set-up lacks, though they work
    queue_depth: int
    oldest_wait: float  # in seconds, of the messages that wait for a worker
    set_aside: list[SetAside]
    personas: list[PersonaHealth]


class Health:
    def __init__(self, store: Store) -> None:
        self._client = store.client

    def report(self, platforms: Sequence[str]) -> HealthReport:
        """Return the state of the store, the workers, the personas, and the bots of some platforms."""
        client, work = self._client, Work(self._client)
        info, fault, waiting = client.info(), roster.latest_fault(client), work.waiting_chats()
        now = server_time(client)
        running = [platform for platform in platforms if Outbox(client, platform).has_sender()]
        bot_faults = {platform: why for platform in running if (why := roster.bot_fault(client, platform))}
        return HealthReport(
            redis_version=info["redis_version"],
            redis_bytes=info["used_memory"],
            shortage=capacity.shortage(client),
            workers=roster.alive(client),
            recent_fault=fault if fault and now - fault.at < FAULT_SECONDS else None,
            bots=[platform for platform in running if platform not in bot_faults],
            bot_faults=bot_faults,
            advice=[text for platform in running if (text := access.note(client, access.ADVICE + platform))],
            queue_depth=work.depth(),
            oldest_wait=max(now - min(waiting.values(), default=now), 0),
            set_aside=work.failures(),
            personas=self._personas(now),
        )

    def _personas(self, now: float) -> list[PersonaHealth]:
        found = sorted(personas.read_all(self._client), key=lambda persona: persona.qualified_name)
        apologising = {each for each, at in failures.apologies(self._client).items() if now - at < APOLOGY_SECONDS}
        not_learning = failures.learning_failures(self._client)
        return [
            PersonaHealth(persona.qualified_name, count, persona.id in apologising, not_learning.get(persona.id))
            for persona, count in zip(found, logs.counts(self._client, found), strict=True)
        ]
