"""Fetches Telegram's updates, stores them, and only then confirms them."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import telegram

from bots.delivery.service import ChatService
from bots.telegram import bursts, rooms
from bots.telegram.api import Api
from bots.telegram.inbound import UPDATE_KINDS, Inbound
from bots.text import REST_SECONDS, well_formed
from core.app.application import Application
from core.app.errors import StoreError
from core.chat.commands.table import For, summaries
from core.chat.events import Event, Revised, Said
from core.chat.roles import is_stranger
from core.messages.catalogue import render, render_for

log = logging.getLogger(__name__)
POLL_SECONDS = 25
PAUSE_SECONDS = 0.1  # between polls while an update waits for its rest, since Telegram then answers at once
OFFSET_SECONDS = 24 * 60 * 60  # Telegram keeps no update for longer
MAX_TOAST, MAX_SMALL_TOAST = 200, 60  # characters; a longer refusal is shown as an alert, which stays


def menu(audience: For) -> list[tuple[str, str]]:
    return [(name, render(summary)) for name, summary in summaries(audience).items()]


class Poller:
    """Polls by hand, since the library's Updater confirms updates before they are handled."""

    def __init__(self, api: Api, app: Application, inbound: Inbound, service: ChatService) -> None:
        self._api, self._app, self._inbound, self._service = api, app, inbound, service
        self._note = f"telegram-offset:{api.bot.id}"
        self._arrived: dict[int, float] = {}  # when each unconfirmed update was first seen
        self._done: set[int] = set()  # those of them that are stored, and wait behind one that is not

    def poll(self) -> None:
        """Fetch one batch of updates and store them. The next poll confirms them to Telegram.

        An update whose rest may still come waits a moment, unconfirmed. Only its own chat waits with it.
        """
        batch, now = self._fetch(), time.monotonic()
        self._arrived = {data["update_id"]: self._arrived.get(data["update_id"], now) for data in batch}
        self._done &= self._arrived.keys()
        updates = [update for data in batch if data["update_id"] not in self._done and (update := self._parse(data))]
        waiting: list[telegram.Update] = []
        for burst in bursts.grouped(updates):
            last = burst[-1]
            is_unfinished = bursts.may_go_on(last) and now - self._arrived[last.update_id] < REST_SECONDS
            if is_unfinished or any(each.effective_chat == last.effective_chat for each in waiting):
                waiting.append(burst[0])
                continue
            with _skipping_on_error(last.update_id):
                self._handle(burst)
            self._done |= {each.update_id for each in burst}
        if batch:
            offset = waiting[0].update_id if waiting else batch[-1]["update_id"] + 1
            self._app.set_notes({self._note: f"{offset} {time.time()}"})
        if waiting:
            time.sleep(PAUSE_SECONDS)
        else:
            self._done.clear()

    def _fetch(self) -> list[dict[str, Any]]:
        """Return the updates as plain data, so that one that cannot be parsed does not block the rest."""
        arguments: dict[str, Any] = {"timeout": POLL_SECONDS, "allowed_updates": UPDATE_KINDS}
        offset, _, at = self._app.note(self._note).partition(" ")
        # After a quiet week ids start anew, perhaps lower, and an old offset would confirm them unseen.
        if offset and time.time() - float(at) < OFFSET_SECONDS:
            arguments["offset"] = int(offset)
        request = self._api.bot.do_api_request
        return list(self._api.call(request, "getUpdates", arguments, read_timeout=POLL_SECONDS + 10))

    def _parse(self, data: dict[str, Any]) -> telegram.Update | None:
        """Parse an update. A group's upgrade is noted at once, as it decides what the updates before it mean."""
        with _skipping_on_error(data["update_id"]):
            update = telegram.Update.de_json(well_formed(data), self._api.bot)
            if (message := update.message) and (message.migrate_to_chat_id or message.migrate_from_chat_id):
                old, new = message.migrate_from_chat_id, message.migrate_to_chat_id
                rooms.migrate(self._app, old or message.chat.id, new or message.chat.id)
            return update
        self._done.add(data["update_id"])
        return None

    def _handle(self, burst: list[telegram.Update]) -> None:
        refusal, outcome = "", None
        for event in self._inbound.events(burst):
            if isinstance(event.what, Revised) and outcome:  # the edited message has just been read as a new one
                continue
            outcome = self._service.handle(event)
            if outcome and outcome.refusal:
                refusal = render_for(outcome.refusal, event.place, event.person)[:MAX_TOAST]
            elif isinstance(event.what, Said) and event.what.text.startswith("/start") and not event.place.shared:
                self._fit_menu(event)
        if tap := burst[0].callback_query:
            self._api.attempt(tap.answer, refusal or None, show_alert=len(refusal) > MAX_SMALL_TOAST or None)

    def _fit_menu(self, event: Event) -> None:
        """Give a stranger's chat a menu of only the commands that work for them, until they are invited."""
        if event.person.allowed:
            return
        scope = telegram.BotCommandScopeChat(int(event.person.account))
        if self._app.events.look(event.place, event.person, is_stranger):
            self._api.attempt(self._api.bot.set_my_commands, menu(For.ASKERS), scope)
        else:
            self._api.attempt(self._api.bot.delete_my_commands, scope)


@contextmanager
def _skipping_on_error(update_id: int) -> Iterator[None]:
    try:
        yield
    except StoreError:
        raise
    except Exception:
        log.exception("Skipped update %s, which could not be handled.", update_id)
