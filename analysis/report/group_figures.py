"""Figures of groups: their parameters, and the models that their people follow."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.hierarchy.group_fits import parts_of
from categorylab.analysis.fitting.scoring import fitted_by
from categorylab.analysis.report.numbers import power_of_ten
from categorylab.analysis.report.style import (
    FAINT,
    GREY,
    INK,
    facets,
    legend,
    log_axis,
    panel_title,
    panels,
    shortened,
    styled,
)
from categorylab.analysis.stats.comparison import compare, summarise

MOST_PANELS = 40
NEAR_AN_END = 0.01


@styled
def plot_group(fits: pd.DataFrame) -> Figure:
    """Each parameter by condition, and its differences, with 95% intervals.

    Takes the result of `fit(hierarchical=True)`, or its table `group`.
    """
    group = fits if "quantity" in fits else getattr(fits, "group", None)
    if group is None:
        raise AnalysisError("These fits have no groups. Fit them with `hierarchical=True`.")
    parts = [name for name in parts_of(group) if name != "n" and group[name].nunique() > 1]
    each = group.groupby([*parts, "parameter"], sort=False)
    if each.ngroups > MOST_PANELS:
        raise AnalysisError(f"A figure holds {MOST_PANELS} parameters. Give it part of `.group`.")
    compared = bool((group["quantity"] == "difference").any())
    lines = [own["quantity"].value_counts().max() for _, own in each]
    height = 0.85 + 0.3 * float(np.mean(lines))
    figure, grid = panels(each.ngroups, 1 + compared, height=height, height_ratios=lines)
    for row, (key, own) in zip(grid, each, strict=True):
        title = ", ".join(map(str, key)) + " (not converged)" * (not own["converged"].all())
        locations, differences = (own[own["quantity"] == q] for q in ("location", "difference"))
        _intervals(row[0], locations, panel_title(title, 2), "Median of the population")
        low, high = locations["low"].min(), locations["high"].max()
        if (own["scale"] == "log").any() and high > 20 * low:
            log_axis(row[0], "x", low, high)
        elif (own["scale"] == "logit").any() and 0 < low < 1 - NEAR_AN_END < high < 1:
            _logit_axis(row[0], low, high)
        if len(differences):
            scale = differences["scale"].iloc[0]
            _intervals(row[1], differences, "", f"Difference ({scale} scale)")
            row[1].axvline(0, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        elif compared:
            row[1].remove()
    return figure


def _intervals(axes: Axes, rows: pd.DataFrame, title: str, label: str) -> None:
    places = np.arange(len(rows))
    axes.hlines(places, rows["low"], rows["high"], color=INK)
    axes.plot(rows["estimate"], places, "o", color=INK)
    names = (textwrap.fill(shortened(n, 64), 32, break_on_hyphens=False) for n in rows["condition"])
    axes.set_yticks(places, names)
    axes.locator_params("x", nbins=4)
    if main_effects := (rows["factor"].fillna("") != "").sum():  # They come before the pairs.
        axes.axhline(main_effects - 0.5, color=FAINT, linewidth=0.8)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=label, title=title)


def _logit_axis(axes: Axes, low: float, high: float) -> None:
    """So that .99 and .9999 lie apart."""
    axes.set_xscale("logit")
    labels = {0.5: ".5"}
    for digits in range(1, 16):
        small, power = 10.0**-digits, power_of_ten(-digits)
        labels[small] = f"{small:.3f}".strip("0") if digits < 4 else power
        labels[1 - small] = "." + "9" * digits if digits < 4 else f"1−{power}"
    ticks = sorted(tick for tick in labels if low <= tick <= high)
    ticks = ticks[len(ticks) // 8 :: len(ticks) // 3 + 1]
    axes.set_xticks(ticks, [labels[tick] for tick in ticks])
    axes.minorticks_off()


@styled
def plot_comparison(fits: pd.DataFrame) -> Figure:
    """Each model's expected frequency and protected exceedance probability, by condition."""
    summary = summarise(compare(fits), "condition")
    keys = ["condition", *fitted_by(fits)]
    if summary["model"].nunique() < 2 or summary.groupby(keys).ngroups > MOST_PANELS:
        raise AnalysisError(
            f"This figure needs the fits of two or more models, in at most {MOST_PANELS} groups."
        )
    names = list(fits["model"].unique())
    figure, drawn = facets(summary, keys, sharex=True, sharey=True)
    for axes, own in drawn:
        own = own.set_index("model").reindex(names)
        axes.barh(range(len(names)), own["frequency"], color=FAINT, label="Expected frequency")
        label = "Protected exceedance probability"
        axes.plot(own["protected_exceedance"], range(len(names)), "D", color=INK, label=label)
        axes.set_yticks(range(len(names)), map(shortened, names))
        axes.set(xlim=(-0.03, 1.03), ylim=(len(names) - 0.5, -0.5))
    legend(figure)
    return figure
