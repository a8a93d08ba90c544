"""A worker answers askers while its backbone is still loading."""

import pytest

from core.domain.lookups import Lookup
from core.errors import TuteeError
from core.model import shared_models
from core.model.responder import Responder
from tests.fakes.server import wait_for
from tests.support.chats import ChatUser
from tests.support.replay import replayed_voice, stored_voice
from tests.workers.helpers import finish, offer_for
from tests.workers.test_askers import looks_up, results  # noqa: F401
from workers.personas import persona_cache
from workers.starting import load_while_answering
from workers.watchdog import Watchdog


def test_an_asker_is_answered_before_the_backbone_is_there(store, services, models, results, monkeypatch):  # noqa: F811
    ada, bob, load = ChatUser(store), ChatUser(store, "bob"), shared_models.load_backbone
    lessons = [("Lunch?", "pizza today"), *((f"word {number}", f"reply {number}") for number in range(14))]
    for lesson in lessons:
        ada.teaches(*lesson)

    def load_after_an_answer(*arguments, **options):
        looks_up(bob, "Lunch?", ada.persona)
        wait_for(lambda: results)
        return load(*arguments, **options)

    monkeypatch.setattr(shared_models, "load_backbone", load_after_an_answer)
    monkeypatch.setattr(persona_cache, "MOMENT_SECONDS", 0)  # as if the persona were huge
    tasks = load_while_answering(services, models.settings, Watchdog())
    assert [(name, result.lookup) for name, result in results] == [("bob", Lookup(((1,),)))]

    with monkeypatch.context() as patch:
        patch.setattr(Responder, "remember", None)  # What was remembered for the asker is not loaded again.
        finish(tasks)
        assert offer_for(ada, "Lunch?", tasks).candidates[0].text == "pizza today"
    log = list(store.lessons(ada.persona.id))
    assert stored_voice(store, models, ada.persona).equal(replayed_voice(models, log))


def test_a_backbone_that_cannot_be_loaded_ends_the_start(services, models, tmp_path):
    with pytest.raises(TuteeError, match="TUTEE_MODEL"):
        load_while_answering(services, models.settings.model_copy(update={"model": str(tmp_path)}), Watchdog())
