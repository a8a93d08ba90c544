"""Sends what is in a platform's outbox, in order for each room, and removes each message once it is sent."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from bots.adapter import Adapter, Later, Sent, Undeliverable
from core import metrics
from core.app.application import Application
from core.app.errors import StoreError
from core.chat.events import Event, Shown
from core.domain.chats import Posted
from core.domain.outgoing import OpenOffer, OutboxEntry, Reply
from core.domain.places import Person, Place

log = logging.getLogger(__name__)
ROOMS_AT_ONCE = 16
REMIND_SECONDS = 4  # a typing sign lasts five
MAX_BACKOFF = 30


class OutboxSender:
    """Several processes may run one for the same platform. Only the one that holds the lead sends."""

    def __init__(self, app: Application, platform: str, adapter: Adapter) -> None:
        self._events, self._platform, self._adapter = app.events, platform, adapter
        self._outbox, self._id = app.outbox(platform), secrets.token_hex(8)
        self._pool = ThreadPoolExecutor(ROOMS_AT_ONCE)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._stopping, self._leads_until = threading.Event(), 0.0
        self._changed = threading.Condition()  # guards the next four, and is notified as messages go out
        self._busy: dict[str, bool] = {}  # room -> whether more messages have come while it is being served
        self._held: dict[str, float] = {}  # room -> when to try again
        self._failures: dict[str, int] = {}  # room -> how often in a row sending has failed
        self._showing: set[tuple[str, str]] = set()  # the rooms and people whose offer is on its way

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        self._pool.shutdown(cancel_futures=True)
        with suppress(StoreError):
            self._outbox.lead(self._id, seconds=0)

    def wait_until_offer_is_recorded(self, place: Place, person: Person) -> None:
        """Wait a moment if an offer to this person is being sent, as a quick answer could overtake the record of it."""
        with self._changed:
            self._changed.wait_for(lambda: (place.room, person.id) not in self._showing, timeout=1)

    def wait_while(self, condition: Callable[[], bool]) -> None:
        """Wait until a condition is false, and check it whenever a room has been served."""
        with self._changed:
            while condition():
                self._changed.wait(0.25)

    def notify(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._listen()
            except StoreError as error:
                log.warning("Redis does not answer (%s). Trying again.", type(error).__name__)
                self._stopping.wait(1)

    def _listen(self) -> None:
        next_round, next_reminder = 0.0, time.monotonic() + REMIND_SECONDS
        with self._outbox.subscribe() as wait_for_message:
            while not self._stopping.is_set():
                now = time.monotonic()
                rooms = [room for room, due in self._held.copy().items() if due <= now]
                if now >= next_round:  # renews the lead, and finds messages that came while nobody listened
                    next_round = now + 1
                    self._leads_until = now + 4 if self._outbox.lead(self._id) else 0
                    rooms += self._outbox.rooms()
                if now >= next_reminder and now < self._leads_until:
                    next_reminder = now + REMIND_SECONDS
                    self._pool.submit(self._remind)
                for room in rooms:
                    self._wake(room)
                if announced := wait_for_message(0.05):
                    self._wake(announced)

    def _remind(self) -> None:
        try:
            self._events.remind_waiting(self._platform)
        except StoreError:
            pass  # `_run` reports that
        except Exception:
            log.exception("Could not remind those who wait.")

    def _wake(self, room: str) -> None:
        """Have a thread serve the room, unless one does already or the room has to wait."""
        with self._changed:
            if room in self._busy:
                self._busy[room] = True
            elif self._held.get(room, 0) <= time.monotonic() < self._leads_until:
                self._held.pop(room, None)
                self._busy[room] = False
                self._pool.submit(self._serve, room)

    def _serve(self, room: str) -> None:
        wait = None
        try:
            self._send_all(room)
        except Later as later:
            wait = later.seconds or self._backoff(room)
        except StoreError:
            wait = 1
        except Exception:
            log.exception("Could not send a room's messages. Trying again.")
            wait = self._backoff(room)
        with self._changed:
            has_more = self._busy.pop(room)
            if wait:
                self._held[room] = time.monotonic() + wait
            self._changed.notify_all()
        if has_more and not self._stopping.is_set():
            self._wake(room)

    def _backoff(self, room: str) -> float:
        self._failures[room] = min(self._failures.get(room, 0) + 1, 10)
        return float(min(0.125 * 2 ** self._failures[room], MAX_BACKOFF))

    def _send_all(self, room: str) -> None:
        entry = self._outbox.next(room)
        while entry and not self._stopping.is_set() and time.monotonic() < self._leads_until:
            content = entry.message.content
            if isinstance(content, OpenOffer):
                self._show_offer(entry, content.id)
            elif (sent := self._deliver(entry)) and sent.ref and isinstance(content, Reply):
                posted = Posted(content.turn.id, entry.message.place.thread or entry.message.place.written_in)
                for ref in filter(None, (sent.ref, sent.thread_ref)):
                    self._outbox.note_posted(ref, posted)
            self._failures.pop(room, None)
            entry = self._outbox.next(room, sent=entry.id)

    def _show_offer(self, entry: OutboxEntry, offer_id: str) -> None:
        """Send an offer and record that it is shown, unless a newer message has closed it already."""
        place, person = entry.message.place, entry.message.person
        with self._changed:
            self._showing.add((place.room, person.id))
        try:
            if self._events.open_offer_id(place, person) == offer_id and (sent := self._deliver(entry)):
                self._events.handle(Event(place, person, Shown(offer_id, sent.ref, sent.moment)))
        finally:
            with self._changed:
                self._showing.discard((place.room, person.id))
                self._changed.notify_all()

    def _deliver(self, entry: OutboxEntry) -> Sent | None:
        """Send one message. One that can never be sent is dropped, so that those after it can go."""
        result = "dropped"
        try:
            sent = self._adapter.send(entry)
            result = "sent"
            return sent
        except (Later, StoreError) as error:
            # A cosmetic edit may wait for its turn, but one that fails must not hold up the room's messages.
            if not (entry.message.is_cosmetic and isinstance(error, Later) and error.seconds is None):
                result = "delayed"
                raise
        except Undeliverable as reason:
            log.log(logging.DEBUG if entry.message.is_cosmetic else logging.WARNING, "Dropped a message: %s.", reason)
        except Exception:
            log.exception("Dropped a message that could not be sent.")
        finally:
            metrics.DELIVERIES.labels(entry.message.place.interface, result).inc()
        return None
