"""Downloads and uploads files on Telegram."""

from telegram.error import BadRequest, Forbidden, InvalidToken, TelegramError

from bots.telegram import rooms
from bots.telegram.api import Api
from core.chat.importing.files import MAX_MEGABYTES
from core.domain.outgoing import Outgoing
from core.domain.places import File
from core.domain.sentences import Refusal
from core.messages.paragraphs import paragraphs

SECONDS = 120


def download(api: Api, file: File) -> bytes:
    """Fetch a file. A self-hosted server names a path on its own disk instead, which the library reads if it can."""
    try:
        found = api.call(api.bot.get_file, file.handle)
        return bytes(api.call(found.download_as_bytearray, read_timeout=SECONDS))
    except (InvalidToken, PermissionError):  # the first is the library's name for status 404
        raise Refusal("telegram.file_not_served") from None
    except TelegramError as error:
        if "too big" in error.message:
            raise Refusal("files.too_large", limit=MAX_MEGABYTES) from None
        raise Refusal("files.not_downloaded") from None


def upload(api: Api, caption: Outgoing, name: str, data: bytes) -> None:
    """Send a file to the person's own chat with the bot."""
    user, text = int(caption.person.account), "\n".join(paragraphs(caption))
    options = {"read_timeout": SECONDS, "write_timeout": SECONDS}
    options |= {} if caption.place.shared else rooms.topic_options(caption.place.thread)
    try:
        api.call(api.bot.send_document, user, data, caption=text, filename=name, **options)
    except TelegramError as error:
        if caption.place.shared and isinstance(error, BadRequest | Forbidden):
            raise Refusal("telegram.start_me") from None
        raise Refusal("files.not_sent") from None
