"""Repeats Table 1 and Figure 2: the models after 200 lessons, and sweeps over learning rate and number of lessons."""

from collections.abc import Mapping, Sequence

from benchmarks.page import write_plot, write_table
from core.model.shared_models import SharedModels
from studies.paper.curriculum import Curriculum, build_curriculum
from studies.paper.learning_curve import LearningCurve, Stage, learning_curve, one_lesson
from studies.paper.resources import BEST_RATE, DEFAULT, PRINTED_RATE, Resources

RATES = (0.0003, PRINTED_RATE, 0.002, BEST_RATE, 0.01, 0.02, 0.05)
COUNTS = (0, 40, 100, 200, 300, 400)
SAMPLES = 8


def run(resources: Resources) -> None:
    curriculum = build_curriculum(resources.data, "witty", taught=200, tested=100)

    def measure(models: SharedModels, counts: Sequence[int]) -> LearningCurve:
        result: LearningCurve = resources.measure(
            "study", models, lambda _: learning_curve(models, curriculum, resources.chat[1][:100], counts)
        )
        return result

    variants = {rate: resources.seq2seq("sl2", rate) for rate in RATES}
    curves = {rate: measure(variants[rate], COUNTS if rate in (PRINTED_RATE, BEST_RATE) else [200]) for rate in RATES}
    firsts = {
        rate: resources.measure("first", variants[rate], lambda each: one_lesson(each, curriculum)) for rate in RATES
    }
    with_voice = measure(resources.seq2seq("sl2", learning="voice"), [200])
    default = measure(resources.default, (0, 100, 200))
    default_first = resources.measure("first", resources.default, lambda each: one_lesson(each, curriculum))

    online = {f"SL2+oAL, rate {rate}": curves[rate] for rate in (PRINTED_RATE, BEST_RATE)}
    stages = {
        "SL1": measure(resources.seq2seq("sl1"), [0])["stages"]["0"],
        "SL2": curves[BEST_RATE]["stages"]["0"],
        **{name: each["stages"]["200"] for name, each in online.items()},
        "SL2 with `voice` learning": with_voice["stages"]["200"],
        f"{DEFAULT}, untaught": default["stages"]["0"],
        DEFAULT: default["stages"]["200"],
    }
    _write_models(curriculum, stages)
    _write_rates({str(rate): (firsts[rate], curves[rate]) for rate in RATES} | {DEFAULT: (default_first, default)})
    _plot_rates(firsts, curves)
    _write_counts(online | {DEFAULT: default})


def _write_models(curriculum: Curriculum, stages: Mapping[str, Stage]) -> None:
    """Write Figure 2a and Table 1, which compare the models."""
    rows = [[name, f"{s['first']:.0%}", f"{s['among']:.0%}", f"{s['perplexity']:.1f}"] for name, s in stages.items()]
    write_table("paper.md", "figure2a", ["model", "first", "among five", "perplexity"], rows)
    shown = ["SL1", "SL2", f"SL2+oAL, rate {BEST_RATE}", DEFAULT]
    rows = [
        [turn.message, turn.reply, *(stages[name]["replies"][index] for name in shown)]
        for index, turn in enumerate(curriculum.rephrased[:SAMPLES])
    ]
    write_table("paper.md", "table1", ["rephrased prompt", "taught reply", *shown], rows)


def _write_rates(results: Mapping[str, tuple[Mapping[str, float], LearningCurve]]) -> None:
    """Write Figure 2b, which compares the learning rates."""
    rows = []
    for name, (first, each) in results.items():
        end = each["stages"]["200"]
        shares = [first["picked"], first["typed"], each["at_once"], end["kept"], end["first"], end["failed"]]
        rows.append([name, *(f"{share:.0%}" for share in shares), f"{end['chat_perplexity']:,.0f}"])
    header = ["rate", "one pick", "one typed", "at once", "kept", "rephrased first", "no offer", "chat perplexity"]
    write_table("paper.md", "figure2b", header, rows)


def _plot_rates(firsts: Mapping[float, Mapping[str, float]], curves: Mapping[float, LearningCurve]) -> None:
    ends = {rate: each["stages"]["200"] for rate, each in curves.items()}
    panels = {
        "Taught reply first after one lesson": {
            "one pick": {rate: first["picked"] for rate, first in firsts.items()},
            "one typed": {rate: first["typed"] for rate, first in firsts.items()},
            "at once, in a run of lessons": {rate: each["at_once"] for rate, each in curves.items()},
        },
        "After 200 lessons": {
            "rephrased, first": {rate: end["first"] for rate, end in ends.items()},
            "rephrased, among five": {rate: end["among"] for rate, end in ends.items()},
            "early lessons kept": {rate: end["kept"] for rate, end in ends.items()},
        },
    }
    write_plot("rates", "learning rate", panels, log=True)


def _write_counts(curves: Mapping[str, LearningCurve]) -> None:
    """Write and plot Figure 2c, which compares the numbers of lessons."""
    rows = [
        [name, count, *(f"{share:.0%}" for share in (s["first"], s["among"], s["kept"])), f"{s['chat_perplexity']:.0f}"]
        for name, each in curves.items()
        for count, s in each["stages"].items()
        if count != "0"
    ]
    write_table("paper.md", "figure2c", ["model", "lessons", "first", "among five", "kept", "chat perplexity"], rows)
    stages = {name: {float(count): s for count, s in each["stages"].items()} for name, each in curves.items()}
    panels = {
        "Rephrased, among five": {name: {n: s["among"] for n, s in each.items()} for name, each in stages.items()},
        "Early lessons kept": {name: {n: s["kept"] for n, s in each.items() if n} for name, each in stages.items()},
    }
    write_plot("lessons", "lessons", panels)
