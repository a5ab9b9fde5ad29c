"""Figures of test responses along one feature, drawn from the tables of its contrast."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from categorylab.analysis.report import style
from categorylab.analysis.report.numbers import power_of_ten
from categorylab.analysis.report.style import COLOURS, GREY, series, styled
from categorylab.analysis.stats import gradients as data
from categorylab.analysis.stats.stages import by_condition

RESPONSE_AXIS = {"choice": "Proportion of A choices", "rating": "Rated probability of A"}
RESPONSE_TITLE = {"choice": "Forced choice", "rating": "Rating"}
VALUE_AXIS = "Stimulus value"


@styled
def gradients(means: pd.DataFrame, critical_range: tuple[float, float] | None = None) -> Figure:
    """Mean ± SE by condition, over all values and over the critical range."""
    kinds = list(means.groupby("response_type", sort=False))
    heights = [2.7 + 0.17 * math.ceil(table["condition"].nunique() / 2) for _, table in kinds]
    figure = Figure(figsize=(style.PAGE_WIDTH, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(kinds), squeeze=False, height_ratios=heights).ravel()
    for part, (kind, table) in zip(parts, kinds, strict=True):
        widths = [3, 2] if critical_range else [1]
        whole, *critical = part.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
        for i, (condition, rows) in enumerate(table.groupby("condition", sort=False)):
            sizes = "–".join(map(str, sorted({rows["n"].min(), rows["n"].max()})))
            label = f"{style.shortened(condition)} (n = {sizes})"
            whole.errorbar(rows["x1"], rows["mean"], rows["se"], label=label, **series(i))
            if critical_range:
                inside = rows[rows["x1"].between(*critical_range)]
                critical[0].errorbar(inside["x1"], inside["mean"], inside["se"], **series(i))
        if critical_range:
            whole.set_xlim(whole.get_xlim())
            whole.axvspan(*critical_range, color="#eeeeee", zorder=0, linewidth=0)
            critical[0].set(title="Critical range")
        part.legend(*whole.get_legend_handles_labels(), loc="outside lower center", ncols=2)
        whole.set(title=f"{RESPONSE_TITLE[kind]}: all values", ylabel=RESPONSE_AXIS[kind])
        for axes in (whole, *critical):
            axes.set(xlabel=VALUE_AXIS, ylim=(-0.03, 1.03))
    return figure


@styled
def prior_sensitivity(factors: pd.DataFrame) -> Figure:
    """Each comparison's two Bayes factors against the scale of the prior."""
    figure, drawn = style.facets(factors, ["response_type", "comparison"], sharex=True, sharey=True)
    for axes, table in drawn:
        axes.axhline(0, color=GREY, linewidth=0.7)
        for rows, look in style.each_series(table, "model", table["model"].unique()):
            axes.plot(rows["prior_scale"], rows["log10_bf"], **look)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_formatter(lambda exponent, _=None: power_of_ten(round(exponent)))
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, -1.1), max(high, 1.1))
    figure.supxlabel("Scale of the prior on fixed effects, r")
    figure.supylabel("Bayes factor against value only")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


@styled
def individual_gradients(trials: pd.DataFrame, boundaries: pd.DataFrame | None) -> Figure:
    """A row of cells for each participant, by boundary: hundreds of lines would blur."""
    means = pd.concat(data.gradients(trials), names=["response_type"]).reset_index(name="mean")
    means = means.assign(boundary=np.nan) if boundaries is None else means.merge(boundaries, "left")
    keys = ["response_type", "condition"]
    figure, groups = style.facets(by_condition(means).sort_values(keys[0], kind="stable"), keys)
    for axes, own in groups:
        wide = own.pivot(index=["boundary", "participant"], columns="x1", values="mean")
        rows = np.arange(len(wide) + 1) + 0.5
        mesh = axes.pcolormesh(_edges(np.array(wide.columns)), rows, wide, vmin=0, vmax=1)
        mesh.set_rasterized(True)
        if wide.isna().any(axis=None):
            axes.patch.set(hatch="xxxxx", edgecolor=COLOURS[2])
        boundary = wide.index.get_level_values("boundary")
        axes.plot(np.repeat(boundary, 2), np.repeat(rows, 2)[1:-1], color=COLOURS[0])
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    figure.supxlabel(VALUE_AXIS)
    figure.supylabel("Participant, by boundary")
    figure.colorbar(mesh, ax=figure.axes, label="Probability of A", aspect=30)
    return figure


def _edges(values: np.ndarray) -> np.ndarray:
    halves = np.diff(values) / 2 if len(values) > 1 else np.array([0.025])
    return np.r_[
        values[0] - halves[0], values[:-1] + halves[: len(values) - 1], values[-1] + halves[-1]
    ]
