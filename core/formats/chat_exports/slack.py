"""Reads a Slack export, which has users.json and a folder for each channel with a file for each day."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypedDict, cast

from core.errors import TuteeError
from core.formats import slack_markup
from core.formats.chat_exports.history import NO_TEXT, SERVICE, History, Post
from core.formats.collector import ImportCollector
from core.formats.files.bundles import Bundle, named
from core.formats.files.json_stream import Json, JsonStream
from core.formats.files.source import Source
from core.formats.options import Options

TYPED_SUBTYPES = (None, "thread_broadcast", "file_share", "me_message")  # the subtypes that a person wrote
_DAY = re.compile(r"(.*/)?\d{4}-\d\d-\d\d\.json", re.IGNORECASE)
_LISTS = ("users.json", "org_users.json", "channels.json", "groups.json", "mpims.json")  # of people and of channels

Directory = dict[str, tuple[str, ...]]  # the names of each user and channel, by id


class _Profile(TypedDict, total=False):
    real_name: str
    display_name: str
    name: str


class _Listed(_Profile, total=False):
    """A user, or a channel, which has only an id and a name."""

    id: str
    is_bot: bool
    profile: _Profile


class _Upload(TypedDict, total=False):
    initial_comment: dict[str, str]


class _Message(TypedDict, total=False):
    """The fields of an exported message that are read. `read` refuses a file in which they have other shapes."""

    user: str
    user_profile: _Profile
    bot_id: str
    subtype: str
    text: str
    file: _Upload
    ts: str
    thread_ts: str


def day_files(bundle: Bundle) -> Bundle:
    """Return the export's files of messages, sorted by channel and then by day."""
    return sorted((file for file in bundle if _DAY.fullmatch(file.name)), key=lambda file: file.name)


def read(bundle: Bundle, options: Options, progress: Callable[[float], None], collector: ImportCollector) -> str:
    """Collect one speaker's answers from a Slack export, and return a description of the export."""
    history, directory, channel = History(options, collector), Directory(), None
    lists = named(bundle, *_LISTS)
    files, bots = lists + day_files(bundle), {"USLACKBOT"}
    for done, file in enumerate(files):
        progress(done / len(files))
        records = _records(replace(file, options=options))
        try:
            if done < len(lists):
                for listed in cast("Iterator[_Listed]", records):
                    directory[listed["id"]] = _names(listed.get("profile") or {}, listed)
                    if listed.get("is_bot"):
                        bots.add(listed["id"])
                continue
            if (folder := file.name.rpartition("/")[0]) != channel:
                channel = folder
                history.start_chat()
            posts = _posts(cast("Iterator[_Message]", records), directory, bots, collector)
            for post in sorted(posts, key=lambda post: post.at):
                history.add(post)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise TuteeError(f"{file.name} in {collector.name} is not in Slack's layout: export it again.") from None
    return f"Slack export, replies by {history.finish()}"


def _records(source: Source) -> Iterator[Json]:
    stream = JsonStream(source)
    if not stream.is_list:
        raise stream.input.error("is not a list, as Slack writes it: export it again")
    return (stream.take() for _ in stream.items())


def _names(*profiles: _Profile) -> tuple[str, ...]:
    """Return all the names in a person's profiles, with the one to show first."""
    names = [each.get(field) for field in ("real_name", "display_name", "name") for each in profiles]
    return tuple(str(name) for name in names if name)


def _typed_text(message: _Message) -> str:
    """Return the text that the sender typed. Until 2018, the `text` of an upload was Slack's own sentence about it."""
    if message.get("subtype") == "file_share" and isinstance(message.get("file"), dict):
        return str(message["file"].get("initial_comment", {}).get("comment") or "")
    return str(message.get("text") or "")


def _posts(
    messages: Iterator[_Message], directory: Directory, bots: set[str], collector: ImportCollector
) -> Iterator[Post]:
    """Yield a post for each message that a person wrote, and count the other messages as skipped."""

    def name_of(id: str) -> str:
        return (directory.get(id) or (id,))[0]

    for message in messages:
        user = message.get("user")
        if not user or user in bots or message.get("bot_id") or message.get("subtype") not in TYPED_SUBTYPES:
            collector.skip(SERVICE)
            continue
        if not directory.get(user):  # guests and people from other workspaces are not in users.json
            directory[user] = _names(message.get("user_profile") or {})
        text = slack_markup.decode(_typed_text(message), name_of, name_of)
        if not text:
            collector.skip(NO_TEXT)
        stamp = str(message["ts"])
        thread = str(message.get("thread_ts") or stamp)
        yield Post(stamp, str(user), directory[user], float(stamp), text, thread="" if thread == stamp else thread)
