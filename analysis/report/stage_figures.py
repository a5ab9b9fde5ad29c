"""Figures of any study's learning and test stages, drawn from the tables of its contrast."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.report.style import (
    COLOURS,
    GREY,
    INK,
    cells,
    legend,
    panel_title,
    panels,
    series,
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
    stages, conditions = list(table.groupby("stage", sort=False)), in_order(table["condition"])
    figure, grid = cells(len(stages), sharey=True)
    for axes, (stage, own) in zip(grid, stages, strict=True):
        for condition, rows in own.groupby("condition", sort=False):
            look, (x, y, se) = (
                series(conditions.index(condition)),
                rows[["block", "mean", "se"]].T.to_numpy(),
            )
            axes.fill_between(x, y - se, y + se, color=look["color"], alpha=0.15, linewidth=0)
            axes.plot(x, y, label=shortened(condition), **look)
        axes.set_title(panel_title(stage, len(grid)) if len(grid) > 1 else "")
        _block_axis(axes, own)
        if chance:
            axes.axhline(chance, color=GREY, linewidth=0.7, zorder=0)
    grid[0].set_ylabel(measure)
    if chance:
        grid[0].set_ylim(min(chance, table["mean"].min()) - 0.05, 1.02)
    if len(conditions) > 1:
        legend(figure)
    return figure


@styled
def reaching_criterion(curves: pd.DataFrame) -> Figure:
    """Kaplan–Meier curves. A cross marks where someone stopped without reaching it."""
    stages, conditions = list(curves.groupby("stage", sort=False)), in_order(curves["condition"])
    figure, grid = cells(len(stages), sharey=True)
    for axes, (stage, own) in zip(grid, stages, strict=True):
        for condition, rows in own.groupby("condition", sort=False):
            look = series(conditions.index(condition)) | {"marker": ""}
            x, y = np.r_[0, rows["trials"]], np.r_[0, rows["share_reached"]]
            axes.step(x, y, where="post", label=shortened(condition), **look)
            missed = rows[rows["n_stopped"] > rows["n_reached"]]
            axes.plot(missed["trials"], missed["share_reached"], "+", color=look["color"], ms=8)
        axes.set(title=panel_title(stage, len(grid)) if len(grid) > 1 else "", xlabel="Trials")
        axes.set_xlim(left=0)
    grid[0].set(ylabel="Reached the criterion", ylim=(-0.03, 1.03))
    if len(conditions) > 1:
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
        for at, condition in enumerate(conditions):
            rows = table[table["condition"] == condition]
            x = pd.Index(items).get_indexer(rows["item"]) + 0.6 * (
                (at + 0.5) / len(conditions) - 0.5
            )
            look: dict[str, Any] = series(at) | {"linestyle": "", "label": shortened(condition)}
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
    if len(conditions) > 1:
        legend(figure)
    return figure


@styled
def predicted_learning(predicted: pd.DataFrame, observed: pd.DataFrame) -> Figure:
    """A panel for each stage and condition, with each model's mean accuracy over the data."""
    keys, models = ["stage", "condition"], list(predicted["model"].unique())
    groups = list(predicted.groupby(keys, sort=False))
    figure, grid = cells(len(groups), sharey=True)
    for axes, (key, own) in zip(grid, groups, strict=True):
        data = observed.groupby(keys).get_group(key)
        axes.errorbar(
            data["block"],
            data["mean"],
            data["se"],
            fmt="o",
            color=INK,
            mfc="white",
            label="data ± SE",
        )
        for model, rows in own.groupby("model", sort=False):
            look = series(models.index(model)) | {"marker": "" if len(rows) > 1 else "_"}
            axes.plot(rows["block"], rows["mean"], label=model, **look)
        axes.set(title=_title(predicted, key, len(grid)))
        _block_axis(axes, data)
    figure.supylabel("Accuracy")
    legend(figure)
    return figure


@styled
def predicted_items(table: pd.DataFrame) -> Figure:
    """A panel for each model: what it predicts for each test item, against what people did."""
    models, conditions = list(table.groupby("model", sort=False)), in_order(table["condition"])
    figure, grid = cells(len(models), sharex=True, sharey=True)
    for axes, (model, own) in zip(grid, models, strict=True):
        axes.axline((0, 0), (1, 1), color=GREY, linewidth=0.7)
        for condition, rows in own.groupby("condition", sort=False):
            look = series(conditions.index(condition)) | {"linestyle": "", "alpha": 0.7}
            axes.plot(rows["predicted"], rows["observed"], label=shortened(condition), **look)
        error = math.sqrt(((own["predicted"] - own["observed"]) ** 2).mean())
        axes.text(0.02, 0.95, f"RMSE {error:.3f}", size=8, va="top")
        axes.set(title=panel_title(model, len(grid)), xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        axes.set(xlabel="Predicted", box_aspect=1)
    grid[0].set_ylabel("Observed")
    if len(conditions) > 1:
        legend(figure)
    return figure


@styled
def best_models(table: pd.DataFrame) -> Figure:
    """The share of each condition's participants that each model describes best."""
    best = table.pivot_table("n_best", "condition", "model", sort=False, fill_value=0)
    figure, ((axes,),) = panels(height=1.3 + 0.35 * len(best))
    shares, left = best.div(best.sum(axis=1), axis=0) * 100, np.zeros(len(best))
    fills = (COLOURS[0], "#333333", COLOURS[5], "white", "#c8c8c8")
    hatches = ("", "", "////", "....", "xxxx", "\\\\\\\\")
    for i, model in enumerate(shares):
        look = {"color": fills[i % len(fills)], "hatch": hatches[i % len(hatches)]}
        axes.barh(range(len(best)), shares[model], left=left, label=model, edgecolor=INK, **look)
        left += shares[model].to_numpy()
    axes.set_yticks(range(len(best)), [shortened(name) for name in best.index])
    axes.set(xlabel="Participants best described, by BIC (%)", ylabel="Condition", xlim=(0, 100))
    axes.invert_yaxis()
    legend(figure)
    return figure


def _block_axis(axes: Axes, rows: pd.DataFrame) -> None:
    size = rows["block_trials"].iloc[0]
    axes.set_xlabel(
        "Block" if pd.isna(size) else "Trial" if size == 1 else f"Block of {size:g} trials"
    )
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def _title(table: pd.DataFrame, key: tuple[str, str], n_cells: int) -> str:
    parts = zip(("stage", "condition"), key, strict=True)
    return panel_title(": ".join(v for column, v in parts if table[column].nunique() > 1), n_cells)
