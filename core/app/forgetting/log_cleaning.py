"""Carries out one removal of a persona: cleans its chats, cleans the lessons that stay, and deletes the rest.

The lessons that go are deleted last. Until then they say what to look for, so a removal that was interrupted can start
again from the beginning.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from core.app.forgetting.chat_cleaning import clean_chats
from core.app.forgetting.erasure import Erasure
from core.domain.lessons import Lesson, Turn, redact_context
from core.domain.personas import Persona, Removal
from core.domain.text import normalized
from core.store import personas
from core.store.lessons import log_pages, logs
from core.store.lessons.index import StoredLog
from core.store.queues import leases
from core.store.queues.leases import Claim, LeaseLost
from core.store.store import Store
from core.store.transaction import Transaction

MAX_PREFILTERED = 8  # with more texts than this, looking for each in a page costs more than parsing the page
FORGOTTEN = "(forgotten)"  # stands in the log for a rejected reply that was erased
Change = tuple[Lesson, Lesson]  # a lesson as it is, and as it should be


class LogCleaning:
    """Each of the methods yields after a page of work, so that its caller can stop between pages."""

    def __init__(self, store: Store, claim: Claim, persona: Persona, removal: Removal) -> None:
        self._store, self._claim, self._persona, self._removal = store, claim, persona, removal

    def run(self) -> Iterator[None]:
        if self._removal.reason == "all forgotten":  # the log itself went at once
            yield from clean_chats(self._store, self._persona.id, Erasure(None))
            return
        going = yield from self._read_removed()
        if self._removal.teachers:
            going = yield from self._hand_over_imported(going)
        if going and self._removal.reason != "unfinished import":
            erasure = Erasure.of_lessons(going, spare_exchange=self._removal.reason == "reaction undone")
            yield from clean_chats(self._store, self._persona.id, erasure)
            changes = yield from self._find_copies(going, erasure)
            yield from self._rewrite(changes)
        for batch in logs.batches(going):
            self._write(partial(logs.delete, lessons=batch), batch[0].number if self._removal.teachers else None)
            yield

    def _read_removed(self) -> Generator[None, None, list[Lesson]]:
        removal, found = self._removal, list[Lesson]()
        for page in log_pages.read(self._store.client, self._persona.id, [(removal.first, removal.last)]):
            if removal.teachers:
                found += (x for x in log_pages.parse_matching(page, removal.teachers) if x.teacher in removal.teachers)
            else:
                found += log_pages.parse(page)
            yield
        return found

    def _hand_over_imported(self, lessons: list[Lesson]) -> Generator[None, None, list[Lesson]]:
        """Keep an erased teacher's lessons that someone else imported, as that person's. Return the other lessons."""
        own, changes = [], []
        for lesson in lessons:
            if imported := next((each for each in self._persona.imports if each.holds(lesson.number)), None):
                context = redact_context(lesson.context, lambda _: False)
                anonymous = replace(lesson, teacher=imported.by, teacher_name="", context=context, feedback="")
                changes.append((lesson, anonymous))
            else:
                own.append(lesson)
        yield from self._rewrite(changes)
        return own

    def _find_copies(self, going: list[Lesson], erasure: Erasure) -> Generator[None, None, list[Change]]:
        """Return the changes that take the erased text out of the lessons that stay."""
        # It is read again, since a lesson that was given before the chats were cleaned can have a copy as its context.
        persona = personas.read(self._store.client, self._persona.id) or self._persona
        copies = _Copies(going, erasure, self._removal, StoredLog(self._store.client, persona).for_message)
        texts, changes, rejections = erasure.texts | copies.hinted_messages, list[Change](), list[Lesson]()
        for page in log_pages.read(self._store.client, persona.id, persona.visible_ranges()):
            found = log_pages.parse_matching(page, texts) if len(texts) <= MAX_PREFILTERED else log_pages.parse(page)
            for lesson in (each for each in found if each.number not in copies.numbers):
                if lesson.rejected:
                    rejections.append(lesson)
                    continue
                copies.untaught_replies.discard(normalized(lesson.reply))
                if (cleaned := copies.clean(lesson)) != lesson:
                    changes.append((lesson, cleaned))
            yield
        untaught = Erasure(copies.untaught_replies if rejections else ())
        changes += ((each, cleaned) for each in rejections if (cleaned := copies.clean(each, untaught)) != each)
        return changes

    def _rewrite(self, changes: list[Change]) -> Iterator[None]:
        old = {lesson.number: lesson for lesson, _ in changes}
        for batch in logs.batches(sorted((new for _, new in changes), key=lambda lesson: lesson.number)):
            self._write(partial(logs.rewrite, changes=[(old[new.number], new) for new in batch]), batch[0].number)
            yield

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


class _Copies:
    """Decides what a lesson that stays must lose, because of the lessons that go."""

    def __init__(
        self, going: Sequence[Lesson], erasure: Erasure, removal: Removal, lessons_for: Callable[[str], list[Lesson]]
    ) -> None:
        self.numbers = {lesson.number for lesson in going}
        self.hinted_messages = {normalized(lesson.message) for lesson in going if lesson.hint}
        self.untaught_replies = {normalized(each.reply) for each in going if not each.rejected} & erasure.texts
        self._erasure, self._first = erasure, going[0].number
        self._messages = set() if removal.reason == "reaction undone" else {normalized(x.message) for x in going}
        self._has_lesson_left = cache(lambda text: any(x.number not in self.numbers for x in lessons_for(text)))

    def clean(self, lesson: Lesson, untaught: Erasure | None = None) -> Lesson:
        """Return the lesson without copies. `untaught` has the erased replies that no remaining lesson teaches."""
        if lesson.number < self._first:
            # An earlier lesson has a message as context if that was asked before it was taught. The rest is chance.
            return replace(lesson, context=redact_context(lesson.context, self._was_not_forgotten))
        cleaned = self._erasure.lesson(lesson)
        if untaught and untaught.touches(lesson.reply):  # the rejected reply was itself a copy, but its hint stays
            return replace(cleaned, reply=FORGOTTEN, candidates=(), trains=False)
        if lesson.kind == "teaching" and self.hinted_messages and normalized(lesson.message) in self.hinted_messages:
            return replace(cleaned, candidates=())  # its offer had the hint in other words
        return cleaned

    def _was_not_forgotten(self, turn: Turn) -> bool:
        message = normalized(turn.message)
        return message not in self._messages or self._has_lesson_left(message)
