"""A chart's geometry, for the template that draws it as SVG."""

import math
from typing import NamedTuple

from categorylab.experiment_server.dashboard.curves import Chart

LEFT, RIGHT, TOP, BOTTOM = 52, 388, 10, 214

# Each series has its own marker as well as its own colour, so the chart reads in greyscale.
_MARKERS = (
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-3-3h6v6h-6z",
    "m0-4l4 7h-8z",
    "m0-4l4 4l-4 4l-4-4z",
    "m0 4l4-7h-8z",
    "m-3-3l6 6m0-6l-6 6",
    "m-4 0h8m-4-4v8",
    "m4 0l-7 4v-8z",
)


class Line(NamedTuple):
    label: str
    path: str
    markers: str
    marker: str


class Plot(NamedTuple):
    chart: Chart
    lines: list[Line]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def plot(chart: Chart) -> Plot:
    values = [x for points in chart.series.values() for x, _ in points]
    ticks = _round_ticks(min(0, *values), max(1, *values))

    def across(x: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (x - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def down(y: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * y, 1)

    lines = []
    for (label, points), marker in zip(chart.series.items(), _MARKERS, strict=False):
        places = [f"{across(x)} {down(y)}" for x, y in points]
        markers = "".join(f"M{place}{marker}" for place in places)
        lines.append(Line(label, "M" + "L".join(places), markers, marker))
    counts = all(x % 1 == 0 for x in values)  # of blocks or trials
    x_ticks = [(across(x), f"{x:g}") for x in ticks if not counts or x % 1 == 0]
    return Plot(chart, lines, x_ticks, [(down(y), f"{y:g}") for y in (0, 0.25, 0.5, 0.75, 1)])


def _round_ticks(low: float, high: float) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(m * power for m in (1, 2, 5, 10) if (high - low) / (m * power) <= 6)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
