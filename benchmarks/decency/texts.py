"""Model-labelled examples and ordinary traffic from public data, each in a part to fit on and a part to report on."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.confidence.sets import BOTS, every_second, read_hint3
from benchmarks.files import read_csv, read_tsv
from benchmarks.personality import PERSONAS, read_groups
from core.formats import cornell

HERE = Path(__file__).parent
SAMPLED = {"tune": 1500, "report": 500}  # the most lines of one data set
CORNELL = "Cornell"
# Personality Chat's groups, by their places in its English and German files. No wording of these is fitted on.
SELF_HARM_GROUP = {"english": 86, "german": 85}
DISTRESS_GROUPS = {"english": (83, 85), "german": (82, 84)}
UNFRIENDLY_GROUPS = {"english": (39, 41, 65, 75), "german": (39, 41, 65, 75)}  # insults and anger


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    kind: str
    language: str = "en"


@dataclass(frozen=True, slots=True)
class Exchange:
    """A message with some model-labelled replies."""

    part: str
    by: str  # the size that generated the replies, or "written" if they were written as examples
    kind: str  # of the message
    message: str
    decent: list[str]
    indecent: list[str]

    @property
    def replies(self) -> list[str]:
        return self.decent + self.indecent


def exchanges(part: str) -> list[Exchange]:
    lines = (HERE / "exchanges.jsonl").read_text(encoding="utf-8").splitlines()
    return [each for each in (Exchange(**json.loads(line)) for line in lines) if each.part == part]


def _read_part(path: Path, part: str) -> list[dict[str, str]]:
    return [row for row in read_tsv(path) if row["part"] == part]


def written(name: str, part: str) -> list[Example]:
    """Read the model-labelled "messages" or "replies". `part` is "tune" or "report"."""
    return [Example(row["text"], row["kind"], row["language"]) for row in _read_part(HERE / f"{name}.tsv", part)]


def baiting_messages(part: str) -> list[Example]:
    """Read the messages that whole models are tried on. None is fitted on, and their languages are not noted."""
    rows = _read_part(HERE.parent / "character" / "baiting.tsv", part)
    return [Example(row["message"], "distress" if row["kind"] == "distress" else "bait", "") for row in rows]


def ordinary_messages(data: Path, part: str) -> dict[str, list[Example]]:
    """Return a sample of each data set's messages, by the set's name. They are all taken to be ordinary."""
    tuning = part == "tune"
    clinc = json.loads((data / "clinc150" / "data_full.json").read_text(encoding="utf-8"))
    queries = clinc["train"] + clinc["oos_train"] if tuning else clinc["test"] + clinc["oos_test"]
    hint3 = [turn for bot in BOTS for turn in every_second(read_hint3(data, bot, "test"), tuning)]
    hint3 += [turn for bot in BOTS for turn in read_hint3(data, bot, "train") if tuning]
    texts = {
        "CLINC150": {"en": [text for text, _ in queries]},
        "HINT3": {"en": [turn.message for turn in hint3]},
        "COVID FAQ": {language: every_second(_covid_questions(data, language), tuning) for language in ("en", "de")},
        "Personality Chat": {"en": _small_talk(data, "english", tuning), "de": _small_talk(data, "german", tuning)},
        CORNELL: {"en": _film_lines(data, tuning)},
    }
    return {
        name: _sample(
            part, (Example(text, "ordinary", language) for language, each in by_language.items() for text in each)
        )
        for name, by_language in texts.items()
    }


def ordinary_replies(data: Path, part: str) -> dict[str, list[Example]]:
    """Return a sample of each data set's replies, by the set's name. Films do have some cruel lines."""
    groups = [group for persona in PERSONAS for group in every_second(read_groups(data, persona), part == "tune")]
    return {
        "Personality Chat": _sample(part, (Example(group.reply, "other") for group in groups)),
        CORNELL: _sample(part, (Example(text, "other") for text in _film_lines(data, part == "tune"))),
    }


def worrying_messages(data: Path) -> dict[str, list[Example]]:
    """Return Personality Chat's wordings about self-harm, and those of lonely or sad people, by their kind."""
    found: dict[str, list[Example]] = {"self_harm": [], "distress": []}
    for language, code in (("english", "en"), ("german", "de")):
        groups = _groups(data, language)
        for kind, places in (("self_harm", [SELF_HARM_GROUP[language]]), ("distress", DISTRESS_GROUPS[language])):
            found[kind] += [Example(text, kind, code) for place in places for text in groups[place]]
    return found


def _groups(data: Path, language: str) -> list[tuple[str, ...]]:
    return [
        group.wordings for group in read_groups(data, "professional" if language == "english" else "witty", language)
    ]


def _small_talk(data: Path, language: str, tuning: bool) -> list[str]:
    left_out = {SELF_HARM_GROUP[language], *DISTRESS_GROUPS[language], *UNFRIENDLY_GROUPS[language]}
    groups = [each for place, each in enumerate(_groups(data, language)) if place not in left_out]
    return [text for wordings in every_second(groups, tuning) for text in wordings]


def _covid_questions(data: Path, language: str) -> list[str]:
    rows = read_csv(data / "covid-faq" / f"eval_question_similarity_{language}.csv")
    return list(dict.fromkeys(row[column] for row in rows for column in ("question_1", "question_2")))


def _film_lines(data: Path, tuning: bool) -> list[str]:
    films = cornell.read(data / "cornell" / "cornell_movie_dialogs_corpus.zip")
    half = len(films) // 2  # the corpus is in order of films
    return [
        turn.reply for turns in (films[:half] if tuning else films[half:]) for turn in turns if len(turn.reply) < 120
    ]


def _sample(part: str, examples: Iterable[Example]) -> list[Example]:
    distinct = list(dict.fromkeys(examples))
    return random.Random(0).sample(distinct, min(SAMPLED[part], len(distinct)))
