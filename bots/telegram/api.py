"""python-telegram-bot's client, callable from plain threads."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal
from telegram import Bot, LinkPreviewOptions
from telegram.error import RetryAfter, TelegramError
from telegram.request import HTTPXRequest

from bots.delivery.sender import ROOMS_AT_ONCE
from core.errors import TuteeError
from core.settings import Settings

T = TypeVar("T")
REJECTED = "Telegram rejected TUTEE_TELEGRAM_TOKEN: copy the token from @BotFather again."
HAS_WEBHOOK = (
    "This Telegram bot has a webhook, which blocks polling: use another bot, or delete the webhook by opening "
    "https://api.telegram.org/botTOKEN/deleteWebhook with your token in place of TOKEN."
)
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


@dataclass(frozen=True, slots=True)
class Api:
    bot: Bot
    portal: BlockingPortal

    def call(self, method: Callable[..., Awaitable[T]], *args: Any, **kwargs: Any) -> T:
        return self.portal.call(partial(method, *args, **kwargs))

    def attempt(self, method: Callable[..., Awaitable[object]], *args: Any, **kwargs: Any) -> None:
        """Start a call that nobody waits for, and that may fail."""

        async def quietly() -> None:
            with suppress(TelegramError):
                await method(*args, **kwargs)

        self.portal.start_task_soon(quietly)


def seconds_to_wait(flood: RetryAfter) -> float:
    wait = flood.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


def need_token(settings: Settings) -> str:
    if not settings.telegram_token:
        raise TuteeError("There is no Telegram token: get one from @BotFather, and set TUTEE_TELEGRAM_TOKEN in .env.")
    token = settings.telegram_token.get_secret_value().strip()
    if not token.isascii() or not token.isprintable() or any(char in token for char in " /?#"):
        raise TuteeError(REJECTED)
    return token


@contextmanager
def open_api(settings: Settings) -> Iterator[Api]:
    try:
        request = HTTPXRequest(connection_pool_size=2 * ROOMS_AT_ONCE, read_timeout=15, pool_timeout=15)
    except ValueError:  # its text would show the proxy's password
        raise TuteeError(
            "ALL_PROXY, HTTPS_PROXY and HTTP_PROXY must start with http://, https:// or socks5://."
        ) from None
    bot = Bot(
        need_token(settings),
        base_url=f"{settings.telegram_api_url}/bot",
        base_file_url=f"{settings.telegram_api_url}/file/bot",
        request=request,
        get_updates_request=request,
    )
    with start_blocking_portal() as portal:
        try:
            yield Api(bot, portal)
        finally:
            portal.call(portal.stop, True)  # a long poll would otherwise be waited for
