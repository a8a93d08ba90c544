"""People, and the places in which they talk to the bot, in words that no platform owns."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Capabilities:
    """What a platform can do. Its adapter declares this, and the rules ask it instead of the platform's name."""

    command_prefix: str = "/"  # what stands before a command's name
    has_one_command: bool = False  # messages and commands both follow it, and only its sender sees what it brings
    has_forms: bool = False  # a button can open a form to type into
    shows_typing: bool = False
    is_local: bool = False  # it runs on the operator's machine, so its user owns every persona and sends no files
    is_workplace: bool = False  # its teams' personas start as helpdesks, and a generated reply is marked as such
    team_kind: Literal["group", "workspace"] = "group"


@dataclass(frozen=True, slots=True)
class Person:
    id: str  # the platform's name, a colon, and their account
    name: str = ""
    allowed: bool = True  # by the bot's settings; others need an invitation
    admin: bool = False  # of the place's team
    guest: bool = False  # or from another organisation
    language: str = ""  # as their platform names it, such as "de" or "pt-BR"

    @property
    def account(self) -> str:
        """Their id on their platform."""
        return self.id.partition(":")[2]


@dataclass(frozen=True, slots=True)
class Place:
    platform: str  # whose outbox serves it: a platform's name, and for a local session a colon and the session's id
    room: str
    thread: str = ""
    team: str = ""  # the group or workspace around the room
    shared: bool = False  # more than one person talks here
    is_restricted: bool = False  # a shared room that the rest of its team cannot read, such as a private channel
    gated: bool = False  # strangers can bring the bot here, so an allowed person must enable it
    title: str = ""  # of a group or a public channel
    reply_handle: str = ""  # the platform's handle for answering one event: a message id, or a response URL
    conversation_id: str = ""  # which of a room's conversations this is, where a room spans several
    capabilities: Capabilities = Capabilities()
    # The thread that the person wrote in, where that can differ from `thread`: a mention in a channel starts a thread
    # that they have not opened, and the threads of a private chat are all one conversation.
    written_in: str = ""

    @property
    def interface(self) -> str:
        """The platform's name, without a session's id."""
        return self.platform.partition(":")[0]

    @property
    def address(self) -> str:
        """The room's name among those of all platforms."""
        return f"{self.platform}:{self.room}"


@dataclass(frozen=True, slots=True, order=True)
class Moment:
    """A point in a chat, by the platform's own clock."""

    seconds: float
    order: int = 0  # tells apart two messages of the same second


@dataclass(frozen=True, slots=True)
class File:
    """A file that someone sent, and that is still with the platform."""

    handle: str  # by which the platform hands it over
    name: str
    size: int
