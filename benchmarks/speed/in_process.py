"""tutee beside itself: a lesson beside an offer, threads beside a busy program, and batches beside single offers."""

import subprocess
import sys
from contextlib import nullcontext
from statistics import mean

from benchmarks.measuring import print_table, seconds
from benchmarks.speed.bench import Bench
from core.model.backbones.protocol import Prompt
from core.model.device import usable_cores
from core.model.kernels.threads import use_threads
from core.model.plan import generate_offers


def learning(bench: Bench) -> None:
    """Print the time for an offer, and for the lesson that a person's own reply to it makes."""
    persona, context, times = bench.models.new_persona(), [], []
    for turn in (next(bench.turns) for _ in range(bench.count + 3)):
        persona.anticipate(context[-3:], "")
        offer = seconds(persona.propose, turn.message, context[-3:])
        times.append((offer, seconds(persona.teach, turn.message, turn.reply, context[-3:])))
        context.append(turn)
    offer, lesson = (1000 * mean(column) for column in zip(*times[3:], strict=True))
    print_table(["ms an offer", "ms a lesson", "ratio"], [[f"{offer:.0f}", f"{lesson:.0f}", f"{lesson / offer:.2f}"]])


def threads(bench: Bench) -> None:
    """Print the time for an offer with the default threads and with one, alone and beside one busy process."""
    persona, rows = bench.models.new_persona(), []
    for is_busy in (False, True):
        totals = dict.fromkeys((usable_cores(), 1), 0.0)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) if is_busy else nullcontext() as busy:
            try:
                for message in (next(bench.turns).message for _ in range(bench.count)):
                    bench.models.backbone.prepare(Prompt(message))  # Otherwise only the first of the two would read it.
                    for count in totals:
                        use_threads(count)
                        totals[count] += 1000 * seconds(persona.propose, message) / bench.count
            finally:
                use_threads(usable_cores())
                if busy:
                    busy.kill()
        default, one = totals[usable_cores()], totals[1]
        rows.append(
            ["Beside a busy process" if is_busy else "Alone", f"{default:.0f}", f"{one:.0f}", f"{default / one:.2f}"]
        )
    print_table(["ms an offer", "Default threads", "One thread", "ratio"], rows)


def batching(bench: Bench) -> None:
    """Print the offers per second for eight personas, one at a time and in one batch."""
    personas, alone, together = [bench.models.new_persona() for _ in range(8)], 0.0, 0.0
    for _ in range(rounds := -(-bench.count // 8)):
        alone += sum(seconds(each.propose, next(bench.turns).message) for each in personas)
        plans = (each.plan(next(bench.turns).message) for each in personas)
        together += seconds(lambda plans=plans: list(generate_offers(list(plans), bench.settings.max_tokens)))
    rates = [f"{8 * rounds / each:.1f}" for each in (alone, together)]
    print_table(["Offers a second, one at a time", "8 personas at once"], [rates])
