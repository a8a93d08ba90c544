"""What the bot answers, lists and exports agrees with a simple model, whatever teachers do to the answers."""

import copy
import csv
import io
import itertools
import re
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.app.work.services import WorkerServices
from core.chat.events import Said
from core.domain.lessons import Lesson
from core.domain.places import Moment
from core.model.shared_models import SharedModels
from core.settings import Settings
from tests.support.chats import ChatUser
from tests.support.world import everything_in
from tests.workers.helpers import finish
from workers.tasks import Tasks
from workers.watchdog import Watchdog

QUESTIONS = ["where is the printer", "guest wifi password", "can I bring a dog", "when is payday"]


@dataclass
class Model:
    texts: dict = field(default_factory=dict)  # by the answer's number
    retired: set = field(default_factory=set)
    wordings: dict = field(default_factory=dict)  # question -> number
    imported: dict = field(default_factory=dict)  # question -> the text that its row last had

    def replies(self):
        return {
            question: self.texts[number] for question, number in self.wordings.items() if number not in self.retired
        }


class Run:
    """Does each step in the chat and in the model. Undo takes the model back to before the latest change."""

    def __init__(self, store):
        self.ada, self.model, self.earlier = ChatUser(store), Model(), []
        self.fresh_texts = (f"reply-{number}-x" for number in itertools.count())
        self.ada.says("/persona")

    def step(self, action, question, first, second):
        if action == "undo":
            if self.earlier:
                self.model, command = self.earlier.pop()
                assert not self.ada.says(command).refusal
            return
        before, live = copy.deepcopy(self.model), sorted(set(self.model.wordings.values()) - self.model.retired)
        one, other = (live[index % len(live)] if live else None for index in (first, second))
        count = len(self.ada.lessons)
        if one or action in ("teach", "import_row"):
            getattr(self, action)(question, one, other)
        if len(self.ada.lessons) > count:
            self.earlier.append((before, "/undo import" if action == "import_row" else "/undo"))

    def teach(self, question, *_):
        self.ada.teaches(question, text := next(self.fresh_texts))
        self.new_answer(question, text)

    def new_answer(self, question, text):
        number = self.ada.lessons[-1].answer
        assert number not in self.model.texts
        self.model.texts[number], self.model.wordings[question] = text, number

    def teach_again(self, question, number, _):
        self.ada.teaches(question, self.model.texts[number])
        self.model.wordings[question] = number

    def edit(self, _, number, __):
        self.model.texts[number] = next(self.fresh_texts)
        self.ada.says(f"/edit {number} {self.model.texts[number]}")

    def retire(self, _, number, __):
        self.ada.says(f"/retire {number}")
        self.model.retired.add(number)

    def merge(self, _, number, other):
        self.ada.says(f"/answer {number} merge {other}")
        self.model.wordings = {q: number if its == other else its for q, its in self.model.wordings.items()}

    def detach(self, question, number, _):
        self.ada.says(f"/answer {number} detach {question}")
        if self.model.wordings.get(question) == number:
            del self.model.wordings[question]

    def import_row(self, question, *_):
        """Import a sheet whose one row is new or has changed. It edits the answer that the question gets, if any."""
        number = self.model.wordings.get(question)
        if number in self.model.retired or (not number and any(x.message == question for x in self.ada.lessons)):
            return
        self.ada.imports([Lesson(question, text := next(self.fresh_texts), source="sheet")])
        self.model.imported[question] = text
        if number:
            self.model.texts[number] = text
        else:
            self.new_answer(question, text)

    def import_again(self, *_):
        """Import the rows as they were last imported, which must change nothing."""
        if rows := [Lesson(question, text, source="sheet") for question, text in self.model.imported.items()]:
            self.ada.imports(rows)


ACTIONS = "teach teach_again teach_again edit retire merge detach import_row import_again undo undo".split()  # noqa: SIM905
STEPS = st.lists(
    st.tuples(st.sampled_from(ACTIONS), st.sampled_from(QUESTIONS), st.integers(0, 3), st.integers(0, 3)),
    min_size=3,
    max_size=14,
)


@pytest.fixture(scope="module")
def models(tiny):
    return SharedModels(Settings(_env_file=None, **tiny))


@given(STEPS)
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_answers_lists_and_exports_agree_with_a_simple_model(store, models, steps):
    store.client.flushall()
    run, worker = Run(store), Tasks(WorkerServices(store), models, Watchdog())
    run.ada.says("/persona kind character")
    for step in steps:
        run.step(*step)
        finish(worker)
    ada, replies = run.ada, run.model.replies()

    for question in QUESTIONS:
        ada.does(Said(f"/ask {question}", Moment(1)))
        finish(worker)
        offer = ada.looks(lambda context: context.state.offer)
        assert {each.text for each in offer.candidates if each.taught} <= set(replies.values())
        if question in replies:
            assert offer.candidates[0].text == replies[question]

    listing = ada.says("/answers").told[-1].text
    numbers = set(run.model.wordings.values()) - run.model.retired
    assert {(int(n), text) for n, text in re.findall(r"(?m)^(\d+)\. .* → (\S+)", listing)} == {
        (number, run.model.texts[number]) for number in numbers
    }

    exported = b"".join(store.app.personas.export([ada.persona], "csv")).decode("utf-8-sig")
    assert {row["message"]: row["reply"] for row in csv.DictReader(io.StringIO(exported))} == replies

    undone = {f"reply-{number}-x" for number in range(20)} - {lesson.reply for lesson in ada.lessons}
    stored = everything_in(store.client)
    assert not [text for text in undone if text.encode() in stored]
