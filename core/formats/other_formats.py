"""Names the formats that people bring and that tutee does not read. It is asked only after a file could not be read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from core.errors import TuteeError
from core.formats.files.source import Source

HEAD = 2**16  # bytes at the start of a file, in which its signature must be
MAX_FILES = 50  # of a zip or folder, which are looked at
_AS_TABLE = "put its questions and answers in two columns, and save them as xlsx or CSV"
_SAVE_AS = "save it as xlsx or CSV"
_OTHER_CHATS = "of chat exports, it reads those of Telegram, Slack and WhatsApp"


@dataclass(frozen=True, slots=True)
class OtherFormat:
    name: str
    remedy: str
    suffixes: str = ""
    signature: bytes = b""  # a regular expression that matches from the start of the file


def _json_with(*names: str) -> bytes:
    """Return the signature of JSON that has all of these fields."""
    return rb"\s*[\[{]" + b"".join(rb'(?=.*"(?:%b)"\s*:)' % name.encode() for name in names)


FORMATS = (
    OtherFormat("an AIML file", _AS_TABLE, ".aiml", rb"\s*<(?:.{0,2000}<)?aiml\b"),
    OtherFormat("a RiveScript file", _AS_TABLE, ".rive"),
    OtherFormat("a ChatScript file", _AS_TABLE, ".top"),
    OtherFormat("a LUIS file", _AS_TABLE, ".lu", _json_with("luis_schema_version")),
    OtherFormat("a Rasa file", _AS_TABLE, "", rb"(?:.*[\r\n])?(?:(?:nlu|stories|rules|responses):\s|## ?intent:)"),
    OtherFormat("a Rasa file", _AS_TABLE, "", _json_with("rasa_nlu_data")),
    OtherFormat("a Dialogflow export", _AS_TABLE, "", _json_with("webhookUsed|userSays|isTemplate|trainingPhrases")),
    OtherFormat("a Dialogflow export", _AS_TABLE, "", _json_with("defaultTimezone|defaultLanguageCode")),
    OtherFormat("a Watson Assistant export", _AS_TABLE, "", _json_with("dialog_nodes|learning_opt_out")),
    OtherFormat("an Amazon Lex or Alexa export", _AS_TABLE, "", _json_with("sampleUtterances|interactionModel")),
    OtherFormat("a SQuAD data set", _AS_TABLE, "", _json_with("paragraphs", "qas")),
    OtherFormat("a Messenger or Instagram export", _OTHER_CHATS, "", _json_with("sender_name", "timestamp_ms")),
    OtherFormat("a Discord export", _OTHER_CHATS, "", _json_with("guild", "channel")),
    OtherFormat("a Discord export", _OTHER_CHATS, "", rb'"?AuthorID"?,"?Author\b|=+\s+Guild: '),
    OtherFormat("a Google Chat export", _OTHER_CHATS, "", _json_with("creator", "created_date", "topic_id")),
    OtherFormat("a Skype export", _OTHER_CHATS, "", _json_with("MessageList")),
    OtherFormat("a ChatGPT export", _OTHER_CHATS, "", _json_with("mapping", "create_time")),
    OtherFormat("a Claude export", _OTHER_CHATS, "", _json_with("chat_messages")),
    OtherFormat("a part of a Slack export", "name the export's whole zip or folder", "", _json_with("ts", "user")),
    OtherFormat("a mailbox", _AS_TABLE, ".mbox .eml .pst"),
    OtherFormat("HTML", f"export the chat again as JSON if it is Telegram's, or else {_AS_TABLE}", ".html .htm"),
    OtherFormat("HTML", _SAVE_AS, "", rb"(?i:\s*<(?:!doctype html|html|table))"),
    OtherFormat("XML", _AS_TABLE, ".xml", rb"\s*<\?xml"),
    OtherFormat("a PDF", _AS_TABLE, ".pdf", rb"%PDF-"),
    OtherFormat("a Word document", _AS_TABLE, ".doc .docx .rtf", rb"\{\\rtf"),
    OtherFormat("a Markdown document", _AS_TABLE, ".md .markdown"),
    OtherFormat("an OpenDocument file", _SAVE_AS, ".ods .fods .odt", rb"PK.{28}mimetypeapplication/vnd\.oasis"),
    OtherFormat("a Numbers spreadsheet", _SAVE_AS, ".numbers"),
    OtherFormat("an Excel file in an old or binary format", _SAVE_AS, ".xls .xlsb"),
    OtherFormat(
        "an Excel file that is old or has a password", f"{_SAVE_AS}, with no password", "", rb"\xd0\xcf\x11\xe0"
    ),
    OtherFormat("a Parquet or Arrow file", "save it as JSON Lines or CSV", ".parquet .arrow .feather", rb"PAR1|ARROW1"),
    OtherFormat("an SQLite database", _AS_TABLE, ".sqlite .sqlite3", rb"SQLite format 3"),
    OtherFormat("an archive other than a zip", "unpack it first", ".gz .tgz .tar .7z .rar .bz2 .xz .zst", rb"\x1f\x8b"),
)


def refusal(name: str, files: Sequence[Source]) -> TuteeError | None:
    """Return the error that names the format of a file, or of the files in a zip or folder, if that is known."""
    for file in files[:MAX_FILES]:
        suffix = PurePosixPath(file.name).suffix.lower()
        with file.open() as opened:
            head = opened.read(HEAD).removeprefix(b"\xef\xbb\xbf")
        for each in FORMATS:
            if suffix in each.suffixes.split() or (each.signature and re.match(each.signature, head, re.DOTALL)):
                return TuteeError(f"{name} is {each.name}, which tutee does not read: {each.remedy}.")
        if head.startswith(b"PK\3\4") and suffix not in (".xlsx", ".xlsm"):
            return TuteeError(f"{name} is a workbook or a zip under another name: end its name in .xlsx or .zip.")
    return None
