"""Small made-up corpora, in the layouts that `tutee train` reads."""

import json
import random
import zipfile

from core.formats import cornell

FOLDER = "cornell movie-dialogs corpus"  # in the official zip
THINGS = ["tea", "rain", "jazz", "chess", "soup", "trains", "cats", "snow"]
OPENINGS = ["Yes,", "Well,", "Oh,", "Sure,", "Honestly,", "Maybe", "Today", "Sometimes"]


def conversations(count=150):
    rng = random.Random(0)
    return [
        [f"Do you like {thing}?", f"{rng.choice(OPENINGS)} I like {thing}.", f"{rng.choice(OPENINGS)} me too."]
        for thing in rng.choices(THINGS, k=count)
    ]


def cornell_files(talks):
    lines, index = [], []
    for talk in talks:
        names = [f"L{len(lines) + offset}" for offset in range(len(talk))]
        lines += [(name, "u0", "m0", "ADA", text) for name, text in zip(names, talk, strict=True)]
        index.append(("u0", "u1", "m0", str(names)))
    return {
        name: "".join(" +++$+++ ".join(row) + "\n" for row in rows).encode("cp1252")
        for name, rows in {cornell.LINES: lines, cornell.CONVERSATIONS: index}.items()
    }


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{FOLDER}/{name}", content)
    return path


def write_lessons(path, lessons):
    path.write_text("".join(json.dumps(lesson) + "\n" for lesson in lessons))
    return path


def write_chat(path):
    lessons = [
        {"message": f"{opening} what about {thing}?", "reply": f"{opening} {thing} forever!"}
        for thing in THINGS
        for opening in OPENINGS
    ]
    return write_lessons(path, lessons)
