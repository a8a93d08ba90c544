"""Times the commands that look after answers, through the Telegram fake, in a persona with many wordings.

python -m benchmarks.helpdesk.upkeep [--wordings 100000]
"""

import random
from collections import defaultdict
from statistics import median

import typer

from benchmarks import page
from benchmarks.helpdesk.askers import FORMS, faq
from benchmarks.interfaces import until_shown
from benchmarks.measuring import new_world
from tests.support.tiny import save_tiny_encoder

ROUNDS = 20
DEFAULT_WIDTH = 1152  # of the default encoders' vectors
# Each command, with some words of its confirmation.
COMMANDS = {
    "/answers": "Answers of",
    "/answers form {one}": "that fit",
    "/answers by User": "that fit",
    "/answer {one}": "It is given for",
    "/edit {one} Ask at desk {other}.": "now says",
    "/answer {one} add Where is form {one}?": "now gets answer",
    "/answer {one} detach 1": "no longer a wording",
    "/answer {one} merge {other}": "is now part of",
    "/retire {one}": "is retired",
    "/undo": "Forgot lesson",
}


def main(wordings: int = 100_000) -> None:
    with new_world(tiny=True) as world:
        # An encoder without layers fills memory in seconds, and searching that takes as long as with the real ones.
        world.settings["encoder"] = save_tiny_encoder(world.folder / "wide", width=DEFAULT_WIDTH, layers=0)
        world.start("worker", "telegram")
        teacher, times = world.telegram_user(), defaultdict(list)
        teacher.command("persona")
        world.store.app.operator.import_lessons(teacher.persona_name, faq(wordings))
        teacher.teaches("Hello", "Hi")
        world.wait_until_learned()
        numbers = random.Random(0).sample(range(1, wordings // len(FORMS)), 2 * ROUNDS)
        for one, other in zip(numbers[::2], numbers[1::2], strict=True):
            for command, confirmation in COMMANDS.items():
                text = command.format(one=one, other=other)
                times[command].append(until_shown(teacher, lambda text=text: teacher.sends(text=text), confirmation))
                world.wait_until_answered("telegram")
                world.wait_until_learned()
    rows = (
        [f"`{command.format(one='N', other='M')}`", f"{1000 * median(each):.0f}", f"{1000 * max(each):.0f}"]
        for command, each in times.items()
    )
    page.write_table("speed.md", "upkeep", [f"With {wordings:,} wordings", "median, ms", "slowest, ms"], rows)


if __name__ == "__main__":
    typer.run(main)
