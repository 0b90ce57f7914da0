"""Draws the races' ratios. The same figures give the same file."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.figures import number
from bench.races import Suite, summarise

FASTER, SLOWER, INK = "#2a6fb0", "#c8553d", "#333333"
INCHES_A_BAR = 0.24
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "rewarp",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "ytick.left": False,
}


def draw_panel(axes: Axes, title: str, ratios: dict[str, float | None], rows: int) -> None:
    """Bars start at 1, on a scale where twice as fast is as long as half as fast."""
    ranked = sorted(ratios.items(), key=lambda item: -(item[1] or 0))
    for row, (_, ratio) in enumerate(ranked):
        if ratio is not None:
            axes.barh(row, ratio - 1, left=1, height=0.7, color=FASTER if ratio >= 1 else SLOWER)
        label = "failed" if ratio is None else number(ratio)
        axes.annotate(label, (max(ratio or 1, 1), row), (3, 0), textcoords="offset points", va="center", color=INK)
    mean, _, _ = summarise(ratios)
    axes.set_title(title + (f"\ngeometric mean {number(mean)}" if mean else "\n"), loc="left", fontsize=9)
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.set_yticks(range(len(ranked)), [kernel for kernel, _ in ranked])
    axes.set_ylim(rows - 0.4, -0.6)


def draw(suites: list[Suite], path: Path) -> None:
    panels = {f"{suite.name}: OpenCL": suite.over_opencl for suite in suites}
    panels |= {f"{suite.name}: PyTorch": suite.over_torch for suite in suites if suite.over_torch}
    rows = max(len(ratios) for ratios in panels.values())
    values = [1, *(ratio for ratios in panels.values() for ratio in ratios.values() if ratio is not None)]
    with matplotlib.rc_context(STYLE):
        figure = Figure((3.4 * len(panels), 1.2 + INCHES_A_BAR * rows), layout="constrained")
        for axes, (title, ratios) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
        ):
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
            draw_panel(axes, title, ratios, rows)
            axes.set_xlim(min(values) / 1.2, max(values) * 2)
        figure.supxlabel(
            "times as fast as the faster of Intel's runtime and PoCL, or as PyTorch's operator", fontsize=9
        )
        figure.savefig(path, metadata={"Date": None, "Creator": None})
