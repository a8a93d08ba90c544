"""A group's chat id changes when it becomes a supergroup. Its room keeps the first, so nothing has to move."""

from core.store.store import Store


def room_of(store: Store, chat_id: int) -> str:
    return (chat_id < 0 and store.note(f"telegram-room:{chat_id}")) or str(chat_id)


def chat_of(store: Store, room: str) -> int:
    return int((room.startswith("-") and store.note(f"telegram-chat:{room}")) or room)


def migrate(store: Store, old_id: int, new_id: int) -> None:
    room = room_of(store, old_id)
    store.set_notes({f"telegram-room:{new_id}": room, f"telegram-chat:{room}": str(new_id)})
