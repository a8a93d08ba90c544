"""A group's chat id changes when it becomes a supergroup. Its room keeps the first, so nothing has to move."""

from core.app.application import Application


def room_of(app: Application, chat_id: int) -> str:
    return (chat_id < 0 and app.note(f"telegram-room:{chat_id}")) or str(chat_id)


def chat_of(app: Application, room: str) -> int:
    return int((room.startswith("-") and app.note(f"telegram-chat:{room}")) or room)


def migrate(app: Application, old_id: int, new_id: int) -> None:
    room = room_of(app, old_id)
    app.set_notes({f"telegram-room:{new_id}": room, f"telegram-chat:{room}": str(new_id)})
