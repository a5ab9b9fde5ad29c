"""Figures of test responses along one feature, drawn from the tables of its contrast."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from categorylab.analysis.report.numbers import SUPERSCRIPT
from categorylab.analysis.report.style import (
    COLOURS,
    GREY,
    INK,
    PAGE_WIDTH,
    cells,
    panel_title,
    series,
    shortened,
    styled,
)
from categorylab.analysis.stats.gradients import Gradients

RESPONSE_AXIS = {"choice": "Proportion of A choices", "rating": "Rated probability of A"}
RESPONSE_TITLE = {"choice": "Forced choice", "rating": "Rating"}
VALUE_AXIS = "Stimulus value"


@styled
def gradients(means: pd.DataFrame, critical_range: tuple[float, float]) -> Figure:
    """Mean ± SE by condition, over all values and over the critical range."""
    kinds = list(means.groupby("response_type", sort=False))
    heights = [2.7 + 0.17 * math.ceil(table["condition"].nunique() / 2) for _, table in kinds]
    figure = Figure(figsize=(PAGE_WIDTH, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(kinds), squeeze=False, height_ratios=heights).ravel()
    for part, (kind, table) in zip(parts, kinds, strict=True):
        whole, critical = part.subplots(1, 2, width_ratios=[3, 2])
        handles, labels = [], []
        for i, (condition, rows) in enumerate(table.groupby("condition", sort=False)):
            inside = rows[rows["x1"].between(*critical_range)]
            handles.append(whole.errorbar(rows["x1"], rows["mean"], rows["se"], **series(i)))
            critical.errorbar(inside["x1"], inside["mean"], inside["se"], **series(i))
            sizes = "–".join(map(str, sorted({rows["n"].min(), rows["n"].max()})))
            labels.append(f"{shortened(condition)} (n = {sizes})")
        whole.set_xlim(whole.get_xlim())
        whole.axvspan(*critical_range, color="#eeeeee", zorder=0, linewidth=0)
        part.legend(handles, labels, loc="outside lower center", ncols=2)
        whole.set(title=f"{RESPONSE_TITLE[kind]}: all values", ylabel=RESPONSE_AXIS[kind])
        critical.set(title="Critical range")
        for axes in (whole, critical):
            axes.set(xlabel=VALUE_AXIS, ylim=(-0.03, 1.03))
    return figure


@styled
def prior_sensitivity(factors: pd.DataFrame) -> Figure:
    """Each comparison's two Bayes factors against the scale of the prior."""
    comparisons = list(factors.groupby(["response_type", "comparison"], sort=False))
    figure, grid = cells(len(comparisons), sharex=True, sharey=True)
    for axes, ((kind, comparison), table) in zip(grid, comparisons, strict=True):
        axes.axhline(0, color=GREY, linewidth=0.7)
        for i, (model, rows) in enumerate(table.groupby("model", sort=False)):
            axes.plot(rows["prior_scale"], rows["log10_bf"], label=model, **series(i))
        axes.set(title=panel_title(f"{RESPONSE_TITLE[kind]}: {comparison}", len(grid)))
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_formatter(FuncFormatter(_power_of_ten))
    low, high = grid[0].get_ylim()
    grid[0].set_ylim(min(low, -1.1), max(high, 1.1))
    figure.supxlabel("Scale of the prior on fixed effects, r")
    figure.supylabel("Bayes factor against value only")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


@styled
def individual_gradients(by_kind: dict[str, Gradients], boundaries: pd.DataFrame | None) -> Figure:
    """A row of cells for each participant, by boundary: hundreds of lines would blur."""
    groups = [(kind, data.of(name)) for kind, data in by_kind.items() for name in data.conditions]
    figure, grid = cells(len(groups))
    for axes, (kind, data) in zip(grid, groups, strict=True):
        boundary = np.full(len(data.means), np.nan)
        if boundaries is not None:
            own = boundaries[boundaries["response_type"] == kind].set_index("participant")
            boundary = own["boundary"].reindex(data.participants).to_numpy()
        order, rows = np.argsort(boundary, kind="stable"), np.arange(len(boundary) + 1) + 0.5
        mesh = axes.pcolormesh(_edges(data.values), rows, data.means[order], vmin=0, vmax=1)
        mesh.set_rasterized(True)
        if np.isnan(data.means).any():
            axes.patch.set(hatch="xxxxx", edgecolor=COLOURS[2])
        axes.plot(np.repeat(boundary[order], 2), np.repeat(rows, 2)[1:-1], color=COLOURS[0])
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axes.set(title=panel_title(_group(kind, data.conditions[0], len(by_kind)), len(grid)))
    figure.supxlabel(VALUE_AXIS)
    figure.supylabel("Participant, by boundary")
    figure.colorbar(mesh, ax=grid, label="Probability of A", aspect=30)
    return figure


@styled
def model_curves(curves: pd.DataFrame, means: pd.DataFrame) -> Figure:
    """The mean of the individually fitted curves over each condition's data."""
    keys, models = ["response_type", "condition"], list(curves["model"].unique())
    groups = list(curves.groupby(keys, sort=False))
    figure, grid = cells(len(groups), sharex=True, sharey=True)
    legend = {}
    for axes, ((kind, condition), table) in zip(grid, groups, strict=True):
        data = means.groupby(keys).get_group((kind, condition))
        legend["data ± SE"] = axes.errorbar(
            data["x1"], data["mean"], data["se"], fmt="o", color=INK, mfc="white", zorder=3
        )
        for model, rows in table.groupby("model", sort=False):
            look: dict[str, Any] = series(models.index(model)) | {"marker": ""}
            (legend[model],) = axes.plot(rows["x1"], rows["predicted"], **look)
        title = _group(kind, condition, curves["response_type"].nunique())
        axes.set(title=panel_title(title, len(grid)), ylim=(-0.03, 1.03))
    figure.supxlabel(VALUE_AXIS)
    figure.supylabel("Probability of A")
    figure.legend(legend.values(), legend, loc="outside upper right", ncols=min(len(legend), 4))
    return figure


def _group(kind: str, condition: str, n_kinds: int) -> str:
    return condition if n_kinds == 1 or kind in condition else f"{condition} ({kind})"


def _edges(values: np.ndarray) -> np.ndarray:
    halves = np.diff(values) / 2 if len(values) > 1 else np.array([0.025])
    return np.r_[
        values[0] - halves[0], values[:-1] + halves[: len(values) - 1], values[-1] + halves[-1]
    ]


def _power_of_ten(exponent: float, _: Any) -> str:
    return f"10{str(round(exponent)).translate(SUPERSCRIPT)}"
