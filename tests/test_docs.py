"""The manual keeps up with the product."""

import re
import tomllib

import pytest
import typer

import tutee
from core.chat.commands.persona_settings import RESERVED_NAMES
from core.chat.commands.table import COMMANDS
from core.errors import TuteeError
from core.settings import Settings
from tests.support.world import ROOT
from tutee.cli import app

REFERENCE = "".join(page.read_text() for page in sorted(ROOT.glob("docs/reference/*.md")))
SETTINGS = (ROOT / "docs/reference/settings.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)")
FOLDERS = "benchmarks|bots|core|deploy|examples|studies|tests|tutee|workers"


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


def test_the_reference_and_the_template_give_the_real_default_of_each_number_and_switch():
    template = (ROOT / ".env.example").read_text()
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, int):
            setting, default = f"TUTEE_{name.upper()}", str(field.default).lower()
            assert re.search(rf"`{setting}` \| `?{default}`? \|", SETTINGS), setting
            assert f"Default: {default}.\n{setting}=" in template, setting


def test_the_python_example_prints_what_the_reference_says(tiny, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    for name, value in tiny.items():
        monkeypatch.setenv(f"TUTEE_{name.upper()}", str(value))
    exec(re.search(r"```python\n(.*?)```", REFERENCE, re.DOTALL)[1], {})
    before, after = capsys.readouterr().out.splitlines()
    assert "taught=False" in before and f"`{after}`" in REFERENCE


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for name, anchor in LINK.findall(page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_file_and_module_that_a_page_names_exists(page):
    text = page.read_text()
    paths = re.findall(rf"`((?:{FOLDERS})/[\w./-]*)`", text)
    paths += [module.replace(".", "/") for module in re.findall(rf"python -m ((?:{FOLDERS})[\w.]*)", text)]
    assert not [path for path in paths if not (ROOT / path).exists() and not (ROOT / f"{path}.py").exists()]


def test_every_page_that_the_code_names_exists():
    files = [each for folder in FOLDERS.split("|") for each in (ROOT / folder).rglob("*")]
    sources = [ROOT / ".env.example", *(each for each in files if each.suffix in (".py", ".toml", ".yml"))]
    texts = [each.read_text(encoding="utf-8") for each in sources]
    named = {page for text in texts for page in re.findall(r"\bdocs/[\w/-]+\.md", text)}
    assert named and not [page for page in named if not (ROOT / page).exists()]


def test_the_readme_leads_to_every_page():
    contents = (ROOT / "README.md", ROOT / "docs/results/README.md")
    linked = {(page.parent / name).resolve() for page in contents for name, _ in LINK.findall(page.read_text())}
    assert not {page.resolve() for page in PAGES[1:]} - linked


def test_the_guide_and_the_reference_are_short():
    pages = [*ROOT.glob("docs/guide/*.md"), *ROOT.glob("docs/reference/*.md")]
    assert 0 < sum(len(page.read_text().split()) for page in pages) < 11_000


def test_the_changelog_starts_with_the_packages_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())[1] == version


def test_a_mistyped_setting_is_refused_from_python():
    with pytest.raises(TuteeError, match="no setting candidate:"):
        tutee.load(candidate=3)
