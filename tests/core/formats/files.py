"""Small files for the readers, and what to compare of their lessons."""

import io
import json
import zipfile
from functools import partial

from core.domain.lessons import Lesson

from_file = partial(Lesson, source="file")


def pairs(reading):
    return [(lesson.message, lesson.reply) for lesson in reading.lessons]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return packed.getvalue()


def by_cause(value):
    """Names a test's cases by their short texts."""
    return value if isinstance(value, str) and len(value) < 50 else ""
