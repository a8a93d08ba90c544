"""Downloads and uploads files on Telegram."""

from telegram.error import BadRequest, Forbidden, TelegramError

from bots.telegram.api import Api
from core.domain.outgoing import Outgoing
from core.domain.places import File
from core.domain.sentences import Refusal
from core.messages.paragraphs import paragraphs

SECONDS = 120


def download(api: Api, file: File) -> bytes:
    try:
        found = api.call(api.bot.get_file, file.handle)
        return bytes(api.call(found.download_as_bytearray, read_timeout=SECONDS))
    except TelegramError:
        raise Refusal("files.not_downloaded") from None


def upload(api: Api, caption: Outgoing, name: str, data: bytes) -> None:
    """Send a file to the person's own chat with the bot."""
    user, text = int(caption.person.account), "\n".join(paragraphs(caption))
    try:
        api.call(
            api.bot.send_document, user, data, caption=text, filename=name, read_timeout=SECONDS, write_timeout=SECONDS
        )
    except TelegramError as error:
        if caption.place.shared and isinstance(error, BadRequest | Forbidden):
            raise Refusal("telegram.start_me") from None
        raise Refusal("files.not_sent") from None
