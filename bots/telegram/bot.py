"""The Telegram bot's life: sign in, then poll, store and advance."""

import logging
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import telegram
from redis.exceptions import RedisError
from telegram.error import Conflict, EndPointNotFound, InvalidToken, RetryAfter, TelegramError
from telegram.warnings import PTBDeprecationWarning, PTBUserWarning

from bots.delivery.pacing import Pacer
from bots.delivery.sender import OutboxSender
from bots.telegram.api import REJECTED, Api, open_api, seconds_to_wait
from bots.telegram.inbound import UPDATE_KINDS, Inbound
from bots.telegram.outbound import Outbound
from core.chat.commands import LISTED
from core.errors import TuteeError
from core.settings import Settings
from core.store.keys import DAY
from core.store.library import INVITE_LINK
from core.store.store import Store

log = logging.getLogger(__name__)
T = TypeVar("T")
POLL_SECONDS = 25
MAX_BACKOFF = 8


def run(store: Store, settings: Settings) -> None:
    warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'", PTBUserWarning)
    warnings.filterwarnings("ignore", ".*retry_after", PTBDeprecationWarning)
    with open_api(settings) as api:
        _persevere(partial(_sign_in, api, store))
        _announce(api, store)
        outbound = Outbound(api, store, Pacer(settings.pacing))
        with OutboxSender(store, "telegram", outbound.send) as courier:
            poller = Poller(api, store, Inbound(api, store, settings.telegram_allowed_users), courier)
            while True:
                _persevere(poller.poll)


def invitation(store: Store, settings: Settings) -> str:
    """A one-time link, also before the bot's first start."""
    if settings.telegram_token:
        with open_api(settings) as api:
            try:
                _sign_in(api, store)
            except InvalidToken:
                raise TuteeError(REJECTED) from None
            except TelegramError:
                if not store.note(INVITE_LINK):
                    raise TuteeError("Telegram cannot be reached: check TUTEE_TELEGRAM_API_URL.") from None
    return store.invite()


def _sign_in(api: Api, store: Store) -> None:
    api.call(api.bot.initialize)
    store.set_notes({INVITE_LINK: f"https://t.me/{api.bot.username}?start="})


def _announce(api: Api, store: Store) -> None:
    with suppress(TelegramError):
        if api.call(api.bot.get_webhook_info).url:
            raise TuteeError("This Telegram bot has a webhook, which blocks polling: delete it, or use another bot.")
    api.attempt(api.bot.set_my_commands, list(LISTED.items()))
    privacy = "off" if api.bot.bot.can_read_all_group_messages else "on"
    log.info("Telegram bot @%s is running, with privacy mode %s.", api.bot.username, privacy)
    if not store.read(lambda library: library.owner_account()):
        # Printed, not logged: whoever opens it owns the bot.
        print(f"Open this link to become the bot's owner. It works once:\n{store.invite()}", flush=True)


def _persevere(action: Callable[[], T]) -> T:
    backoff = 0.25
    while True:
        wait = backoff
        try:
            return action()
        except (InvalidToken, EndPointNotFound):
            raise TuteeError(REJECTED) from None
        except Conflict:
            log.warning("Conflict: another program polls with this Telegram token, perhaps an older tutee. Waiting.")
        except RetryAfter as flood:
            wait = seconds_to_wait(flood)
        except TelegramError as error:
            log.warning("Telegram cannot be reached (%s). Trying again.", type(error).__name__)
        except RedisError as error:
            log.warning("Redis does not answer (%s), so updates wait at Telegram.", type(error).__name__)
        time.sleep(wait)
        backoff = min(2 * backoff, MAX_BACKOFF)


class Poller:
    """Polls by hand, since the library's Updater confirms updates before they are handled."""

    def __init__(self, api: Api, store: Store, inbound: Inbound, courier: OutboxSender) -> None:
        self._api, self._store, self._inbound, self._courier = api, store, inbound, courier
        self._note = f"telegram-offset:{api.bot.id}"

    def poll(self) -> None:
        arguments: dict[str, Any] = {"timeout": POLL_SECONDS, "allowed_updates": UPDATE_KINDS}
        offset, _, at = self._store.note(self._note).partition(" ")
        # After a quiet week ids start anew, perhaps lower, and an old offset would confirm them unseen.
        if offset and time.time() - float(at) < DAY:
            arguments["offset"] = int(offset)
        # Raw, so that one update that cannot be parsed does not block the rest.
        updates = self._api.call(self._api.bot.do_api_request, "getUpdates", arguments, read_timeout=POLL_SECONDS + 10)
        for data in updates:
            try:
                self._handle(telegram.Update.de_json(data, self._api.bot))
            except RedisError:
                raise
            except Exception:
                log.exception("Skipped update %s, which could not be handled.", data["update_id"])
        if updates:
            self._store.set_notes({self._note: f"{updates[-1]['update_id'] + 1} {time.time()}"})

    def _handle(self, update: telegram.Update) -> None:
        outcomes = list(map(self._courier.handle, self._inbound.events(update)))
        if tap := update.callback_query:
            refusal = "".join(outcome.refusal for outcome in outcomes if outcome)[:200]
            self._api.attempt(tap.answer, refusal or None, show_alert=len(refusal) > 60 or None)
