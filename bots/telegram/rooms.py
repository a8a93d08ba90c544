"""Maps Telegram's chats and topics to rooms and threads.

A group's chat id changes when it becomes a supergroup. Its room keeps the first, so nothing has to move.
"""

import time
from typing import Any

import telegram

from core.app.application import Application

UPGRADE_SECONDS = 600  # within this time of an upgrade, the bot's joining of the supergroup is part of it
_DIRECT = "direct-"  # starts the thread of one person's direct messages to a channel


def room_of(app: Application, chat_id: int) -> str:
    return (chat_id < 0 and app.note(f"telegram-room:{chat_id}")) or str(chat_id)


def chat_of(app: Application, room: str) -> int:
    return int((room.startswith("-") and app.note(f"telegram-chat:{room}")) or room)


def migrate(app: Application, old_id: int, new_id: int) -> None:
    room = room_of(app, old_id)
    if room_of(app, new_id) != room:
        ids = {f"telegram-room:{new_id}": room, f"telegram-chat:{room}": str(new_id)}
        app.set_notes(ids | {f"telegram-upgraded:{new_id}": str(time.time())})


def has_moved(app: Application, chat_id: int) -> bool:
    return chat_of(app, room_of(app, chat_id)) != chat_id


def is_being_upgraded(app: Application, chat_id: int) -> bool:
    return time.time() - float(app.note(f"telegram-upgraded:{chat_id}") or 0) < UPGRADE_SECONDS


def end_upgrade(app: Application, chat_id: int) -> None:
    if is_being_upgraded(app, chat_id):
        app.set_notes({f"telegram-upgraded:{chat_id}": ""})


def thread_of(message: telegram.Message) -> str:
    if topic := message.direct_messages_topic:
        return f"{_DIRECT}{topic.topic_id}"
    return str(message.message_thread_id) if message.is_topic_message else ""


def topic_options(thread: str) -> dict[str, Any]:
    """Return the options that send something to a thread."""
    if thread.startswith(_DIRECT):
        return {"direct_messages_topic_id": int(thread.removeprefix(_DIRECT))}
    return {"message_thread_id": int(thread)} if thread else {}
