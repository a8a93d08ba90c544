"""What people say after a reply, feedback or not: one part to tune on, and one to report on."""

import json
from dataclasses import dataclass
from pathlib import Path

from core.domain.lessons import Turn
from core.formats import cornell

HERE = Path(__file__).parent
ANSWERED = Turn("When is standup?", "At 9:30.")  # after an answer to a question, the plainest words count
FEEDBACK, LOOKALIKES, ORDINARY = "feedback", "model-written lookalikes", "model-written conversation"
CLINC, CORNELL, CORNELL_ASKED = "CLINC150", "Cornell, in their own context", "Cornell, as if after a question"


@dataclass(frozen=True, slots=True)
class Remark:
    """Something that a person says after a turn, with its kind of feedback if it is any."""

    turn: Turn
    words: str
    kind: str | None = None
    content: str = ""  # a correction's reply, or a hint's fact


def read_remarks(data: Path, part: str) -> dict[str, list[Remark]]:
    """Read the remarks of every data set by the set's name. `part` is "tune" or "report"."""
    phrasings = read_table(HERE / f"phrasings-{part}.tsv")
    clinc = json.loads((data / "clinc150" / "data_full.json").read_text(encoding="utf-8"))
    queries = clinc["train"][::2] + clinc["val"] if part == "tune" else clinc["test"]
    films = cornell.read(data / "cornell" / "cornell_movie_dialogs_corpus.zip")
    half = len(films) // 2  # the corpus is in order of films
    lines = [
        Remark(Turn(turns[index - 1].message if index else "", turn.message), turn.reply)
        for turns in (films[:half:3] if part == "tune" else films[half + 1 :: 3])
        for index, turn in enumerate(turns)
    ]
    return {
        FEEDBACK: [each for each in phrasings if each.kind],
        CLINC: [Remark(ANSWERED, text, content=intent) for text, intent in queries],
        CORNELL: lines,
        CORNELL_ASKED: [Remark(Turn(ANSWERED.message, each.turn.reply), each.words) for each in lines],
        ORDINARY: read_table(HERE / f"ordinary-{part}.tsv"),
        LOOKALIKES: [each for each in phrasings if not each.kind],
    }


def read_table(path: Path) -> list[Remark]:
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:])
    return [
        Remark(Turn(message, reply), words, None if kind == "none" else kind, content)
        for kind, message, reply, words, content in rows
    ]
