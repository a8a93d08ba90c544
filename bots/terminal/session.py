"""One run of a command as a chat of its own: the same rules and queue as on any platform."""

import secrets
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, filterfalse
from pathlib import Path

from redis.exceptions import RedisError

from bots.delivery import file_jobs
from bots.delivery.sender import OutboxSender, Sent
from core.chat.effects import Message
from core.chat.events import Event, Happening, Moment, Opened, Person, Place
from core.domain.personas import OWNER, Persona
from core.errors import TuteeError
from core.store import chats, keys
from core.store.outbox import Outbox, OutboxEntry
from core.store.store import Store


class Session:
    """It starts afresh, so that an offer left open yesterday cannot take today's first message for a lesson."""

    def __init__(self, store: Store, persona_id: str, show: Callable[[Message], None]) -> None:
        self._store, self._show = store, show
        place = Place(f"terminal:{secrets.token_hex(4)}", "terminal")
        self._opening = Event(place, Person(OWNER, "owner"), Opened(persona_id))
        self._courier = OutboxSender(store, place.platform, self._send)
        self._outbox = Outbox(store.client, place.platform)
        self.persona_id = ""

    def __enter__(self) -> "Session":
        self.tell(self._opening.what)
        self._courier.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._courier.__exit__()
        with suppress(RedisError):
            self._store.transact(lambda transaction: chats.close(transaction, self._opening))

    @property
    def persona(self) -> Persona | None:
        return self._store.persona(self.persona_id)

    def tell(self, what: Happening) -> None:
        event = Event(self._opening.place, self._opening.person, what, id=secrets.token_hex(8))
        if outcome := self._courier.handle(event):
            self.persona_id = outcome.chat.room.persona

    def is_waiting(self) -> bool:
        desk = self._store.desk(keys.desk(self._opening.place, OWNER))
        return bool(desk and desk.request)

    def settle(self) -> None:
        """Wait until all that was said has been answered, and the answer shown."""
        with self._courier.changed:
            while self.is_waiting() or self._outbox.has_mail(self._opening.place.room):
                self._courier.changed.wait(0.25)

    def _send(self, parcel: OutboxEntry) -> Sent:
        moment = Moment(time.time())
        if parcel.message.export:
            file_jobs.export(self._store, parcel, self._save)
        else:
            self._show(parcel.message)
        return Sent("", moment)

    def _save(self, message: Message, path: Path) -> None:
        """In the working directory, and never over another file."""
        names = chain([path.name], (f"{path.stem}-{number}{path.suffix}" for number in count(2)))
        target = next(filterfalse(Path.exists, map(Path.cwd().joinpath, names)))
        try:
            target.touch(0o600, exist_ok=False)
            shutil.copyfile(path, target)
        except OSError as error:
            raise TuteeError(f"{target} cannot be written ({error.strerror}): use `tutee export`.") from None
        self._show(replace(message, note=f"{message.note} {target}"))
