"""python -m benchmarks.picture: has two conversations with the real models, and draws them for the README."""

import io
import re

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from benchmarks.measuring import new_world
from bots.terminal import screen
from bots.terminal.session import Session
from tests.support.transcripts import INDENT, Conversation, as_lines
from tests.support.world import ROOT, World

HELP_DESK = (
    "Bob: @tutee how do i connect to the wifi?",
    "Bob: @tutee Where can I park my bike?",
    "Bob taps: None of these",
    "Ada: /tutee inbox",
    "Ada writes her own: In the yard, behind the green gate.",
)
DESCRIPTION = "A cheerful old pirate who loves the sea."
CHARACTER = (
    "What's for lunch?",
    "Fish again, matey. Always fish.",
    "/talk",
    "what's for lunch today",
    "I can't sleep.",
)
SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace; font-size: {char_height}px; }}
.{unique_id}-title {{ font-family: sans-serif; font-size: 18px; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def new_console() -> Console:
    return Console(record=True, width=68, file=io.StringIO())


def save(console: Console, name: str, title: str) -> None:
    print(console.export_text(clear=False))
    path = ROOT / f"docs/pictures/{name}.svg"
    console.save_svg(str(path), title=title, theme=MONOKAI, code_format=SVG, unique_id="chat")


def draw_help_desk(world: World) -> None:
    """Draw what two people do in a Slack channel, and those of the bot's messages that everyone there sees."""
    console = new_console()
    conversation = Conversation(
        Ada=world.slack_user(channel="C1", real_name="Ada", is_admin=True),
        Bob=world.slack_user(channel="C1", real_name="Bob"),
    )
    world.start("slack")
    conversation.play("Ada attaches faq.csv: @tutee import")
    for line in HELP_DESK:
        act = Text(re.sub(r"^\w+:", lambda name: name[0].ljust(len(INDENT) - 1), line))
        act.highlight_regex(r"^[^:]+:", "bold yellow")
        console.print(act)
        for bubble in (each for each in conversation.play(line) if not each.only_for):
            text = Text(as_lines(bubble).rstrip())
            text.highlight_regex(r"^tutee:", "bold cyan")
            text.highlight_regex(r"\[[^]]+\]", "dim")
            text.highlight_regex(r"\(learned\)", "green")
            console.print(screen.wrapped(text, console))
    save(console, "help-desk", "A help desk on Slack")


def draw_character(world: World) -> None:
    console, shown = new_console(), []
    with Session(world.store.app, "", shown.append) as session:
        for line in (f"/persona describe {DESCRIPTION}", *CHARACTER):
            shown.clear()
            session.tell(screen.said(line))
            session.settle()
            for text in (Text.assemble((screen.YOU, "bold yellow"), line), *map(screen.render, shown)):
                console.print(screen.wrapped(text, console))
    save(console, "character", "A character in the terminal")


def main() -> None:
    with new_world(model="large") as world:
        world.start("worker")
        draw_help_desk(world)
        draw_character(world)


if __name__ == "__main__":
    main()
