"""The indexes of a log by message and by answer. Each entry follows from one lesson alone, and ends in its number.

| Key        | Member                                     | For                                     |
| by message | <digest of the normalized message>:<lesson> | each lesson that has a message         |
| by answer  | a<answer>w<lesson>                         | each wording                            |
| by answer  | a<answer>c<lesson>                         | each edit, merge and retirement         |
| by answer  | t<digest of the reply>:<lesson>            | each lesson that holds an answer's text |
"""

from collections.abc import Container, Iterator, Sequence
from hashlib import sha256
from itertools import islice

from core.domain.lessons import Lesson
from core.domain.personas import Persona
from core.domain.text.plain import normalized
from core.store import keys
from core.store.codec import decode_list
from core.store.connection import Client
from core.store.transaction import script

SAME_MESSAGE = 200  # how many of the latest lessons for one message are looked at
FIRST_PAGE, MAX_PAGE = 4, 256

# Returns the lessons of the index's members in a range, as a JSON list.
_LOOK_UP = """
local found = {}
for index, member in ipairs(redis.call(ARGV[1], KEYS[1], ARGV[2], ARGV[3], 'LIMIT', 0, ARGV[4])) do
  local number = tonumber(string.sub(member, -10))
  found[index] = redis.call('ZRANGEBYSCORE', KEYS[2], number, number)[1]
end
return '[' .. table.concat(found, ',') .. ']'
"""


def entries(persona_id: str, lessons: Sequence[Lesson]) -> dict[str, list[bytes]]:
    """Return the members that some lessons have in each index that they are in."""
    by_message, by_answer = [], []
    for lesson in lessons:
        number = f"{lesson.number:010}"
        if lesson.message:
            by_message.append(_message_prefix(lesson.message) + number)
        if lesson.answer and lesson.is_wording:
            by_answer.append(f"{_answer_prefix(lesson.answer)}w{number}")
        if lesson.answer and lesson.holds_answer_text:
            by_answer.append(_text_prefix(lesson.reply) + number)
        for answer in lesson.changed_answers:
            by_answer.append(f"{_answer_prefix(answer)}c{number}")
    found = {keys.by_message(persona_id): by_message, keys.by_answer(persona_id): by_answer}
    return {key: list(map(str.encode, members)) for key, members in found.items() if members}


class StoredLog:
    """Implements `core.domain.answers.LogIndex` for the lessons that a persona's record shows."""

    def __init__(self, client: Client, persona: Persona, without: Container[int] = ()) -> None:
        """The lessons whose numbers are in `without` are left out as well."""
        self._client, self._persona, self._without = client, persona, without
        self._by_message, self._by_answer = keys.by_message(persona.id), keys.by_answer(persona.id)
        self._latest: dict[str, list[Lesson]] = {}  # the last result of `for_message`, which is often asked for again

    def for_message(self, message: str) -> list[Lesson]:
        if message not in self._latest:
            newest = self._look_up(self._by_message, _message_prefix(message), newest_first=True, size=SAME_MESSAGE)
            self._latest = {message: list(islice(newest, SAME_MESSAGE))[::-1]}
        return self._latest[message]

    def changes_of(self, answer: int) -> list[Lesson]:
        return list(self._look_up(self._by_answer, f"{_answer_prefix(answer)}c", size=MAX_PAGE))

    def wordings_of(self, answer: int) -> Iterator[Lesson]:
        return self._look_up(self._by_answer, f"{_answer_prefix(answer)}w")

    def with_text(self, text: str) -> Iterator[Lesson]:
        return self._look_up(self._by_answer, _text_prefix(text), newest_first=True)

    def numbers_from(self, first: int) -> Iterator[int]:
        """Yield the answers' numbers that the lessons name, from one number upwards."""
        while found := self._client.zrangebylex(self._by_answer, f"[{_answer_prefix(first)}", "(b", 0, 1):
            yield (number := int(found[0][1:9]))
            first = number + 1

    def _look_up(
        self, key: str, prefix: str, *, newest_first: bool = False, size: int = FIRST_PAGE
    ) -> Iterator[Lesson]:
        """Yield the visible lessons whose members start with a prefix, reading ever larger pages."""
        command, step = ("ZREVRANGEBYLEX", -1) if newest_first else ("ZRANGEBYLEX", 1)
        for bounds in self._persona.visible_ranges()[::step]:
            start, end = bounds[::step]
            while True:
                arguments = command, f"[{prefix}{start:010}", f"[{prefix}{end:010}", size
                data = script(self._client, _LOOK_UP)([key, keys.log(self._persona.id)], arguments)
                page = decode_list(Lesson, data)
                yield from (lesson for lesson in page if lesson.number not in self._without)
                if len(page) < size:
                    break
                start, size = page[-1].number + step, min(4 * size, MAX_PAGE)


def _answer_prefix(answer: int) -> str:
    return f"a{answer:08}"


def _message_prefix(message: str) -> str:
    return f"{sha256(normalized(message).encode()).hexdigest()[:16]}:"


def _text_prefix(text: str) -> str:
    return f"t{sha256(text.encode()).hexdigest()[:12]}:"
