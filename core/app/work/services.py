"""The one object through which a worker reaches the store."""

from core.app.work.caches import ModelCaches
from core.app.work.claims import Claims
from core.app.work.inbox import InboxReviews
from core.app.work.learning import Learning
from core.app.work.model_choice import ModelChoice
from core.app.work.requests import Requests
from core.app.work.roster import Roster
from core.app.work.statements import Statements
from core.store.store import Store


class WorkerServices:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.claims = Claims(store)
        self.requests = Requests(store)
        self.statements = Statements(store)
        self.learning = Learning(store)
        self.inbox = InboxReviews(store)
        self.roster = Roster(store)
        self.model_choice = ModelChoice(store)

    def caches(self, encoder_id: str, weights_id: str) -> ModelCaches:
        """Return the caches of the model that has these fingerprints."""
        return ModelCaches(self._store, encoder_id, weights_id)
