"""Draws the README's chart from the results that race.py has saved: `python benchmarks/chart.py`."""

import json
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

RESULTS = Path(__file__).with_name("race.json")
CHART = Path(__file__).parents[1] / "docs" / "race.svg"

# There is no background, so every colour is a middle tone that shows on white and on black.
INK, OURS = "#757d87", "#1a9e6e"
PEERS = {
    "numpy": ("NumPy or CuPy", "o", "#3b8bd9"),
    "cupy": ("NumPy or CuPy", "o", "#3b8bd9"),
    "torch": ("PyTorch", "x", "#b06fd0"),
    "torch.compile": ("torch.compile", "D", "#e4572e"),
    "jax.jit": ("jax.jit", "^", "#c79100"),
}
STYLE = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color", "grid.color"], INK),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "font.size": 10,
    "grid.alpha": 0.25,
    "svg.hashsalt": "numfuse",  # The same figures give the same file.
}


def draw_panel(axes: Axes, race: dict[str, Any], workloads: list[str]) -> None:
    times = race["microseconds"]
    axes.axvline(1, color=OURS, linewidth=2, label="numfuse, with no decorator")
    for engine, (label, marker, colour) in PEERS.items():
        rows = [row for row, name in enumerate(workloads) if engine in times.get(name, {})]
        ratios = [times[workloads[row]][engine] / times[workloads[row]]["numfuse"] for row in rows]
        axes.plot(ratios, rows, marker, color=colour, markersize=5.5, markeredgewidth=1.4, label=label, zorder=3)
    axes.set(xscale="log", title=race["machine"], xlabel="time over numfuse's; right of the line is slower")
    axes.title.set_size(10)
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50, 100], ["0.5", "1", "2", "5", "10", "20", "50", "100"])
    axes.set_yticks(range(len(workloads)), workloads)
    axes.set_ylim(len(workloads) - 0.4, -0.6)
    axes.minorticks_off()
    axes.tick_params(length=0)
    axes.grid()


def draw(results: Path = RESULTS, chart: Path = CHART) -> None:
    races = list(json.loads(results.read_text()).values())
    workloads = list(dict.fromkeys(name for race in races for name in race["microseconds"]))
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(10, 1.3 + 0.2 * len(workloads)), layout="constrained")
        panels = figure.subplots(1, len(races), sharex=True, sharey=True, squeeze=False)[0]
        for axes, race in zip(panels, races, strict=True):
            draw_panel(axes, race, workloads)
        legend = {line.get_label(): line for line in panels[0].lines}
        figure.legend(legend.values(), legend, loc="outside upper center", ncols=len(legend), frameon=False)
        figure.savefig(chart, transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    draw()
