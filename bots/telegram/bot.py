"""The Telegram bot's life: sign in, then poll, store and advance."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from telegram.error import Conflict, EndPointNotFound, InvalidToken, RetryAfter, TelegramError
from telegram.warnings import PTBDeprecationWarning, PTBUserWarning

from bots.adapter import Later
from bots.delivery.pacing import Pacer
from bots.delivery.service import ChatService
from bots.reception import Reception
from bots.retrying import keep_trying
from bots.telegram.api import HAS_WEBHOOK, REJECTED, Api, need_token, open_api, seconds_to_wait
from bots.telegram.inbound import Inbound, is_allowed
from bots.telegram.outbound import TelegramAdapter
from bots.telegram.poller import Poller, menu
from core.app.application import Application
from core.app.errors import StoreError
from core.chat.commands.table import For
from core.domain.places import Person
from core.domain.sentences import Refusal
from core.errors import TuteeError
from core.settings import Settings

log = logging.getLogger(__name__)
CONFLICT = (
    "Telegram gives this bot no updates: either another program polls with this Telegram token, "
    "perhaps an older tutee, or a webhook has been set for it."
)
check_settings = need_token


def run(app: Application, settings: Settings, *, prints_to_log: bool) -> None:
    warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'", PTBUserWarning)
    warnings.filterwarnings("ignore", ".*retry_after", PTBDeprecationWarning)
    allowed, reception = settings.telegram_allowed_users, Reception(app, "telegram")
    with open_api(settings) as api:
        keep_trying(_retry_passing_errors(reception)(partial(_sign_in, api, app)))
        if count := app.operator.disable_groups_without_access(lambda who: is_allowed(Person(who).account, allowed)):
            log.warning("Disabled %d groups, as those who enabled them are no longer allowed.", count)
        _announce(api, app, prints_to_log)
        with ChatService(app, "telegram", TelegramAdapter(api, app, Pacer(settings.pacing)), settings) as service:
            poller = Poller(api, app, Inbound(api, app, allowed), service)
            while True:
                keep_trying(_retry_passing_errors(reception)(poller.poll))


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


def _announce(api: Api, app: Application, prints_to_log: bool) -> None:
    with suppress(TelegramError):
        if api.call(api.bot.get_webhook_info).url:
            raise TuteeError(HAS_WEBHOOK)
    api.attempt(api.bot.set_my_commands, menu(For.BOT_OWNER))
    privacy = "off" if api.bot.bot.can_read_all_group_messages else "on"
    log.info("Telegram bot @%s is running, with privacy mode %s.", api.bot.username, privacy)
    if app.operator.has_owner():
        return
    if prints_to_log:  # Whoever opens the link owns the bot.
        print("The bot has no owner yet. Run `tutee invite` for the link that makes you its owner.", flush=True)
    else:
        print(f"Open this link to become the bot's owner. It works once:\n{app.operator.invite()}", flush=True)


@contextmanager
def _retry_passing_errors(reception: Reception) -> Iterator[None]:
    """Log and report an error that may pass, and raise `Later` in its place."""
    try:
        yield
        reception.works()
        return
    except (InvalidToken, EndPointNotFound):
        raise TuteeError(REJECTED) from None
    except RetryAfter as flood:
        raise Later(seconds_to_wait(flood)) from None
    except TelegramError as error:
        why = CONFLICT if isinstance(error, Conflict) else f"Telegram cannot be reached ({type(error).__name__})."
        log.warning("%s Trying again.", why)
        reception.fails(why)
    except StoreError as error:
        log.warning("Redis does not answer (%s), so updates wait at Telegram.", type(error).__name__)
    raise Later
