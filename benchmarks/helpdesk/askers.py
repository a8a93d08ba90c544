"""Times an asker's reply through the Telegram fake, with the default model, while the worker is idle and busy.

python -m benchmarks.helpdesk.askers [--wordings 10000] [--questions 40]
"""

import itertools
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median, quantiles

import typer

from benchmarks.interfaces import until_shown
from benchmarks.measuring import new_world, print_table
from core.chat.flows.starters import STARTERS
from core.domain.lessons import Lesson
from tests.support.world import World

TEACHERS = 8
FORMS = "How do I {} the {} in {}?", "Who can {} our {} in {}?", "I need to {} a {} in {}", "Can I {} my {} in {}?"
VERBS = "book", "repair", "order", "return", "clean", "move", "insure", "share", "replace", "unlock"
THINGS = "printer", "laptop", "desk", "badge", "phone", "car", "projector", "locker", "chair", "bicycle"
PLACES = "Berlin", "Paris", "Lisbon", "Madrid", "Oslo"


def faq(count: int) -> list[Lesson]:
    """Return so many wordings, four for each answer."""
    offices = (f"{place} office {number}" for number in itertools.count(1) for place in PLACES)
    subjects = ((verb, thing, office) for office in offices for verb in VERBS for thing in THINGS)
    lessons = (
        Lesson(form.format(*subject), f"Fill in form {number}.", trains=False)
        for number, subject in enumerate(subjects)
        for form in FORMS
    )
    return list(itertools.islice(lessons, count))


@contextmanager
def teachers_asking(world: World) -> Iterator[None]:
    """Have each of some teachers ask for the next offer as soon as the last one is shown."""
    done = threading.Event()

    def keep_asking(teacher, rng: random.Random) -> None:
        while not done.is_set():
            until_shown(teacher, lambda: teacher.sends(text=f"/ask {rng.choice(STARTERS)}"), "Reply 1-5")

    arguments = [(world.telegram_user(), random.Random(seed)) for seed in range(TEACHERS)]
    threads = [threading.Thread(target=keep_asking, args=each) for each in arguments]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def main(wordings: int = 10_000, questions: int = 40) -> None:
    with new_world() as world:
        world.start("worker", "telegram")
        asker, lessons, rng = world.telegram_user(), faq(wordings), random.Random(0)
        asker.command("persona")
        world.store.app.operator.import_lessons(asker.persona_name, lessons)
        asker.command("persona kind helpdesk")
        asker.command("talk")
        world.wait_until_learned()

        def time_questions() -> list[object]:
            """Ask taught questions in other words, and return the median, the 95th percentile and the maximum."""
            times = []
            for lesson in rng.sample(lessons, questions):
                text = f"Hi, {lesson.message.lower().replace(' in ', ' at the ')}"
                times.append(until_shown(asker, lambda text=text: asker.sends(text=text), ""))
                time.sleep(rng.uniform(0.2, 0.4))
            return [
                f"{1000 * each:.0f}"
                for each in (median(times), quantiles(times, n=20, method="inclusive")[-1], max(times))
            ]

        time_questions()  # The first lookups fill caches.
        rows = [["is idle", *time_questions()]]
        with teachers_asking(world):
            rows.append([f"writes offers for {TEACHERS} teachers", *time_questions()])
        other = [Lesson(f"{message} ({n})", f"Sure, number {n}.") for n in range(40) for message in STARTERS]
        imported = world.store.app.operator.import_lessons("other", other).persona
        rows.append(["learns another persona's import", *time_questions()])
        assert world.store.work.is_learning(imported.id), "the import was learned before the last question"
    print_table([f"With {wordings:,} wordings, while the worker", "median, ms", "95%, ms", "slowest, ms"], rows)


if __name__ == "__main__":
    typer.run(main)
