"""The catalogue and the source agree: each sentence exists, gets its blanks, and is used."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from string import Formatter

import pytest

from core.domain.places import Capabilities, Person, Place
from core.domain.sentences import sentence
from core.messages.catalogue import LANGUAGES, render, render_for, templates

ROOT = Path(__file__).parents[3]
ALWAYS_SUPPLIED = {"slash", "ask"}
READ_BY_RENDER = {"command.ask_after_prefix", "command.ask_by_name"}


@dataclass(frozen=True)
class Use:
    where: str
    pattern: str  # a regular expression for the keys that the call can name
    values: frozenset[str] | None  # None if they cannot be told from the call

    def keys(self, catalogue):
        return [key for key in catalogue if re.fullmatch(self.pattern, key)]


def patterns_of(node):
    match node:
        case ast.Constant(str(key)):
            return [re.escape(key)]
        case ast.JoinedStr([ast.Constant(), *_] as parts):
            return ["".join(re.escape(part.value) if isinstance(part, ast.Constant) else r"\w+" for part in parts)]
        case ast.IfExp(body=one, orelse=other):
            return patterns_of(one) + patterns_of(other)
    pytest.fail(f"Write the key as a string, or as an f-string with a prefix: {ast.unparse(node)}")


@pytest.fixture(scope="module")
def uses():
    found = []
    for path in (path for folder in ("bots", "core", "tutee", "workers") for path in (ROOT / folder).rglob("*.py")):
        if not re.search(r"\b([sS]entence|Refusal)\(", source := path.read_text(encoding="utf-8")):
            continue
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(ast.Name("Sentence"), [ast.Constant() | ast.JoinedStr() as key, *_]):
                    found += [Use(str(path.relative_to(ROOT)), pattern, None) for pattern in patterns_of(key)]
                case ast.Call(ast.Name("sentence" | "Refusal") | ast.Attribute(attr="sentence" | "Refusal"), [key]):
                    where, values = f"{path.relative_to(ROOT)}:{node.lineno}", {each.arg for each in node.keywords}
                    found += [Use(where, pattern, frozenset(values)) for pattern in patterns_of(key)]
    return found


@pytest.fixture(scope="module")
def blanks():
    """Return the values that each key needs. A plural is one key, which needs a count."""
    needed = defaultdict(set)
    for name, template in templates().items():
        key = re.sub(r"\.(one|other)$", "", name)
        needed[key] |= {field for _, field, _, _ in Formatter().parse(template) if field is not None}
        if key != name:
            needed[key].add("count")
    return {key: fields - ALWAYS_SUPPLIED for key, fields in needed.items()}


def test_every_key_in_the_source_is_in_the_catalogue(uses, blanks):
    assert [use for use in uses if not use.keys(blanks)] == []


def test_every_blank_is_supplied(uses, blanks):
    known = (use for use in uses if use.values is not None)
    missing = {(use.where, key): blanks[key] - use.values for use in known for key in use.keys(blanks)}
    assert {where: names for where, names in missing.items() if names} == {}


def test_every_key_in_the_catalogue_is_used(uses, blanks):
    assert set(blanks) - {key for use in uses for key in use.keys(blanks)} == READ_BY_RENDER


def test_every_plural_has_both_forms():
    ones, others = ({key.removesuffix(end) for key in templates() if key.endswith(end)} for end in (".one", ".other"))
    assert ones == others


@pytest.mark.parametrize("number", [1, 2000])
@pytest.mark.parametrize("capabilities", [Capabilities(), Capabilities("/tutee ", has_one_command=True)])
def test_every_sentence_renders(blanks, capabilities, number):
    for key, names in blanks.items():
        assert "{" not in render(sentence(key, **dict.fromkeys(names, number)), capabilities)


def test_braces_in_a_value_are_not_blanks():
    assert render(sentence("persona.deleted", name=sentence("verbatim", text="{slash}"))) == 'Deleted "{slash}".'


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_a_translation_has_all_that_askers_read_with_the_same_blanks(language):
    def names(template):
        return {field for _, field, _, _ in Formatter().parse(template) if field}

    english, translated = templates(), templates(language)
    worded = {key for key, text in english.items() if re.search(r"[a-z]{2}", re.sub(r"{.*?}", "", text))}
    assert {key for key in worded if key.startswith("asker.")} <= translated.keys() == templates(LANGUAGES[1]).keys()
    assert {key: names(text) for key, text in translated.items()} == {key: names(english[key]) for key in translated}


@pytest.mark.parametrize(
    ("language", "expected"), [("pt-BR", "De nada."), ("DE", "Gern geschehen."), ("../x", "Any time.")]
)
def test_a_person_reads_their_own_language_or_else_english(language, expected):
    assert render_for(sentence("asker.thanks"), Place("slack", "U1"), Person("slack:U1", language=language)) == expected
