"""How long a worker takes to give its first answers, and the most memory that it ever holds. This needs Linux."""

import re
import subprocess
import time
from pathlib import Path

from huggingface_hub.constants import HF_HOME

from benchmarks.measuring import new_world, print_table
from benchmarks.speed.bench import Bench
from tests.fakes.server import wait_for
from tests.support.people import TelegramUser
from tests.support.world import World

LONG_MESSAGE = "There is one more thing that I have always wanted to tell you about that summer. " * 45


def run(bench: Bench) -> None:
    """Start a worker three times, while an asker and a teacher wait. The first start has an empty cache folder."""
    with new_world(model=bench.settings.model) as world:
        world.start("telegram")
        asker, teacher, rows = world.telegram_user(), world.telegram_user(), []
        asker.command("persona")
        world.store.app.operator.import_lessons(asker.persona_name, bench.lessons[:5])
        asker.command("persona kind helpdesk")
        asker.command("talk")
        variables = world.environment() | {"HF_HOME": HF_HOME, "XDG_CACHE_HOME": str(world.folder / "cache")}
        for name, lesson in zip(("First", "Second", "Third"), bench.lessons, strict=False):
            answered = _sends(world, asker, lesson.message)
            offered = _sends(world, teacher, f"/ask {next(bench.turns).message}")
            started, worker = time.monotonic(), world.spawn("worker", env=variables)
            times = [wait_for(each, 600, pause=0.02) and time.monotonic() - started for each in (answered, offered)]
            for turn in (next(bench.turns) for _ in range(bench.count if name == "Second" else 2)):
                teacher.teaches(turn.message, turn.reply)
            teacher.teaches(f"{name}. {LONG_MESSAGE}", LONG_MESSAGE)
            world.wait_until_learned()
            rows.append([f"{name} start", *(f"{each:.1f}" for each in times), f"{_peak_gigabytes(worker):.2f}"])
            worker.terminate()
            worker.wait()
    print_table(["", "A taught answer, s", "An offer, s", "Peak memory, GB"], rows)


def _sends(world: World, user: TelegramUser, text: str):
    """Send a message, and return a function that says whether a worker has dealt with it."""
    waiting = set(world.store.work.waiting_chats())
    user.sends(text=text)
    (chat,) = wait_for(lambda: set(world.store.work.waiting_chats()) - waiting)
    return lambda: chat not in world.store.work.waiting_chats()


def _peak_gigabytes(process: subprocess.Popen) -> float:
    """Return the peak of a process's resident memory, which counts the mapped weights."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e9
