"""The Telegram bot's life: sign in, then poll, store and advance."""

import logging
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import telegram
from telegram.error import Conflict, EndPointNotFound, InvalidToken, RetryAfter, TelegramError
from telegram.warnings import PTBDeprecationWarning, PTBUserWarning

from bots.adapter import Later
from bots.delivery.pacing import Pacer
from bots.delivery.service import ChatService
from bots.retrying import keep_trying
from bots.telegram.api import REJECTED, Api, need_token, open_api, seconds_to_wait
from bots.telegram.inbound import UPDATE_KINDS, Inbound, is_allowed
from bots.telegram.outbound import TelegramAdapter
from bots.text import well_formed
from core.app.application import Application
from core.app.errors import StoreError
from core.chat.commands.table import For, summaries
from core.chat.events import Event, Said
from core.chat.roles import is_stranger
from core.domain.places import Person
from core.domain.sentences import Refusal
from core.errors import TuteeError
from core.messages.catalogue import render, render_for
from core.settings import Settings

log = logging.getLogger(__name__)
POLL_SECONDS = 25
OFFSET_SECONDS = 24 * 60 * 60  # Telegram keeps no update for longer
MAX_TOAST, MAX_SMALL_TOAST = 200, 60  # characters; a longer refusal is shown as an alert, which stays
check_settings = need_token


def run(app: Application, settings: Settings) -> None:
    warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'", PTBUserWarning)
    warnings.filterwarnings("ignore", ".*retry_after", PTBDeprecationWarning)
    allowed = settings.telegram_allowed_users
    with open_api(settings) as api:
        keep_trying(_retry_passing_errors()(partial(_sign_in, api, app)))
        if count := app.operator.disable_groups_without_access(lambda who: is_allowed(Person(who).account, allowed)):
            log.warning("Disabled %d groups, as those who enabled them are no longer allowed.", count)
        _announce(api, app)
        with ChatService(app, "telegram", TelegramAdapter(api, app, Pacer(settings.pacing)), settings) as service:
            poller = Poller(api, app, Inbound(api, app, allowed), service)
            while True:
                keep_trying(poller.poll)


def invitation(app: Application, settings: Settings) -> str:
    """Return a link that lets one person in. This works before the bot's first start too."""
    if settings.telegram_token:
        with open_api(settings) as api:
            try:
                _sign_in(api, app)
            except InvalidToken:
                raise TuteeError(REJECTED) from None
            except TelegramError:
                with suppress(Refusal):  # an earlier start may have stored the bot's address
                    return app.operator.invite()
                raise TuteeError("Telegram cannot be reached: check TUTEE_TELEGRAM_API_URL.") from None
    return app.operator.invite()


def _sign_in(api: Api, app: Application) -> None:
    api.call(api.bot.initialize)
    app.set_invite_link(f"https://t.me/{api.bot.username}?start=")


def _announce(api: Api, app: Application) -> None:
    with suppress(TelegramError):
        if api.call(api.bot.get_webhook_info).url:
            raise TuteeError("This Telegram bot has a webhook, which blocks polling: delete it, or use another bot.")
    api.attempt(api.bot.set_my_commands, _menu(For.BOT_OWNER))
    privacy = "off" if api.bot.bot.can_read_all_group_messages else "on"
    log.info("Telegram bot @%s is running, with privacy mode %s.", api.bot.username, privacy)
    if not app.operator.has_owner():
        # This is printed and not logged, since whoever opens it owns the bot.
        print(f"Open this link to become the bot's owner. It works once:\n{app.operator.invite()}", flush=True)


def _menu(audience: For) -> list[tuple[str, str]]:
    return [(name, render(summary)) for name, summary in summaries(audience).items()]


@contextmanager
def _retry_passing_errors() -> Iterator[None]:
    """Log an error that may pass, and raise `Later` in its place."""
    try:
        yield
        return
    except (InvalidToken, EndPointNotFound):
        raise TuteeError(REJECTED) from None
    except RetryAfter as flood:
        raise Later(seconds_to_wait(flood)) from None
    except Conflict:
        log.warning("Conflict: another program polls with this Telegram token, perhaps an older tutee. Waiting.")
    except TelegramError as error:
        log.warning("Telegram cannot be reached (%s). Trying again.", type(error).__name__)
    except StoreError as error:
        log.warning("Redis does not answer (%s), so updates wait at Telegram.", type(error).__name__)
    raise Later


class Poller:
    """Polls by hand, since the library's Updater confirms updates before they are handled."""

    def __init__(self, api: Api, app: Application, inbound: Inbound, service: ChatService) -> None:
        self._api, self._app, self._inbound, self._service = api, app, inbound, service
        self._note = f"telegram-offset:{api.bot.id}"

    @_retry_passing_errors()
    def poll(self) -> None:
        """Fetch one batch of updates and store each. The next poll confirms them to Telegram."""
        arguments: dict[str, Any] = {"timeout": POLL_SECONDS, "allowed_updates": UPDATE_KINDS}
        offset, _, at = self._app.note(self._note).partition(" ")
        # After a quiet week ids start anew, perhaps lower, and an old offset would confirm them unseen.
        if offset and time.time() - float(at) < OFFSET_SECONDS:
            arguments["offset"] = int(offset)
        # The updates are fetched as plain data, so that one that cannot be parsed does not block the rest.
        updates = self._api.call(self._api.bot.do_api_request, "getUpdates", arguments, read_timeout=POLL_SECONDS + 10)
        for data in updates:
            try:
                self._handle(telegram.Update.de_json(well_formed(data), self._api.bot))
            except StoreError:
                raise
            except Exception:
                log.exception("Skipped update %s, which could not be handled.", data["update_id"])
        if updates:
            self._app.set_notes({self._note: f"{updates[-1]['update_id'] + 1} {time.time()}"})

    def _handle(self, update: telegram.Update) -> None:
        refusal = ""
        for event in self._inbound.events(update):
            outcome = self._service.handle(event)
            if outcome and outcome.refusal:
                refusal = render_for(outcome.refusal, event.place, event.person)[:MAX_TOAST]
            elif isinstance(event.what, Said) and event.what.text.startswith("/start") and not event.place.shared:
                self._fit_menu(event)
        if tap := update.callback_query:
            self._api.attempt(tap.answer, refusal or None, show_alert=len(refusal) > MAX_SMALL_TOAST or None)

    def _fit_menu(self, event: Event) -> None:
        """Give a stranger's chat a menu of only the commands that work for them, until they are invited."""
        if event.person.allowed:
            return
        scope = telegram.BotCommandScopeChat(int(event.person.account))
        if self._app.events.look(event.place, event.person, is_stranger):
            self._api.attempt(self._api.bot.set_my_commands, _menu(For.ASKERS), scope)
        else:
            self._api.attempt(self._api.bot.delete_my_commands, scope)
