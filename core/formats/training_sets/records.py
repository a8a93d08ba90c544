"""Reads lessons from JSON and JSON Lines. The fields of each record tell which layout it has."""

import json
from dataclasses import replace
from itertools import chain

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from core.domain.lessons import CONTEXT_TURNS, Lesson, Turn, infer_kind
from core.domain.personas import MAX_DESCRIPTION
from core.errors import TuteeError
from core.formats import limits
from core.formats.collector import ImportCollector
from core.formats.files.json_stream import Json, Record
from core.formats.files.source import Source
from core.formats.markup import detection
from core.formats.tables import columns
from core.formats.text import clean_text, join_names
from core.formats.training_sets import containers, transcripts
from core.formats.training_sets.transcripts import ASSISTANT, USER, Utterance

CONVERSATIONS = {"messages": "OpenAI messages", "conversations": "ShareGPT", "conversation": "ShareGPT"}
PROMPTS = ("prompt", *CONVERSATIONS, "instruction", "question", "query", "message", "input")
_RECORD_FIELDS = {
    *CONVERSATIONS,
    "chosen",
    "preferred_output",
    *columns.REPLIES,
    *columns.IN_ENGLISH,
    "responses",
    "qid",
}
# Other people's files may use these names for something else, so they count only in an export.
_EXPORT_FIELDS = ("number", "answer", "merged", "replaces", "is_variant", "formatting", "source")
_KINDS_OF_ANY_FILE = ("teaching", "praise", "correction", "rejection")
_LAYOUT_BY_FIELD = {"qid": "QnABot", "patterns": "Intents", "questions": "Questions and answers"}
_MAX_ANSWER = 10**8 - 1
_LESSON = TypeAdapter(Lesson)
_BOOLEAN = TypeAdapter(bool)


def read(source: Source, collector: ImportCollector) -> str:
    """Collect the lessons of a JSON file, and return the names of the layouts that its records have."""
    kinds = {}
    for line, record in containers.records(source, _RECORD_FIELDS):
        try:
            kinds[_read_record(transcripts.normalize_keys(record), source, collector, line)] = True
        except ValueError as problem:
            raise TuteeError(f"{source.name}, line {line} has {problem}: correct or remove it.") from None
    return join_names(kinds)


def _read_record(record: Record, source: Source, collector: ImportCollector, line: int) -> str:
    """Collect the lessons of one record, and return the name of its layout."""
    where, options = f"{source.name}, line {line}", source.options
    if "preferred_output" in record and isinstance(request := record.get("input"), dict):  # OpenAI's pairs
        record = request | {
            "chosen": record["preferred_output"],
            "rejected": record.get("non_preferred_output"),
        }
    if record.keys() >= {"message", "reply"} and not (options.message_column or options.reply_column):
        _read_own(record, where, collector, line)
        return "tutee's JSON Lines"
    if _is_preference(record) and not options.reply_column:
        _read_preference(record, _prompt(record, options.message_column), collector, line)
        return "Chosen and rejected pairs"
    if "qid" in record and columns.key(str(record.get("type") or "qna")) != "qna":  # a quiz or a slot type
        collector.skip("neither a question nor an answer", line)
        return "QnABot"
    if not (conversation := _conversation(record, source)):
        return _read_flat(record, source, collector, line)
    kind, lessons = conversation
    if _is_marked_bad(record):
        lessons[-1] = replace(lessons[-1], kind="rejection")
    for lesson in lessons:
        collector.add(lesson, line)
    return kind


def _conversation(record: Record, source: Source) -> tuple[str, list[Lesson]] | None:
    """Return the name of a conversation's layout and its lessons, at least one, or None if the record is flat."""
    if not (source.options.message_column or source.options.reply_column):
        if isinstance(record.get("completion"), list):
            return "Prompts and completions", [transcripts.last_lesson(_prompt(record), record["completion"])]
        if name := next((name for name in CONVERSATIONS if isinstance(record.get(name), list)), None):
            said = transcripts.parse(record[name], USER)
            return CONVERSATIONS[name], list(transcripts.lessons(said)) or [transcripts.last_lesson(said, None)]
    return None


def _read_flat(record: Record, source: Source, collector: ImportCollector, line: int) -> str:
    """Collect the lessons of a record whose fields are named as a table's columns, and return its layout's name."""
    names, values = list(record), list(record.values())
    if not (found := columns.find(names, source)):
        raise columns.missing(f"{source.name}, line {line}", names)
    history, is_bad = _history(record), _is_marked_bad(record)
    if "instruction" in record or history or is_bad:
        message, reply = (columns.join([_text(values[at]) for at in each]) for each in (found.message, [found.reply]))
        collector.add(Lesson(message, reply, history, kind="rejection" if is_bad else "teaching", source="file"), line)
        return "Alpaca" if "instruction" in record else "JSON records"
    wordings = [text for at in (*found.message, *found.wordings) for text in _texts(values[at])]
    given = values[found.reply]
    if isinstance(other_forms := record.get("alt"), dict) and not source.options.reply_column:
        given = _text(other_forms.get("markdown")).strip() or given  # QnABot keeps the formatted answer apart
    replies = _texts(given if names[found.reply] in columns.SINGULAR else _text(given))  # only a plural holds several
    collector.add_answer(wordings, [detection.parse(reply) for reply in replies], line)
    return next((layout for name, layout in _LAYOUT_BY_FIELD.items() if name in record), "JSON records")


