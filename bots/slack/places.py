"""Describes where on Slack something happened, and carries its thread through buttons and forms."""

from dataclasses import replace

from bots.slack.directory import Directory
from core.domain.places import Capabilities, Place

CAPABILITIES = Capabilities("/tutee ", has_one_command=True, has_forms=True, is_workplace=True, team_kind="workspace")


def is_shared(channel: str) -> bool:
    return bool(channel) and not channel.startswith("D")


def place_of(directory: Directory, channel: str, user: str, *, thread: str = "", reply_handle: str = "") -> Place:
    """Describe a channel. A person's direct messages, their threads and App Home are one room, named after them."""
    shared = is_shared(channel)
    is_public = shared and directory.is_public(channel)
    return Place(
        "slack",
        channel if shared else user,
        thread if shared else "",
        team=f"slack:{directory.team_id}",
        shared=shared,
        is_restricted=shared and not is_public,
        title=f"#{directory.channel_name(channel)}" if is_public else "",
        reply_handle=reply_handle,
        conversation_id=channel,
        capabilities=CAPABILITIES,
        written_in=thread,
    )


def threads_as_text(place: Place) -> str:
    """Return a place's threads as a text without "|", from which `with_threads` restores them."""
    return place.thread if place.thread == place.written_in else f"{place.thread},{place.written_in}"


def with_threads(place: Place, text: str) -> Place:
    threads = text.split(",")
    return replace(place, thread=threads[0], written_in=threads[-1])


def latest_in_thread(channel: str, thread: str) -> str:
    """Return the ref that stands for the bot's latest reply in a thread."""
    return f"{channel} {thread} latest"
