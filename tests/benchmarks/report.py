"""Turn measurements into the fragments and the chart that the book's Speed page includes."""

import datetime
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import hmmlit as hl
from tests.benchmarks.sides import OPERATIONS

FOLDER = Path(__file__).parents[2] / "book" / "reference" / "measured"
PEERS = ["hmmlearn", "dynamax", "pomegranate"]


def write(name, text):
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.txt").write_text(text + "\n", encoding="utf-8")
    print(text, end="\n\n")


def table(frame, index=True):
    """Write a Markdown table with three significant digits."""

    def cell(value):
        if not isinstance(value, float):
            return str(value)
        return "–" if np.isnan(value) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    frame = frame.rename_axis("").reset_index() if index else frame
    rule = ["--:" if dtype.kind == "f" else "---" for dtype in frame.dtypes]
    rows = [frame.columns, rule, *frame.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)


def machine():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", info)
    cpu = (name[1] if name else platform.processor()) + " with AVX-512" * ("avx512f" in info)
    packages = ["numba", "numpy", *PEERS, "jax", "torch"]
    return (
        f"Measured on {datetime.date.today()}: {cpu}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, {', '.join(f'{p} {version(p)}' for p in packages)}."
    )


def side_by_side(cells):
    ratios = cells.pivot_table("ratio", "workload", "operation", sort=False)[list(OPERATIONS)]
    write("ratios", table(ratios))
    write("summary", summary(cells))
    columns = ["workload", "operation", "hmmlit", *PEERS, "disagree"]
    write("times", table(cells[columns], index=False))
    _chart(ratios)


def summary(cells):
    def geometric_mean(chosen):
        return float(np.exp(np.log(chosen).mean()))

    slow, lowest = cells[cells.ratio < 2], cells.loc[cells.ratio.idxmin()]
    excused = slow.hmmlit < 0.02
    lines = [
        f"- Geometric mean over all {len(cells)} cells: **{geometric_mean(cells.ratio):.1f}×** "
        f"the fastest peer ({geometric_mean(cells.ratio[~cells.drawn]):.1f}× on the fixed shapes, "
        f"{geometric_mean(cells.ratio[cells.drawn]):.1f}× on those drawn at random).",
        *(
            f"- Against {peer} alone, on the {cells[peer].count()} cells where it has an answer: "
            f"{geometric_mean(cells[peer] / cells.hmmlit):.1f}×."
            for peer in PEERS
        ),
        f"- Cells below 2×: {len(slow)}, of which {excused.sum()} take hmmlit under 20 µs.",
        f"- The lowest cell: {lowest.ratio:.1f}×, for {lowest.operation} on {lowest.workload}.",
    ]
    return "\n".join(lines)


def _chart(ratios):
    hl.plots.use_theme()
    figure, ax = plt.subplots(figsize=(7.5, 1.2 + 0.27 * len(ratios)))
    for operation, marker in zip(OPERATIONS, "os^D", strict=True):
        ax.plot(ratios[operation], ratios.index, marker, label=operation, markersize=5)
    for goal in (1, 2, 10):
        ax.axvline(
            goal,
            color="black" if goal == 1 else "grey",
            linestyle="-" if goal == 1 else "--",
            linewidth=0.8,
        )
    ax.set(xscale="log", xlabel="Fastest peer's time over hmmlit's")
    ticks = [1, 2, 5, 10, 20, 50, 100, 200]
    ax.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    ax.tick_params(axis="y", labelsize=8)
    ax.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=4)
    figure.savefig(FOLDER / "ratios.png")
