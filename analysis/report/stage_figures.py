"""Figures of any study's learning and test stages, drawn from the tables of its contrast."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.report.style import (
    GREY,
    each_series,
    facets,
    legend,
    panels,
    shortened,
    styled,
)

MEASURE_AXES = {
    "rating": "Rated probability of A",
    "confidence": "Confidence",
    "said_old": "Called old",
}


@styled
def by_block(table: pd.DataFrame, measure: str, chance: float | None = None) -> Figure:
    """A panel for each stage and a line for each condition, with a band of ±1 SE."""
    figure, stages = facets(table, ["stage"], sharey=True)
    for axes, own in stages:
        for rows, look in each_series(own, "condition", in_order(table["condition"])):
            x, y, se = rows[["block", "mean", "se"]].T.to_numpy()
            axes.fill_between(x, y - se, y + se, color=look["color"], alpha=0.15, linewidth=0)
            axes.plot(x, y, **look)
        block_axis(axes, own)
        if chance:
            axes.axhline(chance, color=GREY, linewidth=0.7, zorder=0)
            axes.set_ylim(min(chance, table["mean"].min()) - 0.05, 1.02)
    figure.axes[0].set_ylabel(measure)
    legend(figure)
    return figure


def block_axis(axes: Axes, rows: pd.DataFrame) -> None:
    size = rows["block_trials"].iloc[0]
    axes.set_xlabel(
        "Block" if pd.isna(size) else "Trial" if size == 1 else f"Block of {size:g} trials"
    )
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


@styled
def reaching_criterion(curves: pd.DataFrame) -> Figure:
    """Kaplan–Meier curves. A cross marks where someone stopped without reaching it."""
    figure, stages = facets(curves, ["stage"], sharey=True)
    for axes, own in stages:
        for rows, look in each_series(own, "condition", in_order(curves["condition"]), marker=""):
            x, y = np.r_[0, rows["trials"]], np.r_[0, rows["share_reached"]]
            axes.step(x, y, where="post", **look)
            missed = rows[rows["n_stopped"] > rows["n_reached"]]
            axes.plot(missed["trials"], missed["share_reached"], "+", color=look["color"], ms=8)
        axes.set(xlabel="Trials", xlim=(0, None))
    figure.axes[0].set(ylabel="Reached the criterion", ylim=(-0.03, 1.03))
    legend(figure)
    return figure


def item_measures(table: pd.DataFrame) -> dict[str, str]:
    """The columns to draw, with their axes' labels. With two categories, B is what A leaves."""
    filled = table.dropna(axis="columns", how="all")
    shares = list(filled.filter(regex=r"^p_[a-l]$"))
    labels = {name: f"Chose {name[-1].upper()}" for name in shares[: 1 if len(shares) == 2 else 12]}
    return labels | {name: label for name, label in MEASURE_AXES.items() if name in filled}


@styled
def by_item(table: pd.DataFrame) -> Figure:
    """One stage: a row for each measure and a mark for each condition, with old items first."""
    old = table.groupby("item")["old"].any()
    items = sorted(in_order(table["item"]), key=lambda item: not old[item])
    measures, conditions = item_measures(table), in_order(table["condition"])
    figure, grid = panels(len(measures), height=1.5 + 1.6 / len(measures), sharex=True)
    for (axes,), (column, label) in zip(grid, measures.items(), strict=True):
        for at, (rows, look) in enumerate(
            each_series(table, "condition", conditions, linestyle="")
        ):
            x = pd.Index(items).get_indexer(rows["item"]) + 0.6 * (at + 0.5) / len(conditions) - 0.3
            axes.errorbar(x, rows[column], rows[f"{column}_se"], **look)
        axes.set(ylabel=label, ylim=(-0.04, 1.04), xlim=(-0.6, len(items) - 0.4))
        axes.grid(axis="x", color="#eeeeee")
        if 0 < old.sum() < len(items):
            axes.axvline(old.sum() - 0.5, color=GREY, linewidth=0.7)
    if 0 < old.sum() < len(items):
        for x, word in ((-0.5, "Old"), (old.sum() - 0.4, "New")):
            grid[0, 0].text(x, 1.07, word, weight="bold")
    names = [shortened(item, 22) for item in items]
    upright = max(map(len, names)) * len(names) > 80
    axes.set_xticks(range(len(items)), names, rotation=90 if upright else 0)
    axes.set_xlabel("Item")
    legend(figure)
    return figure
