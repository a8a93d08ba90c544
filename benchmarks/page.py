"""Writes tables and plots into docs/results, each table between its pair of marker comments."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

RESULTS = Path(__file__).parents[1] / "docs/results"

Curve = Mapping[float, float]


def write_table(page: str, name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    table = "".join("| " + " | ".join(re.sub(r"([|*_<])", r"\\\1", cell) for cell in line) + " |\n" for line in lines)
    opening, closing = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, rest = (RESULTS / page).read_text(encoding="utf-8").split(opening)
    (RESULTS / page).write_text(before + opening + table + rest[rest.index(closing) :], encoding="utf-8")
    print(table)


def write_plot(name: str, label: str, panels: Mapping[str, Mapping[str, Curve]], *, log: bool = False) -> None:
    """Panels of shares side by side, over one quantity."""
    figure = Figure(figsize=(4.6 * len(panels), 3.4), layout="constrained")
    for axes, (title, curves) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for legend, curve in curves.items():
            axes.plot(list(curve), list(curve.values()), marker="o", markersize=4, label=legend)
        axes.set(title=title, xlabel=label, xscale="log" if log else "linear", ylim=(-0.03, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.legend(fontsize=8)
    (RESULTS / "plots").mkdir(exist_ok=True)
    figure.savefig(RESULTS / "plots" / f"{name}.png", dpi=100)
