"""Finds the updates that belong together, since a client sends some single acts as several messages.

Those are a long text, an album, and forwarded messages with the comment before them.
"""

from collections.abc import Iterable

from telegram import Message, Update

from bots.telegram.rooms import thread_of
from bots.text import may_be_cut

MAX_GAP_SECONDS = 2  # between the dates of two such messages


def grouped(updates: Iterable[Update]) -> list[list[Update]]:
    """Return the updates in their order, with each that continues its sender's latest message in that one's group."""
    groups: list[list[Update]] = []
    latest: dict[tuple[int, int], list[Update]] = {}
    for update in updates:
        if not ((message := update.message) and message.from_user):
            groups.append([update])
            continue
        group = latest.get(sender := (message.chat.id, message.from_user.id))
        if group and (before := group[-1].message) and _continues(before, message):
            group.append(update)
        else:
            latest[sender] = [update]
            groups.append(latest[sender])
    return groups


def may_go_on(update: Update) -> bool:
    """Say whether another update may yet come that changes what this one means."""
    if change := update.my_chat_member:  # it may turn out to be the group's upgrade to a supergroup
        return change.chat.id < 0
    message = update.message
    return bool(message and (message.media_group_id or message.forward_origin or may_be_cut(message.text or "")))


def _continues(before: Message, message: Message) -> bool:
    if message.media_group_id and message.media_group_id == before.media_group_id:
        return True
    if abs((message.date - before.date).total_seconds()) > MAX_GAP_SECONDS or thread_of(before) != thread_of(message):
        return False
    if message.forward_origin:
        return bool(before.forward_origin or (before.text and not before.text.startswith("/")))
    return bool(message.text and not before.forward_origin and may_be_cut(before.text or ""))
