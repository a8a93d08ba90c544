"""One run of a command as a chat of its own, with the same rules and queue as on any platform."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, filterfalse
from pathlib import Path

from bots.adapter import Sent
from bots.delivery.service import ChatService
from core.app.application import Application
from core.app.errors import StoreError
from core.chat.events import Event, Happening, Opened
from core.domain.outgoing import Notice, OutboxEntry, Outgoing
from core.domain.personas import OWNER, Persona
from core.domain.places import Capabilities, File, Moment, Person, Place
from core.domain.sentences import Refusal, sentence

CAPABILITIES = Capabilities(is_local=True)


class TerminalAdapter:
    def __init__(self, show: Callable[[Outgoing], None]) -> None:
        self._show = show

    def send(self, entry: OutboxEntry) -> Sent:
        moment = Moment(time.time())
        self._show(entry.message)
        return Sent("", moment)

    def download(self, file: File) -> bytes:
        raise Refusal("files.not_downloaded")  # nothing can be attached in a terminal

    def upload(self, caption: Outgoing, name: str, data: bytes) -> None:
        """Save the file in the working directory, and never over another file."""
        wanted = Path.cwd() / name
        others = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
        target = next(filterfalse(Path.exists, chain([wanted], others)))
        try:
            target.touch(0o600, exist_ok=False)
            target.write_bytes(data)
        except OSError as error:
            raise Refusal("files.not_written", path=str(target), cause=error.strerror or "") from None
        assert isinstance(caption.content, Notice)
        self._show(
            replace(caption, content=Notice((*caption.content.sentences, sentence("verbatim", text=str(target)))))
        )


class Session:
    """A session starts afresh, so that yesterday's open offer cannot take today's first message as a lesson."""

    def __init__(self, app: Application, persona_id: str, show: Callable[[Outgoing], None]) -> None:
        self._app, self.persona_id = app, persona_id
        self._place = Place(f"terminal:{secrets.token_hex(4)}", "terminal", capabilities=CAPABILITIES)
        self._person = Person(OWNER, "owner")
        self._service = ChatService(app, self._place.platform, TerminalAdapter(show))

    def __enter__(self) -> "Session":
        self.tell(Opened(self.persona_id))
        self._service.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._service.__exit__()
        with suppress(StoreError):
            self._app.events.close(self._place, self._person)

    @property
    def persona(self) -> Persona | None:
        return self._app.personas.get(self.persona_id)

    def tell(self, what: Happening) -> None:
        if outcome := self._service.handle(Event(self._place, self._person, what)):
            self.persona_id = outcome.chat.room.persona

    def is_waiting(self) -> bool:
        platform = self._place.platform
        return self._app.tasks.any_pending(platform) or self._app.events.is_waiting(self._place, self._person)

    def settle(self) -> None:
        """Wait until all that was said has been answered, and the answer has been shown."""
        outbox = self._app.outbox(self._place.platform)
        self._service.sender.wait_while(lambda: self.is_waiting() or outbox.has_messages(self._place.room))
