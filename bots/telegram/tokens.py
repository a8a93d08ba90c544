"""How to get Telegram's token, and how to check it without taking any update from a running bot."""

from collections.abc import Iterator

from telegram.error import InvalidToken, TelegramError

from bots.adapter import Token
from bots.telegram.api import HAS_WEBHOOK, REJECTED, open_api
from core.errors import TuteeError
from core.findings import Finding
from core.settings import Settings


def _check(settings: Settings) -> Iterator[Finding]:
    with open_api(settings) as api:
        try:
            api.call(api.bot.initialize)
            yield Finding(f"The token is that of @{api.bot.username}.")
            if api.call(api.bot.get_webhook_info).url:  # The address is not shown, since it often holds a secret.
                yield Finding(HAS_WEBHOOK, "failed")
        except InvalidToken:
            raise TuteeError(REJECTED) from None
        except TelegramError as error:
            raise TuteeError(
                f"Telegram cannot be reached ({type(error).__name__}): check your connection, any proxy, "
                "and TUTEE_TELEGRAM_API_URL."
            ) from None


TOKENS = (
    Token(
        "telegram_token",
        (
            "Open https://t.me/BotFather in Telegram, and send /newbot.",
            "Choose a name and a username. BotFather answers with a token, such as 123456:ABC-DEF.",
        ),
        _check,
    ),
)
