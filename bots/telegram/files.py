"""Files on Telegram."""

from pathlib import Path

from telegram.error import BadRequest, Forbidden, TelegramError

from bots.delivery.file_jobs import NOT_FETCHED, NOT_SENT
from bots.telegram.api import Api
from core.chat.effects import Message
from core.chat.events import File
from core.errors import TuteeError

START_ME = "That is for your eyes only, and I cannot write to you first. Send me /start in private, then try again."
SECONDS = 120


def download(api: Api, file: File) -> bytes:
    try:
        found = api.call(api.bot.get_file, file.handle)
        return bytes(api.call(found.download_as_bytearray, read_timeout=SECONDS))
    except TelegramError:
        raise TuteeError(NOT_FETCHED) from None


def upload(api: Api, message: Message, path: Path) -> None:
    """To the person's own chat with the bot."""
    user, patience = int(message.person.account), {"read_timeout": SECONDS, "write_timeout": SECONDS}
    try:
        api.call(api.bot.send_document, user, path.read_bytes(), caption=message.note, filename=path.name, **patience)
    except TelegramError as error:
        unmet = message.place.shared and isinstance(error, BadRequest | Forbidden)
        raise TuteeError(START_ME if unmet else f"{NOT_SENT}. Please try again.") from None
