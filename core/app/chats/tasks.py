"""Runs the tasks that chats have queued: files to import or export, and events with a long search."""

import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import Protocol

from redis.exceptions import RedisError

from core.app.chats import captions, inboxes
from core.app.chats.events import Events
from core.app.chats.imports import Importer, make_plan
from core.app.chats.rule_run import RuleRun, Task
from core.app.forgetting.cleanups import Cleanups
from core.app.personas import Personas
from core.chat.context import EventContext
from core.chat.effects import ExportFile, ImportFile
from core.chat.events import Event
from core.chat.importing import files, imports
from core.chat.importing.imports import Result
from core.chat.importing.planning import ImportOptions
from core.domain.outgoing import Notice, Outgoing
from core.domain.places import File
from core.domain.sentences import Refusal, Sentence, sentence
from core.domain.text.plain import safe_file_name
from core.errors import StoreFull, TuteeError
from core.store.codec import decode
from core.store.maintenance import compaction
from core.store.queues import leases, tasks
from core.store.queues.leases import Claim, LeaseLost
from core.store.store import Store
from core.store.transaction import Transaction

log = logging.getLogger(__name__)
MAX_TRIES = 2  # a task is tried again only if its process died, and the task itself may have been the cause
MAX_EXPORT_MEGABYTES = 50  # the most that every platform takes from a bot
_ONE_FILE_AT_A_TIME = Lock()  # reading a file can take far more memory than it has bytes


class FileTransfer(Protocol):
    """How a platform moves files. Both methods raise a `Refusal` if they fail. No file touches this machine's disk."""

    def download(self, file: File) -> bytes: ...

    def upload(self, caption: Outgoing, name: str, data: bytes) -> None:
        """Send a file to the caption's person, where only they can see it."""


class Tasks:
    def __init__(self, store: Store, events: Events, cleanups: Cleanups, personas: Personas) -> None:
        self._store, self._events, self._cleanups, self._personas = store, events, cleanups, personas

    def any_pending(self, platform: str) -> bool:
        return tasks.any_pending(self._store.client, platform)

    def run_next(self, platform: str, transfer: FileTransfer) -> bool:
        """Run one of a platform's tasks, or else look at inboxes and do a clean-up. Return False if none is due."""
        if not (found := tasks.claim(self._store.client, platform)):
            compaction.advance(self._store.client)
            inboxes.look_at_due(self._store)
            return self._cleanups.run_next()
        claim, data = found
        with suppress(LeaseLost), leases.kept_alive(self._store.client, claim):
            if not data:
                self._store.transact(lambda transaction: tasks.finish(transaction, claim))
                return True
            try:
                self._run(decode(Task, data).what, claim, transfer)
            except RedisError:
                leases.release(self._store.client, claim, counts=False)
                raise
        return True

    def _run(self, task: Event | ImportFile | ExportFile, claim: Claim, transfer: FileTransfer) -> None:
        """Run a task and take it off its list. If it fails, its person is told, and it is not tried again."""
        problem = sentence("tasks.failed") if isinstance(task, Event) else sentence("tasks.file_failed")
        try:
            if claim.tries <= MAX_TRIES:
                match task:
                    case Event():
                        return self._events.handle_task(task, claim)
                    case ImportFile():
                        return self._import(task, claim, transfer.download)
                    case ExportFile():
                        return self._export(task, claim, transfer.upload)
            log.warning("Gave up on a task, since its process died at each of %d tries.", MAX_TRIES)
        except Refusal as refusal:
            problem = refusal.sentence
        except TuteeError as error:  # a file's reader names what is wrong with the file
            problem = sentence("verbatim", text=str(error))
        except StoreFull as full:
            problem = sentence(f"store_full.{full.lacks}")
        except (RedisError, LeaseLost):
            raise
        except Exception:
            log.exception("A task failed.")
        return self._finish(task, claim, problem)

    def _finish(self, task: Event | ImportFile | ExportFile, claim: Claim, *told: Sentence) -> None:
        def body(transaction: Transaction) -> None:
            tasks.finish(transaction, claim)
            if told:
                run = RuleRun(transaction, task.place, task.person)
                run.context.tell_lines(*told)
                run.save()

        self._store.transact(body)

    def _import(self, task: ImportFile, claim: Claim, download: Callable[[File], bytes]) -> None:
        """Download a file and import it, or with --dry-run only report what that would do."""
        from core.formats import reading  # every format's reader, which `tutee chat` and most bots never need

        caption = captions.read(task.caption)
        options = ImportOptions(sync=caption.sync)
        files.need_small_file(len(data := download(task.file)))
        with _ONE_FILE_AT_A_TIME:
            found = reading.read_bytes(safe_file_name(task.file.name), data, caption.options)
            if caption.dry_run:
                target = self._events.look(task.place, task.person, lambda each: imports.target(each, task.persona))
                plan = make_plan(self._store, target, found.lessons, options)
                self._finish(task, claim, *files.dry_run_lines(plan, found.preview()))
                return

            def report(transaction: Transaction, context: EventContext, result: Result) -> None:
                if not leases.holds(transaction, claim):
                    raise _TaskTakenOver
                tasks.finish(transaction, claim)
                files.report_import(context, task, result, found.skips())

            with suppress(_TaskTakenOver):
                importer = Importer(self._store, self._cleanups, task.place, task.person, task.persona)
                importer.add(found.lessons, found.description, options, report)

    def _export(self, task: ExportFile, claim: Claim, upload: Callable[[Outgoing, str, bytes], None]) -> None:
        """Write a persona's lessons as a file, and send that to the person in private."""
        from core.formats import writing

        persona = self._events.look(task.place, task.person, lambda each: files.need_to_export(each, task.persona))
        data = bytearray()
        with _ONE_FILE_AT_A_TIME:
            for piece in self._personas.export([persona], task.format):
                data += piece
                if len(data) > MAX_EXPORT_MEGABYTES * 2**20:
                    raise Refusal("files.export_too_large", limit=MAX_EXPORT_MEGABYTES)
        if not data:
            raise Refusal("files.nothing_fits", name=persona.name, format=task.format)
        suffix = writing.FORMATS[task.format].suffix
        stem = persona.name if suffix == f".{task.format}" else f"{persona.name}-{task.format}"
        caption = Notice((sentence("files.exported", name=persona.name, format=task.format),))
        upload(
            Outgoing(task.place, task.person, caption, audience="secret"), safe_file_name(stem + suffix), bytes(data)
        )
        self._finish(task, claim)


class _TaskTakenOver(Exception):
    """Another process runs this task now. Unlike `LeaseLost`, this does not make an import start again."""
