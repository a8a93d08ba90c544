"""What a platform has to provide. Its folder implements this, and `registry.py` lists it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:  # `tutee --help` reads the registry, and must not wait for these
    from core.app.application import Application
    from core.domain.outgoing import OutboxEntry, Outgoing
    from core.domain.places import File, Moment
    from core.findings import Finding
    from core.settings import Settings


@dataclass(frozen=True, slots=True)
class Sent:
    ref: str  # the platform's handle on the message, if it gave one
    moment: "Moment"
    thread_ref: str = ""  # a handle on whichever reply is the latest in its thread, where people can answer only that


class Later(Exception):
    """The message cannot be sent now. If no time is given, the wait doubles with each failure."""

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds


class Undeliverable(Exception):
    """The message can never be sent. The argument is a reason that is fit for a log."""


class Adapter(Protocol):
    """Shows the rules' messages on a platform, and moves its files. It is called from several threads."""

    def send(self, entry: "OutboxEntry") -> Sent | None:
        """Render and send a message, or raise `Later` or `Undeliverable`."""

    def download(self, file: "File") -> bytes:
        """Fetch a file that someone sent, or raise a `Refusal`."""

    def upload(self, caption: "Outgoing", name: str, data: bytes) -> None:
        """Send a file to the caption's person, where only they can see it, or raise a `Refusal`."""


class Bot(Protocol):
    """The module that runs a platform's bot."""

    def check_settings(self, settings: "Settings") -> object:
        """Raise a `TuteeError` if the bot could not start with these settings."""

    def run(self, app: "Application", settings: "Settings", *, prints_to_log: bool) -> None:
        """Give the platform's updates to a `ChatService` as events, until the process is stopped.

        With `prints_to_log`, others may read what the bot prints, as they can a container's output.
        """


@dataclass(frozen=True, slots=True)
class Token:
    """A secret that a platform's bot needs. The module `tokens` in the platform's folder lists them as `TOKENS`."""

    setting: str  # the name of its field in the settings
    steps: tuple[str, ...]  # how a person gets it
    check: Callable[["Settings"], Iterator["Finding"]]  # This asks the platform, and may raise a `TuteeError`.

    @property
    def variable(self) -> str:
        return f"TUTEE_{self.setting.upper()}"


@dataclass(frozen=True, slots=True)
class Platform:
    """A platform whose bot runs as a service. Each place that it reports carries its `Capabilities`."""

    name: str  # also the name of its command, and the start of its people's ids
    has_token: Callable[["Settings"], bool]

    def load(self) -> Bot:
        """Import the bot's module, and with it the platform's client library."""
        return cast(Bot, import_module(f"bots.{self.name}.bot"))

    def tokens(self) -> tuple[Token, ...]:
        return cast(tuple[Token, ...], import_module(f"bots.{self.name}.tokens").TOKENS)
