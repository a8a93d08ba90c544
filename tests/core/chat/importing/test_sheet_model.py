"""Random changes in chat and in a sheet, with each import checked against a simple model."""

from collections import defaultdict
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.chats import ChatUser
from tests.support.sheets import given_lessons, replies, sheet
from tests.support.stores import MemoryStore

QUESTIONS = ("Wifi?", "Printer?", "Lunch?", "Parking?")
IN_CHAT = ("teach", "add", "edit", "detach", "retire")
IN_SHEET = ("change", "change all", "copy", "delete", "export")
questions = st.sampled_from(QUESTIONS)
steps = st.tuples(st.sampled_from([*IN_CHAT, *IN_SHEET, "import", "import", "sync"]), questions, questions)


class Office:
    def __init__(self):
        self.ada, self.texts = ChatUser(MemoryStore()), (f"Text {number}" for number in count())
        self.rows = {"Wifi?": "Shared text", "Printer?": "Shared text", "Lunch?": "Own text"}
        self.known = defaultdict(set)  # by question: each text that a row may have and be unchanged, with its answer
        self.home = {}  # by question: the answer that its last import gave it
        self.run_import(sync=False)

    def given(self):
        return {question: (x.reply, x.answer) for question, (x,) in given_lessons(self.ada.lessons).items()}

    def change_in_chat(self, step, question, other):
        before = self.given()
        _, number = before.get(question, ("", 0))
        if step == "teach":
            self.ada.teaches(question, next(self.texts))
        elif step == "retire":
            self.ada.says(f"/retire {number}")
        elif step == "edit":
            self.ada.says(f"/edit {number} {next(self.texts)}")
        else:
            self.ada.says(f"/answer {number} {step} {other}")
        for each, now in self.given().items() - before.items():
            self.known[each].add(now)

    def change_in_sheet(self, step, question, other):
        text = next(self.texts)
        if step == "change":
            self.rows[question] = text
        elif step == "change all":
            self.rows = {each: text if old == self.rows.get(question) else old for each, old in self.rows.items()}
        elif step == "copy":
            self.rows[question] = self.rows.get(other, text)
        elif step == "delete" and len(self.rows) > 1:
            self.rows.pop(question, None)
        elif step == "export":
            self.rows = replies(self.ada.lessons) or self.rows

    def run_import(self, sync):
        before, edits, changed, own = self.given(), {}, [], {}
        for question, text in self.rows.items():
            now = before.get(question, ("", 0))
            if matches := {answer for had, answer in (now, *self.known[question]) if had == text}:
                own[question] = matches
            else:
                changed.append(question)
                edits.setdefault(self.home.get(question) or now[1], text)

        self.ada.imports(sheet(self.rows))
        after = self.given()
        for question in QUESTIONS:
            old, answer = before.get(question, (None, None))
            new, _ = after.get(question, (None, None))
            if question in changed and question not in self.home and not old:  # a new row can get a correction
                assert new in (self.rows[question], *(each.reply for each in self.ada.lessons if each.source == "chat"))
            elif question in changed:
                assert new == self.rows[question]
            elif own.get(question) == {answer} and edits.get(answer) != self.rows[question]:
                assert new == old
            elif answer in own.get(question, ()):  # two answers have had its row's text
                assert new in (old, edits.get(answer))
            else:
                assert new == edits.get(answer, old)
            if question in changed or (new and after[question][1] != answer and question in self.home):
                self.home[question] = after[question][1]
                self.known[question] = {(self.rows[question], self.home[question])}
                if new != self.rows[question]:
                    self.known[question].add(after[question])
        assert self.ada.imports(sheet(self.rows)).added == 0
        if sync:
            self.check_sync()
        if exported := replies(self.ada.lessons):
            assert self.ada.imports(sheet(exported)).added == 0

    def check_sync(self):
        """Check that a sync takes away what it lists, and no row's own reply. Then undo it, as one."""
        before, log = self.given(), self.ada.lessons
        result = self.ada.imports(sheet(self.rows), sync=True)
        retired = {before[each.message][1] for each in result.report.missing_answers}
        detached = {each.message for each in result.report.missing_wordings}
        left = {x: given for x, given in before.items() if given[1] not in retired and x not in detached}
        assert self.given() == left
        assert all(x in left for x, (text, _) in before.items() if self.rows.get(x) == text)
        never_imported = {x.answer for x in log} - {x.answer for x in log if x.source == "sheet"}
        assert not retired & never_imported and detached <= self.home.keys()
        assert self.ada.imports(sheet(self.rows), sync=True).added == 0
        if result.added:
            self.ada.says("/undo import")
        assert self.ada.lessons == log


@settings(max_examples=int(__import__("os").environ.get("N", 150)), report_multiple_bugs=False, phases=["generate"])
@given(st.lists(steps, min_size=6, max_size=25))
def test_every_import_agrees_with_the_model(steps):
    office = Office()
    for step, *questions in steps:
        if step in IN_CHAT:
            office.change_in_chat(step, *questions)
        elif step in IN_SHEET:
            office.change_in_sheet(step, *questions)
        else:
            office.run_import(sync=step == "sync")
    office.run_import(sync=True)
