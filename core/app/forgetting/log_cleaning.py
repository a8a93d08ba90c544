"""Carries out one removal of a persona: cleans its chats, cleans the lessons that stay, and deletes the rest.

The lessons that go are deleted last. Until then they say what to look for, so a removal that was interrupted can start
again from the beginning.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from core.app.forgetting.chat_cleaning import clean_chats
from core.app.forgetting.copies import Copies
from core.app.forgetting.erasure import Erasure
from core.domain.answers import Answers
from core.domain.lessons import Lesson, redact_context
from core.domain.personas import Persona, Removal
from core.store import personas
from core.store.lessons import log_pages, logs
from core.store.lessons.index import StoredLog
from core.store.queues import leases
from core.store.queues.leases import Claim, LeaseLost
from core.store.store import Store
from core.store.transaction import Transaction

MAX_PREFILTERED = 16  # with more texts than this, looking for each in a page costs more than parsing the page
Change = tuple[Lesson, Lesson]  # a lesson as it is, and as it should be


class LogCleaning:
    """It reads and writes a page at a time, so that Redis serves other chats between pages."""

    def __init__(self, store: Store, claim: Claim, persona: Persona, removal: Removal) -> None:
        self._store, self._claim, self._persona, self._removal = store, claim, persona, removal

    def run(self) -> None:
        if self._removal.reason == "all forgotten":  # the log itself went at once
            clean_chats(self._store, self._persona.id, Erasure(None))
            return
        going = self._read_removed()
        if self._removal.teachers:
            going = self._hand_over(going)
        if going and self._removal.reason != "unfinished import":
            erasure = Erasure.of_lessons(going, spare_exchange=self._removal.reason == "reaction undone")
            clean_chats(self._store, self._persona.id, erasure)
            copies = self._find_copies(going, erasure)
            self._rewrite(copies.changes())
            if copies.orphans:
                clean_chats(self._store, self._persona.id, Erasure.of_lessons(copies.orphans))
            self._delete(copies.orphans, are_visible=True)
        self._delete(going, are_visible=bool(self._removal.teachers))

    def _delete(self, lessons: list[Lesson], *, are_visible: bool) -> None:
        for batch in logs.batches(lessons):
            self._write(partial(logs.delete, lessons=batch), batch[0].number if are_visible else None)

    def _read_removed(self) -> list[Lesson]:
        removal, found = self._removal, list[Lesson]()
        for page in log_pages.read(self._store.client, self._persona.id, [(removal.first, removal.last)]):
            if removal.teachers:
                found += (x for x in log_pages.parse_matching(page, removal.teachers) if x.teacher in removal.teachers)
            else:
                found += log_pages.parse(page)
        return found

    def _hand_over(self, lessons: list[Lesson]) -> list[Lesson]:
        """Take an erased teacher's name off those of their lessons that stay, and return the rest.

        A lesson stays if someone else imported it, or if it holds no text of the teacher's own, as a retirement does.
        """
        own, changes = [], []
        imports = [each for each in self._persona.imports if each.by not in self._removal.teachers]
        for lesson in lessons:
            if imported := next((each for each in imports if each.holds(lesson.number)), None):
                context = redact_context(lesson.context, lambda _: False)
                anonymous = replace(lesson, teacher=imported.by, teacher_name="", context=context, feedback="")
                changes.append((lesson, anonymous))
            elif lesson.kind in ("merge", "retirement", "detachment", "variant"):
                changes.append((lesson, replace(lesson, teacher="", teacher_name="")))
            else:
                own.append(lesson)
        self._rewrite(changes)
        return own

    def _find_copies(self, going: list[Lesson], erasure: Erasure) -> Copies:
        # It is read again, since a lesson that was given before the chats were cleaned can have a copy as its context.
        persona = personas.read(self._store.client, self._persona.id) or self._persona
        numbers = {lesson.number for lesson in going}
        answers = Answers(StoredLog(self._store.client, persona, without=numbers))
        copies = Copies(going, erasure, answers, spare_exchange=self._removal.reason == "reaction undone")
        texts = copies.texts
        for page in log_pages.read(self._store.client, persona.id, persona.visible_ranges()):
            found = log_pages.parse_matching(page, texts) if len(texts) <= MAX_PREFILTERED else log_pages.parse(page)
            for lesson in found:
                if lesson.number not in numbers:
                    copies.add(lesson)
        return copies

    def _rewrite(self, changes: list[Change]) -> None:
        old = {lesson.number: lesson for lesson, _ in changes}
        for batch in logs.batches(sorted((new for _, new in changes), key=lambda lesson: lesson.number)):
            self._write(partial(logs.rewrite, changes=[(old[new.number], new) for new in batch]), batch[0].number)

    def _write(self, write: Callable[[Transaction, str], None], changed_from: int | None) -> None:
        """Change the log while the claim holds. `changed_from` is the first lesson touched, if that one is visible."""

        def body(transaction: Transaction) -> None:
            leases.need(transaction, self._claim)
            write(transaction, self._persona.id)
            if changed_from:
                if not (persona := personas.get(transaction, self._persona.id)):
                    raise LeaseLost
                logs.mark_changed(transaction, persona, changed_from)

        self._store.transact(body)
