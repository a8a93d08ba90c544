"""Lessons from JSON and JSON Lines, in which each record's fields tell its layout."""

import json
from dataclasses import replace
from itertools import chain
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from core.domain.lessons import CONTEXT_TURNS, Lesson, Turn, infer_kind
from core.domain.personas import MAX_DESCRIPTION
from core.errors import TuteeError
from core.formats.files.source import Source
from core.formats.harvest import Harvest
from core.formats.tables import columns
from core.formats.text import listed
from core.formats.training_sets import containers, transcripts
from core.formats.training_sets.transcripts import ASSISTANT, USER, Utterance

CONVERSATIONS = {"messages": "OpenAI messages", "conversations": "ShareGPT", "conversation": "ShareGPT"}
PROMPTS = ("prompt", *CONVERSATIONS, "instruction", "question", "query", "message", "input")
MAX_CANDIDATES = 100
_LESSON = TypeAdapter(Lesson)

Record = dict[str, Any]


def read(source: Source, harvest: Harvest) -> str:
    kinds = {}
    for line, record in containers.records(source, {*CONVERSATIONS, "chosen", "preferred_output", *columns.REPLIES}):
        try:
            kinds[_read_record(transcripts.fields(record), source, harvest, line)] = True
        except ValueError as problem:
            raise TuteeError(f"{source.name}, line {line} has {problem}: correct or remove it.") from None
    return listed(kinds)


def _read_record(record: Record, source: Source, harvest: Harvest, line: int) -> str:
    """Returns the name of its layout."""
    where, options = f"{source.name}, line {line}", source.options
    if "preferred_output" in record and isinstance(record.get("input"), dict):  # OpenAI's pairs
        record = record["input"] | {
            "chosen": record["preferred_output"],
            "rejected": record.get("non_preferred_output"),
        }
    if record.keys() >= {"message", "reply"} and not (options.message_column or options.reply_column):
        _read_own(record, where, harvest, line)
        return "tutee's JSON Lines"
    if _is_preference(record) and not options.reply_column:
        _read_preference(record, _prompt(record, options.message_column), harvest, line)
        return "Chosen and rejected pairs"
    kind, lessons = _lessons(record, source, where)
    if _is_marked_bad(record):
        lessons[-1] = replace(lessons[-1], kind="rejection")
    for lesson in lessons:
        harvest.add(lesson, line)
    return kind


def _lessons(record: Record, source: Source, where: str) -> tuple[str, list[Lesson]]:
    """The name of its layout, and at least one."""
    if not (source.options.message_column or source.options.reply_column):
        if isinstance(record.get("completion"), list):
            return "Prompts and completions", [transcripts.last_lesson(_prompt(record), record["completion"])]
        if name := next((name for name in CONVERSATIONS if isinstance(record.get(name), list)), None):
            said = transcripts.parse(record[name], USER)
            return CONVERSATIONS[name], list(transcripts.lessons(said)) or [transcripts.last_lesson(said, None)]
    names, values = list(record), list(record.values())
    if not (found := columns.find(names, source)):
        raise columns.missing(where, names)
    message, reply = (columns.join([_text(values[at]) for at in each]) for each in (found.message, [found.reply]))
    return "Alpaca" if "instruction" in record else "JSON records", [Lesson(message, reply, _history(record))]


def _is_preference(record: Record) -> bool:
    return isinstance(record.get("chosen"), str | list | dict) or (
        record.keys() >= {"chosen", "rejected"} and not any(map(record.get, columns.REPLIES))
    )


def _is_marked_bad(record: Record) -> bool:
    """As in the sets for KTO, which hold replies to avoid beside those to copy."""
    return any(record.get(name) in (False, "false", "False") for name in ("label", "kto_tag"))


def _read_own(record: Record, where: str, harvest: Harvest, line: int) -> None:
    persona = str(record.get("persona") or "")
    description = str(record.get("description") or "") if persona else ""
    given = {name: value for name, value in record.items() if value is not None}
    given.setdefault("kind", infer_kind(given))
    try:
        lesson = _LESSON.validate_python(given | {name: _text(record[name]) for name in ("message", "reply")})
        _LESSON.dump_json(lesson)
        description.encode()
    except ValidationError as error:
        problem = error.errors()[0]
        raise TuteeError(f'{where}: correct "{problem["loc"][0]}" ({problem["msg"].lower()}).') from None
    except (PydanticSerializationError, UnicodeError):
        raise ValueError("half of a \\u surrogate pair") from None
    if not 0 <= lesson.at < 1e11:
        raise TuteeError(f'{where}: "at" must be a time in seconds since 1970.')
    if len(description) > MAX_DESCRIPTION:
        raise TuteeError(f'{where}: shorten "description" to {MAX_DESCRIPTION} characters.')
    harvest.belongs_to(persona, description)
    if not persona:  # then it is no export
        lesson = replace(lesson, number=0, kind="rejection" if _is_marked_bad(record) else lesson.kind)
    harvest.add(lesson, line, exported=bool(persona))


def _read_preference(record: Record, prompt: list[Utterance], harvest: Harvest, line: int) -> None:
    """Pairs in a row that share their prompt and chosen reply were one offer."""
    lesson, rejected = (transcripts.last_lesson(prompt, record.get(side)) for side in ("chosen", "rejected"))
    candidates = [rejected.reply] if rejected.reply.strip() and rejected.reply != lesson.reply else []
    last = harvest.lessons[-1] if harvest.lessons else None
    if last and len(last.candidates) < MAX_CANDIDATES and replace(last, candidates=()) == lesson:
        candidates = list(dict.fromkeys(chain(harvest.lessons.pop().candidates, candidates)))
    harvest.add(replace(lesson, candidates=tuple(candidates)), line)


def _prompt(record: Record, field: str = "") -> list[Utterance]:
    name = next((name for name in ([field.strip().lower()] if field else PROMPTS) if record.get(name)), "")
    asked = (
        columns.join([_text(record[name]), _text(record.get("input"))]) if name == "instruction" else record.get(name)
    )
    earlier = [(Utterance(USER, turn.message), Utterance(ASSISTANT, turn.reply)) for turn in _history(record)]
    return [*chain(*earlier), *transcripts.parse(asked, USER)] if name else []


def _history(record: Record) -> tuple[Turn, ...]:
    """Alpaca's earlier turns, as pairs."""
    pairs = record["history"] if isinstance(record.get("history"), list) else []
    return tuple(
        Turn(*map(_text, pair)) for pair in pairs[-CONTEXT_TURNS:] if isinstance(pair, list) and len(pair) == 2
    )


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError("a list or an object where a text should be")
    return json.dumps(value) if isinstance(value, bool) else value or ""
