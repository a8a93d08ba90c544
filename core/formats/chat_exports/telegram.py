"""Reads Telegram Desktop's result.json, of one chat or of a whole account (core.telegram.org/import-export)."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import cast

from core.errors import TuteeError
from core.formats.chat_exports.history import NO_TEXT, SERVICE, History, Post
from core.formats.collector import ImportCollector
from core.formats.files.json_stream import Json, JsonStream, Record
from core.formats.files.source import Source

CHAT_LISTS = ("chats", "left_chats")
NOT_OWN_TEXT = {"forwarded_from": "forwarded", "via_bot": SERVICE}  # the fields that mark words as not the sender's own


def recognises(source: Source) -> bool:
    """Say whether a JSON file is a Telegram export, reading no further than its first message."""
    try:
        stream = JsonStream(replace(source, progress=None))
        seen = set[str]()
        for name in stream.fields() if stream.is_object else []:
            if name in CHAT_LISTS and stream.is_object:
                return True
            if name == "messages":
                first = next((stream.take() for _ in stream.items()), None)
                names = set(first) if isinstance(first, dict) else seen  # an empty chat has an id and a type too
                return names >= {"id", "type"} and not names & {"role", "content", "value"}
            seen.add(name)
            stream.skip()
    except TuteeError:  # the general JSON reader will report the fault, with its exact line
        pass
    return False


def read(source: Source, collector: ImportCollector) -> str:
    """Collect one speaker's answers from a Telegram export, and return a description of the export."""
    history, stream = History(source.options, collector), JsonStream(source)
    try:
        for _ in stream.documents():
            for name in stream.fields():
                if name in CHAT_LISTS:
                    _read_chats(stream, history, collector)
                else:
                    _read_chat_field(name, stream, history, collector)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise stream.input.error("has a message that is not in Telegram's layout: export it again") from None
    return f"Telegram export, replies by {history.finish()}"


def _read_chats(stream: JsonStream, history: History, collector: ImportCollector) -> None:
    """Read each chat in an account's list of chats."""
    for _ in stream.fields():  # these are "about", a sentence, and "list"
        for _ in stream.items():
            for name in stream.fields():
                _read_chat_field(name, stream, history, collector)


def _read_chat_field(name: str, stream: JsonStream, history: History, collector: ImportCollector) -> None:
    """Add a chat's messages to the history if the stream is at its `messages` field. Skip any other field."""
    if name != "messages":
        stream.skip()
        return
    history.start_chat()
    topics = set[str]()
    for _ in stream.items():
        message = cast(Record, stream.take())  # `read` refuses the file if it is anything else
        if message["type"] != "message":
            collector.skip(SERVICE)
            if message.get("action") == "topic_created":
                topics.add(str(message["id"]))
            continue
        post = _post(message, topics)
        if not post.text:
            collector.skip(next((NOT_OWN_TEXT[name] for name in NOT_OWN_TEXT if name in message), NO_TEXT))
        history.add(post)


def _post(message: Record, topics: set[str]) -> Post:
    """Convert a message to a post. `topics` holds the ids of the forum topics that were opened so far."""
    name = str(message.get("from") or "Deleted account")
    # Exports before 2022 have only the local time.
    at = message.get("date_unixtime") or datetime.fromisoformat(str(message["date"])).replace(tzinfo=UTC).timestamp()
    text = "" if message.keys() & NOT_OWN_TEXT else _text(message.get("text") or "")
    # In a forum, every post that quotes none is written as a reply to its topic.
    target = str(message.get("reply_to_message_id") or "")
    reply_to, thread = ("", target) if target in topics else (target, "")
    if "reply_to_peer_id" in message:
        reply_to = "in another chat"
    return Post(
        str(message["id"]), str(message.get("from_id") or name), (name,), float(str(at)), text, reply_to, thread
    )


def _text(text: Json) -> str:
    """Return a message's text as a plain string. Formatted text is a list of strings and marked parts."""
    if isinstance(text, str):
        return text
    if isinstance(text, list):
        return "".join(map(_text, text))
    if not isinstance(text, dict):
        raise TypeError("not a text")
    return f"{text['text']} ({text['href']})" if text.get("href") else str(text["text"])
