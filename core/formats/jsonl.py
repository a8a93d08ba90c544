"""tutee's own file format: JSON Lines, one lesson on each."""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from core.errors import TuteeError
from core.lessons import MAX_TEXT, Lesson

MAX_BYTES = 500 * 2**20
_LESSON = TypeAdapter(Lesson)


def line(persona: str, lesson: Lesson) -> str:
    text = json.dumps({"persona": persona, **_LESSON.dump_python(lesson)}, ensure_ascii=False)
    # JSON allows these three raw, but many readers take them for line breaks.
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def read(path: Path) -> list[Lesson]:
    """Every lesson of one persona, or an error that names the line at fault."""
    lessons, personas = [], set()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TuteeError(f"{path} is larger than {MAX_BYTES // 2**20} MB: split it into smaller files.")
        with path.open(encoding="utf-8-sig") as file:
            for number, text in enumerate(file, 1):
                if text.strip():
                    persona, lesson = _parse(text, f"{path}, line {number}")
                    personas.add(persona)
                    lessons.append(lesson)
    except OSError as error:
        raise TuteeError(f"{path} cannot be read ({error.strerror}): check the path.") from None
    except UnicodeDecodeError:
        raise TuteeError(f"{path} is not UTF-8 text: save it again as UTF-8.") from None
    if len(names := sorted(personas - {""})) > 1:
        raise TuteeError(
            f"{path} holds several personas ({', '.join(names[:5])}): export one at a time, with --persona."
        )
    if not lessons:
        raise TuteeError(f'{path} holds no lessons: write one on each line, as {{"message": "...", "reply": "..."}}.')
    return lessons


def _parse(source: str, where: str) -> tuple[str, Lesson]:
    try:
        # A number stays as it is written, so a reply of 1.50 is not learned as 1.5.
        record = json.loads(source, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise TuteeError(f'{where} is not a JSON object: write each lesson as {{"message": "...", "reply": "..."}}.')
    fields = {key.strip().lower(): value for key, value in record.items() if value is not None}
    try:
        lesson = _LESSON.validate_python(fields)
        _LESSON.dump_json(lesson)
    except ValidationError as error:
        problem = error.errors()[0]
        raise TuteeError(f'{where}: correct "{problem["loc"][0]}" ({problem["msg"].lower()}).') from None
    except ValueError:
        raise TuteeError(f"{where} holds half of a \\u surrogate pair: complete or remove it.") from None
    if not 0 <= lesson.at < 1e11:
        raise TuteeError(f'{where}: "at" must be a time in seconds since 1970.')
    for name, text in (("message", lesson.message), ("reply", lesson.reply)):
        if not text.strip() or len(text) > MAX_TEXT:
            raise TuteeError(f'{where}: "{name}" must hold between 1 and {MAX_TEXT:,} characters.')
    return str(fields.get("persona", "")), lesson
