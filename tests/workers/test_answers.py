"""Workers follow changes to answers, and search them."""

import pytest

from core.chat.events import Said
from core.domain.places import Moment
from core.model.memory.encoder import Encoder
from core.model.persona_model import PersonaModel
from core.model.shared_models import SharedModels
from tests.support.chats import ChatUser
from tests.workers.helpers import finish, offer_for


@pytest.fixture(scope="module")
def paper_models(models):
    return SharedModels(models.settings.model_copy(update={"learning": "paper"}))


@pytest.fixture(params=["voice", "paper"])
def worker(request, new_worker, models, paper_models):
    return new_worker(paper_models if request.param == "paper" else models)


def test_a_taught_candidate_has_the_number_and_the_present_text_of_its_answer(store, new_worker):
    ada = ChatUser(store)
    ada.teaches("Lunch?", "pizza today")
    ada.teaches("Password?", "cat and dog")
    ada.says("/edit 2 rain and sun")
    first = offer_for(ada, "Password?", new_worker()).candidates[0]
    assert (first.text, first.taught, first.answer) == ("rain and sun", True, 2)


def test_a_change_to_an_answer_takes_no_step_and_no_embedding(store, worker, monkeypatch):
    ada, work = ChatUser(store), []
    ada.teaches("Password?", "cat and dog")
    ada.says("/edit 1 rain and sun")
    ada.says("/retire 1")
    embed = Encoder.__call__
    monkeypatch.setattr(Encoder, "__call__", lambda self, texts: work.extend(texts) or embed(self, texts))
    monkeypatch.setattr(PersonaModel, "train", lambda _, lesson: work.append(lesson.kind))
    finish(worker)
    assert len(ada.lessons) == 3 and set(work) - {"Password?"} == {"teaching"} and not store.work.depth()


def test_a_search_finds_the_answers_that_hold_its_words(store, worker):
    ada = ChatUser(store)
    ada.teaches("Lunch?", "pizza today")
    ada.teaches("Гостевой пароль?", "cat and dog")
    ada.does(Said("/answers ПАРОЛЬ", Moment(1)))
    finish(worker)
    assert "cat and dog" in ada.unsent()[-1] and not store.work.depth()
