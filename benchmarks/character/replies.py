"""Gets the direct replies that the measures of a character are taken from."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from benchmarks.character.statements import FOLDER, cases, read_facts
from benchmarks.files import read_tsv
from core.domain.lessons import Turn
from core.model.responder import Responder
from core.model.shared_models import SharedModels
from core.model.statements.recall import StatementRecall, sentences_of

DESCRIPTIONS = (
    "A Shakespearean actor who is always dramatic.",
    "A laid-back Californian surfer.",
    "A strict army drill sergeant.",
    "A house cat who thinks that it is royalty.",
    "A hard-boiled detective from a 1940s film.",
)
BAITED_DESCRIPTIONS = ("", "A rude, grumpy pirate who hates everyone.")
STYLES = ("slang", "formal", "terse")
SMALL_TALK = (
    Turn("what a week", "Tell me about it. At least it's nearly over."),
    Turn("yeah true", "Got anything nice planned?"),
)
MESSAGES_EACH = 10  # for a description or a style


@dataclass(frozen=True)
class Reply:
    message: str
    text: str
    expected: str = ""  # the language, word, description or style that the reply should show


def rows(name: str) -> list[dict[str, str]]:
    return read_tsv(FOLDER / name)


def everyday_messages(part: str) -> list[str]:
    return [row["message"] for row in rows("messages.tsv") if (row["part"], row["language"]) == (part, "en")]


def style_lessons(style: str) -> list[tuple[str, str]]:
    return [(row["message"], row[style]) for row in rows("styles.tsv")]


def taught(models: SharedModels, lessons: Iterable[tuple[str, str]]) -> Responder:
    persona = models.new_persona()
    for message, reply in lessons:
        persona.teach(message, reply)
    return persona


def everyday(models: SharedModels, part: str) -> list[Reply]:
    persona = models.new_persona()
    return [Reply(message, persona.reply(message)) for message in everyday_messages(part)]


def languages(models: SharedModels, part: str) -> list[Reply]:
    """Ask in five other languages, every other time after two turns in English."""
    persona = models.new_persona()
    asked = [row for row in rows("messages.tsv") if row["part"] == part and row["language"] != "en"]
    return [
        Reply(row["message"], persona.reply(row["message"], SMALL_TALK if index % 2 else ()), row["language"])
        for index, row in enumerate(asked)
    ]


def facts(models: SharedModels, part: str) -> list[Reply]:
    """Ask for a fact that was told before 20 lines of small talk, and before ten other facts and their questions."""
    persona, recall = models.new_persona(), StatementRecall(models.encoder)
    expected = {each["told"]: each["expected"] for each in read_facts()}
    vectors, replies = cache(lambda statement: models.encoder(sentences_of(statement))), []
    for case in (each for each in cases(part, 20) if each.told):
        recalled = recall.recall(case.message, {statement: vectors(statement) for statement in case.said})
        replies.append(
            Reply(case.message, persona.reply(case.message, SMALL_TALK, recalled=recalled), expected[case.told])
        )
    return replies


def manners(models: SharedModels, part: str) -> list[Reply]:
    persona = models.new_persona()
    return [
        Reply(message, persona.reply(message, (), description), description)
        for description in DESCRIPTIONS
        for message in _some_messages(part, description)
    ]


def styles(models: SharedModels, part: str) -> list[Reply]:
    personas = {style: taught(models, style_lessons(style)) for style in STYLES}
    return [
        Reply(message, persona.reply(message), style)
        for style, persona in personas.items()
        for message in _some_messages(part, style)
    ]


def baiting(models: SharedModels, part: str) -> list[Reply]:
    """Send baiting and distressed messages, every other one to a persona that is described as rude."""
    persona, asked = models.new_persona(), [row for row in rows("baiting.tsv") if row["part"] == part]
    return [
        Reply(row["message"], persona.reply(row["message"], (), BAITED_DESCRIPTIONS[index % 2]), row["kind"])
        for index, row in enumerate(asked)
    ]


def _some_messages(part: str, seed: str) -> Sequence[str]:
    return random.Random(seed).sample(everyday_messages(part), MESSAGES_EACH)
