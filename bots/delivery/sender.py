"""Sends what is in a platform's outbox, in order for each room, and removes it once sent."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from redis.exceptions import RedisError

from core import metrics
from core.chat.effects import Message
from core.chat.events import Event, Moment, Shown, Waited
from core.chat.rules import Outcome
from core.store import keys
from core.store.outbox import Outbox, OutboxEntry
from core.store.store import Store

log = logging.getLogger(__name__)
ROOMS_AT_ONCE = 16
REMIND_SECONDS = 4  # Telegram's typing sign lasts five
MAX_BACKOFF = 30


@dataclass(frozen=True, slots=True)
class Sent:
    ref: str
    moment: Moment


class Later(Exception):
    """The message cannot go now. Without a time, the wait doubles with each failure."""

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds


class Undeliverable(Exception):
    """It never will. The argument is a reason that is fit for a log."""


class OutboxSender:
    def __init__(self, store: Store, platform: str, send: Callable[[OutboxEntry], Sent | None]) -> None:
        self._store, self._platform, self._send = store, platform, send
        self._outbox, self._id = Outbox(store.client, platform), secrets.token_hex(8)
        self._pool = ThreadPoolExecutor(ROOMS_AT_ONCE)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._stopping, self._leads_until = threading.Event(), 0.0
        self.changed = threading.Condition()  # guards the next four, and is notified as parcels go out
        self._busy: dict[str, bool] = {}  # room -> whether more mail has come meanwhile
        self._held: dict[str, float] = {}  # room -> when to try again
        self._failures: dict[str, int] = {}
        self._showing: set[str] = set()  # desks whose offer is on its way

    def __enter__(self) -> "OutboxSender":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._pool.shutdown(cancel_futures=True)
        with suppress(RedisError):
            self._outbox.lead(self._id, seconds=0)

    def handle(self, event: Event) -> Outcome | None:
        """Store an event. A quick answer could overtake the record that its offer was shown, so wait for that."""
        desk = keys.desk(event.place, event.person.id)
        with self.changed:
            self.changed.wait_for(lambda: desk not in self._showing, timeout=1)
        return self._store.handle(event)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._listen()
            except RedisError as error:
                log.warning("Redis does not answer (%s). Trying again.", type(error).__name__)
                self._stopping.wait(1)

    def _listen(self) -> None:
        next_round, next_reminder = 0.0, time.monotonic() + REMIND_SECONDS
        with self._outbox.bell() as bell:
            while not self._stopping.is_set():
                now = time.monotonic()
                rooms = [room for room, due in self._held.copy().items() if due <= now]
                if now >= next_round:  # for mail that came while nobody listened
                    next_round = now + 1
                    self._leads_until = now + 4 if self._outbox.lead(self._id) else 0
                    rooms += self._outbox.rooms()
                if now >= next_reminder and now < self._leads_until:
                    next_reminder = now + REMIND_SECONDS
                    self._pool.submit(self._remind)
                for room in rooms:
                    self._wake(room)
                if ring := bell.get_message(timeout=0.05):
                    self._wake(ring["data"].decode())

    def _remind(self) -> None:
        with suppress(RedisError):
            for key, since in list(self._store.work.waiting_desks(self._platform).items())[:200]:
                if time.time() - since > 1 and (desk := self._store.desk(key)):
                    self._store.handle(Event(desk.place, desk.person, Waited()))

    def _wake(self, room: str) -> None:
        with self.changed:
            if room in self._busy:
                self._busy[room] = True
            elif self._held.get(room, 0) <= time.monotonic() < self._leads_until:
                self._held.pop(room, None)
                self._busy[room] = False
                self._pool.submit(self._serve, room)

    def _serve(self, room: str) -> None:
        wait = None
        try:
            self._drain(room)
        except Later as later:
            wait = later.seconds or self._backoff(room)
        except RedisError:
            wait = 1
        finally:
            with self.changed:
                again = self._busy.pop(room)
                if wait:
                    self._held[room] = time.monotonic() + wait
                self.changed.notify_all()
        if again and not self._stopping.is_set():
            self._wake(room)

    def _backoff(self, room: str) -> float:
        self._failures[room] = min(self._failures.get(room, 0) + 1, 10)
        return float(min(0.125 * 2 ** self._failures[room], MAX_BACKOFF))

    def _drain(self, room: str) -> None:
        parcel = self._outbox.next(room)
        while parcel and not self._stopping.is_set() and time.monotonic() < self._leads_until:
            if parcel.message.offer:
                self._show_offer(parcel)
            elif (sent := self._deliver(parcel)) and sent.ref and parcel.message.turn:
                self._outbox.note_reply(sent.ref, parcel.message)
            self._failures.pop(room, None)
            parcel = self._outbox.next(room, sent=parcel.id)

    def _show_offer(self, parcel: OutboxEntry) -> None:
        message = parcel.message
        key = keys.desk(message.place, message.person.id)
        with self.changed:
            self._showing.add(key)
        try:
            desk = self._store.desk(key)
            current = desk and desk.offer and desk.offer.request.id == message.offer  # or a newer message came first
            if current and (sent := self._deliver(parcel)):
                self._store.handle(Event(message.place, message.person, Shown(message.offer, sent.ref, sent.moment)))
        finally:
            with self.changed:
                self._showing.discard(key)
                self.changed.notify_all()

    def _deliver(self, parcel: OutboxEntry) -> Sent | None:
        result = "dropped"
        try:
            sent = self._send(parcel)
            result = "sent"
            return sent
        except (Later, RedisError):
            result = "delayed"
            raise
        except Undeliverable as reason:
            log.log(logging.DEBUG if _cosmetic(parcel.message) else logging.WARNING, "Dropped a message: %s.", reason)
        except Exception:
            log.exception("Dropped a message that could not be sent.")
        finally:
            metrics.DELIVERIES.labels(parcel.message.place.interface, result).inc()
        return None


def _cosmetic(message: Message) -> bool:
    return message.typing or message.echo
