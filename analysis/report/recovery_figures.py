"""Figures of a recovery study, from its tables."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from categorylab.analysis.report.style import (
    COLOURS,
    FAINT,
    INK,
    PAGE_WIDTH,
    log_axis,
    panels,
    styled,
)

COLUMNS = 3
POINTS: dict[bool, dict[str, Any]] = {
    False: {"marker": "o", "color": COLOURS[2], "linewidths": 0, "label": "estimate"},
    True: {"marker": "x", "color": COLOURS[0], "linewidths": 0.8, "label": "not identified"},
}


@styled
def parameter_recovery(estimates: pd.DataFrame, parameters: pd.DataFrame) -> Figure:
    """Fitted against true, with a panel for each model's parameter."""
    groups = list(estimates.groupby(["model", "parameter"], sort=False))
    columns = min(COLUMNS, len(groups))
    rows = math.ceil(len(groups) / columns)
    figure, axes = panels(rows, columns, height=2.6, width=min(PAGE_WIDTH, 1.2 + 2.4 * columns))
    figure.set_figheight(figure.get_figheight() + 0.5)
    overall = parameters.drop_duplicates(["model", "parameter"]).set_index(["model", "parameter"])
    for ax, ((model, name), own) in zip(axes.flat, groups, strict=False):
        _panel(ax, own)
        ax.set_title(f"{model}\n{name}\n{_headline(overall.loc[model, name])}", fontsize=8)
        ax.set(xlabel="True", ylabel="Fitted", box_aspect=1)
    for ax in axes.flat[len(groups) :]:
        ax.set_visible(False)
    handles = [axes[0, 0].scatter([], [], s=14, **look) for look in POINTS.values()]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, title="Simulated people")
    return figure


def _headline(row: pd.Series) -> str:
    if pd.notna(row["rank_correlation"]):
        return f"rank r = {row['rank_correlation']:.2f}"
    return f"bias {row['bias']:+.2g}" if pd.notna(row["bias"]) else f"{row['exact']:.0%} found"


def _panel(ax: Axes, own: pd.DataFrame) -> None:
    scale, points = own["scale"].iloc[0], own[["true", "fitted"]].to_numpy()
    if scale in ("grid", "category"):
        # Grid values lie at even steps, and are jittered so that each person shows.
        levels = np.unique(points)
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, points.shape)
        points, labels = np.searchsorted(levels, points) + jitter, [f"{v:g}" for v in levels]
        ax.set_xticks(range(len(levels)), labels, rotation=90 if len(levels) > 4 else 0)
        ax.set_yticks(range(len(levels)), labels)
    elif scale == "log" and (points > 0).all():
        for which in "xy":
            log_axis(ax, which, points.min(), points.max())
    ends = points.min(), points.max()
    ax.plot(ends, ends, color=FAINT, linewidth=1, zorder=0)
    for loose, look in POINTS.items():
        true, fitted = points[own["not_identified"] == loose].T
        ax.scatter(true, fitted, s=12, alpha=0.7, **look)


@styled
def confusion_matrices(confusion: pd.DataFrame) -> Figure:
    """By BIC and by AIC: which model fits the people of each model best."""
    models = list(confusion["generated_by"].unique())
    counts = confusion.groupby("generated_by")["n"].first()
    figure, axes = panels(1, 2, height=min(2.6 + 0.25 * len(models), 4.5), sharey=True)
    for ax, criterion in zip(axes[0], ("bic", "aic"), strict=True):
        shares = confusion[f"best_{criterion}"].to_numpy().reshape(len(models), -1)
        ax.imshow(shares, vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            text = "–" if np.isnan(share) else f"{share:.0%}"
            colour = "white" if share > 0.55 else INK
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
        ax.set_xticks(range(len(models)), models, rotation=30, ha="right", rotation_mode="anchor")
        ax.set_yticks(range(len(models)), [f"{model}\n(n = {counts[model]:,})" for model in models])
        ax.set(title=f"By {criterion.upper()}", xlabel="Best-fitting model")
        ax.spines[:].set_visible(True)
    axes[0, 0].set_ylabel("People simulated from")
    return figure
