"""Backs up and restores everything that tutee keeps for good, while chats go on.

Vectors and weights are left out, since workers make them again from the logs.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from redis.exceptions import RedisError

from core.domain.personas import Persona, Removal
from core.errors import StoreFull, TuteeError
from core.formats.backups import reading, writing
from core.formats.backups.entries import LessonEntry, Totals
from core.formats.backups.writing import BackupWriter
from core.store import personas
from core.store.lessons import log_pages
from core.store.maintenance import lasting
from core.store.maintenance.staging import Staging
from core.store.store import Store

Report = Callable[[float], None]  # is told what share of the work is done


class Backups:
    def __init__(self, store: Store, finish_removals: Callable[[str], None]) -> None:
        """`finish_removals` is given a persona's id, and returns once the forgetting that is under way has ended."""
        self._client, self._finish_removals = store.client, finish_removals

    def back_up(self, path: Path, report: Report = lambda share: None) -> Totals:
        """Write a backup of the personas as they are at one instant.

        A persona that forgets something before it has been read to its end is saved as it is after that.
        """
        with writing.create(path) as writer:
            writer.add(lasting.rooms(self._client))  # first, so that no room names a persona that is too new
            writer.add(lasting.shared_entries(self._client))
            found = lasting.personas_at_one_instant(self._client)
            expected = max(sum(persona.last for persona in found), 1)
            for persona in found:
                self._write_persona(writer, persona, lambda: report(min(writer.totals.lessons / expected, 1)))
        return writer.totals

    def restore(self, path: Path, *, overwrite: bool = False, report: Report = lambda share: None) -> Totals:
        """Replace all of tutee's data with a backup's. If that fails, the data stays as it was."""
        staging, persona_count, lesson_count = Staging(self._client, overwrite=overwrite), 0, 0
        try:
            staging.begin()
            for entry in reading.read(path, report):
                staging.add(entry)
                if isinstance(entry, LessonEntry):
                    lesson_count += 1
                elif isinstance(entry, Persona):
                    persona_count += 1
            staging.switch()
        except BaseException as error:
            with suppress(RedisError):  # the staged keys then expire by themselves
                staging.discard()
            if isinstance(error, StoreFull):
                raise TuteeError(
                    f"Redis has too little {error.lacks} to hold the backup beside its present data. "
                    "Nothing was changed: give it more, or restore into an empty Redis."
                ) from None
            raise
        return Totals(persona_count, lesson_count)

    def _write_persona(self, writer: BackupWriter, first_read: Persona, report: Callable[[], None]) -> None:
        """Write a persona's log and record. If the log changes meanwhile, go on from the lesson that changed."""
        writer.start_log(first_read.id)
        epoch = first_read.epoch  # the latest one in which all that has been written was seen to be unchanged
        current: Persona | None = first_read
        while persona := self._without_forgotten_text(current):
            start, epoch = writer.rewind(persona.first_change_since(epoch)), persona.epoch
            pages = log_pages.read(self._client, persona.id, persona.visible_ranges(start))
            while True:
                if page := next(pages, None):
                    writer.add_page(page)
                    report()
                # A record lists only its latest changes, so it is read again after every page.
                current = personas.read(self._client, persona.id)
                if not current or _first_change(current, epoch) <= persona.last:
                    break
                epoch = current.epoch
                if not page:
                    writer.add(lasting.persona_fields(self._client, persona.id))
                    writer.end_log(replace(persona, epoch=0, changes=(), removals=()))
                    return
        writer.drop_log()

    def _without_forgotten_text(self, persona: Persona | None) -> Persona | None:
        """Finish a persona's forgetting, and return a record whose visible lessons hold no copy of forgotten text.

        If still newer lessons are being forgotten by then, the record ends before them. Waiting for those too would
        never end while a teacher keeps teaching and undoing.
        """
        known_last = persona.last if persona else 0
        while persona and _forgetting(persona):
            self._finish_removals(persona.id)
            persona = personas.read(self._client, persona.id)
            if persona and (first := min((each.first for each in _forgetting(persona)), default=0)) > known_last:
                imports = tuple(each for each in persona.imports if each.last < first)
                return replace(persona, last=first - 1, imports=imports)
        return persona


def _forgetting(persona: Persona) -> list[Removal]:
    """Return the removals whose text may still have copies in other lessons."""
    return [removal for removal in persona.removals if removal.reason != "unfinished import"]


def _first_change(persona: Persona, epoch: int) -> float:
    """Return the lowest number of a lesson that has changed since an epoch, or that is about to be forgotten."""
    return min([persona.first_change_since(epoch), *(removal.first for removal in _forgetting(persona))])
