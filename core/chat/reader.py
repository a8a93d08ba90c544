"""The read-only view of the store through which the rules see everything."""

from collections.abc import Callable, Iterator
from typing import Protocol

from core.chat.effects import InvitedAs
from core.domain.answers import Answers
from core.domain.chats import Doubt, History, PersonState, Posted, Room
from core.domain.inbox import Item, Week
from core.domain.lessons import Lesson, Tally
from core.domain.personas import Persona
from core.domain.places import Person, Place


class StoreReader(Protocol):
    def room(self, place: Place) -> Room: ...

    def history(self, place: Place) -> History: ...

    def state(self, place: Place, person: Person) -> PersonState: ...

    def posted(self, platform: str, ref: str) -> Posted | None:
        """Return the exchange that one of the bot's messages shows."""

    def groups(self) -> list[Place]:
        """Return the gated places that are enabled, or that the owner has disabled."""

    def persona(self, persona_id: str) -> Persona | None: ...

    def personas(self, owner: str) -> list[Persona]:
        """Return an owner's personas, the oldest first."""

    def count(self, persona: Persona, first: int = 1, last: int | None = None) -> int:
        """Count the lessons from one number to another."""

    def lesson(self, persona: Persona, number: int) -> Lesson | None: ...

    def newest(self, persona: Persona, count: int, skip: int = 0) -> list[Lesson]:
        """Return a few lessons, the newest first."""

    def search(
        self, persona: Persona, where: Callable[[Lesson], bool], count: int, *, words: str = "", first: int = 1
    ) -> list[Lesson]:
        """Return the newest lessons that `where` accepts, going back no further than the number `first`.

        If every such lesson holds some words, naming them makes the search quicker. A long search makes the event wait
        in a queue, and the rules then run again.
        """

    def lessons_for(self, persona: Persona, message: str) -> list[Lesson]:
        """Return the latest lessons for the same message, the oldest first."""

    def answers(self, persona: Persona) -> Answers:
        """Return the persona's answers as they were before this event."""

    def answer_numbers(self, persona: Persona, first: int) -> Iterator[int]:
        """Yield the numbers of answers from one upwards, also those of merged and retired ones."""

    def times_given(self, persona: Persona, answer: int) -> tuple[int, float]:
        """Return how often an answer was given to someone, and when it last was."""

    def usage(self, persona: Persona) -> tuple[dict[int, int], dict[int, int]]:
        """Return how often each answer was given, and how often askers disliked it."""

    def inbox(self, persona: Persona, asker: str = "") -> list[Item]:
        """Return an inbox's items. With a person's id, those that this person has no part in may be left out."""

    def inbox_size(self, persona: Persona) -> int: ...

    def item(self, persona: Persona, item_id: str) -> Item | None: ...

    def weeks(self, persona: Persona) -> dict[int, Week]:
        """Return how a helpdesk's askers fared in each week, by the time of its start."""

    def default_for(self, team: str) -> str:
        """Return the id of the persona that was assigned to a team or opened to everyone, or ""."""

    def admins(self, team: str) -> list[str]:
        """Return the ids of a team's admins, as far as its platform lists them."""

    def is_blocked(self, person_id: str) -> bool: ...

    def tallies(self, persona: Persona) -> dict[str, Tally]: ...

    def doubts(self, persona: Persona) -> tuple[Doubt, ...]: ...

    def members(self) -> list[Person]:
        """Return those who came by invitation."""

    def is_member(self, person_id: str) -> bool: ...

    def owner_account(self) -> str:
        """Return the id of the person who has claimed the bot with the owner's invitation, or ""."""

    def invitation(self, digest: str) -> InvitedAs | None: ...

    def invite_link(self) -> str:
        """Return what stands before the code in an invitation, or "" if no platform with invitations has run."""

    def has_workers(self) -> bool: ...

    def has_memory(self) -> bool:
        """Say whether personas have a memory here. Under the paper's learning they do not."""

    def waiting(self) -> int:
        """Count the work that is pending, for everyone."""

    def recent_acts(self, person_id: str) -> int:
        """Count what a person has sent in the current minute."""
