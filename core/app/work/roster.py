"""Which workers are alive, and whether another one may join them."""

from core.errors import TuteeError
from core.store.queues import roster, work
from core.store.queues.roster import BEAT_SECONDS, FaultKind, WorkerInfo
from core.store.store import Store
from core.store.transaction import Transaction

__all__ = ["BEAT_SECONDS", "FaultKind", "Roster", "WorkerInfo"]


class Roster:
    def __init__(self, store: Store) -> None:
        self._store = store

    def alive(self) -> list[WorkerInfo]:
        """Return the workers with a recent heartbeat. Those that are still loading their models have no device."""
        return roster.alive(self._store.client)

    def beat(self, info: WorkerInfo, *, only_if_first: bool = False) -> bool:
        """Record that a worker is alive. With `only_if_first`, do nothing and return False if another one is."""
        return roster.beat(self._store.client, info, only_if_first=only_if_first)

    def leave(self, worker_id: str) -> None:
        roster.leave(self._store.client, worker_id)

    def leave_with_fault(self, info: WorkerInfo, kind: FaultKind) -> None:
        """Take a worker off the roster, and record for `tutee status` why it has to exit."""

        def body(transaction: Transaction) -> None:
            roster.leave_with_fault(transaction, info, kind)
            work.set_aside(transaction, f"worker {info.id} on {info.host} ({kind})")

        self._store.transact(body)

    def check_agreement(self, ours: WorkerInfo) -> None:
        """Refuse a worker that learns differently from a live one, since each would undo the other's checkpoints."""
        for theirs in self.alive():
            for name, value in theirs.settings.items():
                if ours.settings.get(name) != value:
                    raise TuteeError(
                        f"A running worker has {name} {value}, and here it is {ours.settings.get(name)}: "
                        "use the same, or stop that worker first."
                    )
            if ours.weights_id and theirs.weights_id not in ("", ours.weights_id):
                raise TuteeError(
                    "A running worker has other weights under the same model name: give both the same files and "
                    "release of tutee, or stop that worker first."
                )
