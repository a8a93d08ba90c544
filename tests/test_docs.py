"""The manual keeps up with the product."""

import re

import pytest
import typer

import tutee
from core.chat.commands.persona_settings import RESERVED_NAMES
from core.chat.commands.table import COMMANDS
from core.errors import TuteeError
from core.settings import Settings
from tests.support.world import ROOT
from tutee.cli import app

REFERENCE = (ROOT / "docs/reference/commands.md").read_text()
SETTINGS = (ROOT / "docs/reference/settings.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def missing(*texts):
    return [text for text in texts if not re.search(rf"{re.escape(text)}(?![\w-])", REFERENCE)]


def test_the_reference_has_every_command_and_option():
    for name, command in typer.main.get_command(app).commands.items():
        options = [each.opts[0] for each in command.params if each.param_type_name == "option" and not each.hidden]
        assert not missing(f"`tutee {name}", *options)


def test_the_reference_has_every_chat_command():
    assert not missing(*(f"`/{name}" for name in COMMANDS))
    assert not [verb for verb in RESERVED_NAMES if not re.search(rf"`(/persona )?{verb}\b", REFERENCE)]


def test_the_reference_has_every_setting_and_no_other():
    assert set(re.findall(r"`TUTEE_(\w+)`", SETTINGS)) == {name.upper() for name in Settings.model_fields}


def test_the_python_example_prints_what_the_reference_says(tiny, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    for name, value in tiny.items():
        monkeypatch.setenv(f"TUTEE_{name.upper()}", str(value))
    exec(re.search(r"```python\n(.*?)```", REFERENCE, re.DOTALL)[1], {})
    before, after = capsys.readouterr().out.splitlines()
    assert "taught=False" in before and f"`{after}`" in REFERENCE


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_a_mistyped_setting_is_refused_from_python():
    with pytest.raises(TuteeError, match="no setting candidate:"):
        tutee.load(candidate=3)
