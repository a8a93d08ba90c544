"""python -m benchmarks.picture: has a conversation with the default model, and draws it for the README."""

import io
import time
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from benchmarks.measuring import new_world
from bots.terminal import screen
from bots.terminal.session import Session
from core.chat.events import Said
from core.domain.places import Moment

LINES = (
    "I just want to lie in my bed and have pizza.",
    "Good idea, may I join you?",
    "/talk",
    "i just want to lie in bed and have pizza",
    "When is standup?",
    "no, say: At 9:30, in the kitchen.",
    "When's standup?",
)
SVG = """<svg viewBox="0 0 {width} {height}" width="760" xmlns="http://www.w3.org/2000/svg">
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


def main() -> None:
    console = Console(record=True, width=86, file=io.StringIO())
    with new_world() as world:
        world.start("worker")
        with Session(world.store, "", lambda message: console.print(screen.render(message))) as session:
            for line in LINES:
                console.print(Text.assemble((screen.YOU, "bold yellow"), line))
                session.tell(Said(line, Moment(time.time())))
                session.settle()
    print(console.export_text(clear=False))
    path = Path(__file__).parents[1] / "docs/pictures/conversation.svg"
    console.save_svg(str(path), title="tutee chat", theme=MONOKAI, code_format=SVG, unique_id="chat")


if __name__ == "__main__":
    main()