def _is_preference(record: Record) -> bool:
    """Say whether a record is a pair of a chosen and a rejected reply."""
    return isinstance(record.get("chosen"), str | list | dict) or (
        record.keys() >= {"chosen", "rejected"} and not any(map(record.get, columns.REPLIES))
    )


def _is_marked_bad(record: Record) -> bool:
    """Say whether a record's reply is labelled as one to avoid, as in the data sets for KTO."""
    return any(record.get(name) in (False, "false", "False") for name in ("label", "kto_tag"))


def _read_own(record: Record, where: str, collector: ImportCollector, line: int) -> None:
    """Validate a record in tutee's own layout, and collect it with all its fields."""
    persona = str(record.get("persona") or "")
    description = str(record.get("description") or "") if persona else ""
    ignored = () if persona else _EXPORT_FIELDS
    given: Record = {name: value for name, value in record.items() if value is not None and name not in ignored}
    given["kind"] = _kind(given, exported=bool(persona))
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
    collector.set_persona(persona, description)
    if persona:  # a record that names no persona was not exported by tutee
        _check_answer_fields(lesson)
        collector.add(lesson, line, exported=True)
    elif _is_marked_bad(record):
        collector.add(replace(lesson, kind="rejection", source="file"), line)
    elif lesson == Lesson(lesson.message, lesson.reply):
        collector.add_answer([clean_text(lesson.message)], [detection.parse(clean_text(lesson.reply))], line)
    else:
        collector.add(replace(lesson, source="file"), line)


def _check_answer_fields(lesson: Lesson) -> None:
    """Raise ValueError if the fields that tie an exported lesson to its answer cannot be right."""
    if not all(0 <= number <= _MAX_ANSWER for number in (lesson.answer, lesson.merged, lesson.replaces)):
        raise ValueError(f'an "answer", "merged" or "replaces" that is not between 0 and {_MAX_ANSWER:,}')
    if not (lesson.answer or lesson.is_wording or lesson.rejected):
        raise ValueError(f'no "answer" for its {lesson.kind}')
    if lesson.merged and (lesson.merged == lesson.answer or lesson.kind not in ("merge", "edit")):
        raise ValueError('a "merged" that is not another answer in a merge or an edit')
    if lesson.kind == "merge" and not lesson.merged:
        raise ValueError('no "merged" for its merge')
    if not limits.is_valid_formatting(lesson.reply, lesson.formatting):
        raise ValueError('a "formatting" that does not fit its "reply"')


def _kind(record: Record, *, exported: bool) -> Json:
    """Return the kind that a record in tutee's layout names, or else the kind that its other fields show.

    Older exports have no `kind`, and other people's files may use that name for something else.
    """
    try:
        rejected = _BOOLEAN.validate_python(record.get("rejected", False))
    except ValidationError:
        raise ValueError('a "rejected" that is neither true nor false') from None
    kind = record.get("kind")
    if kind is None or (not exported and kind not in _KINDS_OF_ANY_FILE):
        return infer_kind(record | {"rejected": rejected})
    if "rejected" in record and rejected != (kind == "rejection"):
        raise ValueError('a "kind" that contradicts its "rejected"')
    return kind


def _read_preference(record: Record, prompt: list[Utterance], collector: ImportCollector, line: int) -> None:
    """Collect a preference pair. Consecutive pairs with the same prompt and chosen reply become one lesson."""
    lesson, rejected = (transcripts.last_lesson(prompt, record.get(side)) for side in ("chosen", "rejected"))
    candidates = [rejected.reply] if rejected.reply.strip() and rejected.reply != lesson.reply else []
    last = collector.lessons[-1] if collector.lessons else None
    if last and len(last.candidates) < limits.MAX_CANDIDATES and replace(last, candidates=()) == lesson:
        candidates = list(dict.fromkeys(chain(collector.lessons.pop().candidates, candidates)))
    collector.add(replace(lesson, candidates=tuple(candidates)), line)


def _prompt(record: Record, field: str = "") -> list[Utterance]:
    """Return the utterances before a record's reply. `field` names the prompt's field, if the user gave it."""
    name = next((name for name in ([field.strip().lower()] if field else PROMPTS) if record.get(name)), "")
    asked = (
        columns.join([_text(record[name]), _text(record.get("input"))]) if name == "instruction" else record.get(name)
    )
    earlier = [(Utterance(USER, turn.message), Utterance(ASSISTANT, turn.reply)) for turn in _history(record)]
    return [*chain(*earlier), *transcripts.parse(asked, USER)] if name else []


def _history(record: Record) -> tuple[Turn, ...]:
    """Return the last turns of an Alpaca record's `history`, which is a list of pairs."""
    pairs = record.get("history")
    if not isinstance(pairs, list):
        return ()
    return tuple(
        Turn(*map(_text, pair)) for pair in pairs[-CONTEXT_TURNS:] if isinstance(pair, list) and len(pair) == 2
    )


def _texts(value: Json) -> list[str]:
    """Return a list's items, or else a single value, as clean texts."""
    return [clean_text(_text(item)) for item in (value if isinstance(value, list) else [value])]


def _text(value: Json) -> str:
    """Return a JSON value as text. Raise ValueError for a list or an object."""
    if isinstance(value, list | dict):
        raise ValueError("a list or an object where a text should be")
    return json.dumps(value) if isinstance(value, bool) else value or ""
