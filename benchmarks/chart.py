"""Draw docs/benchmarks.svg from the tables in docs/benchmarks.md, so that the two cannot disagree."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
COLOURS = ("#1f6fb2", "#e08a1e", "#8a8a8a")


def table(first_title):
    """The table whose first column has this title, as its rows' cells by title, under each row's first cell."""
    text = re.search(rf"(?m)^\| {first_title} \|.*\n(?:\|.*\n)+", PAGE.read_text(encoding="utf-8"))[0]
    titles, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines())
    return {name: dict(zip(titles[1:], cells, strict=True)) for name, *cells in rows}


def draw_bars(axes, groups, series):
    """`series` has a cell such as "98.0%", "2.1x" or "-" for each group."""
    height = 0.8 / len(series)
    for place, (name, cells) in enumerate(series.items()):
        values = [np.nan if cell == "-" else float(cell[:-1]) for cell in cells]
        bars = axes.barh(np.arange(len(groups)) + place * height, values, height, label=name, color=COLOURS[place])
        axes.bar_label(bars, [cell.strip("-") for cell in cells], padding=3, fontsize=8)
    axes.set_yticks(np.arange(len(groups)) + 0.4 - height / 2, groups)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.07), ncols=len(series), frameon=False)


def main():
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "typedtensor", "font.size": 9})
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")

    checkers = table("Checker")
    scores = [title for title in checkers["typedtensor"] if not title.endswith("false")]
    draw_bars(left, scores, {name: [row[score] for score in scores] for name, row in checkers.items()})
    left.set(title="Random NumPy expressions: exact shapes, and errors caught", xlim=(0, 112))

    functions = table("Function")
    names = ["Transform chain, 4x4", "Kalman step, 6 states", "Quaternion update"]
    peers = ("NumPy", "Numba", "PyGLM")
    draw_bars(right, names, {peer: [functions[name][f"Gain on {peer}"] for name in names] for peer in peers})
    right.set(title="@tt.unroll on tensors: times as fast as", xscale="log", xlim=(1, 200))
    right.xaxis.set_major_formatter("{x:g}x")

    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
