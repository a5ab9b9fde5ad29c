"""Figures of the fitted models beside the data, drawn from the tables of a contrast."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.report import style
from categorylab.analysis.report.gradient_figures import VALUE_AXIS
from categorylab.analysis.report.stage_figures import block_axis
from categorylab.analysis.report.style import GREY, INK, each_series, facets, legend, styled


@styled
def over_gradients(predicted: pd.DataFrame, observed: pd.DataFrame) -> Figure:
    curves = predicted.rename(columns={"predicted": "mean"})
    return _over_data(curves, observed, "response_type", "x1", "Probability of A")


@styled
def over_blocks(predicted: pd.DataFrame, observed: pd.DataFrame) -> Figure:
    return _over_data(predicted, observed, "stage", "block", "Accuracy")


def _over_data(
    predicted: pd.DataFrame, observed: pd.DataFrame, part: str, x: str, measure: str
) -> Figure:
    """A panel for each `part` and condition, with each model's mean over the data."""
    keys = [part, "condition"]
    figure, groups = facets(predicted, keys, sharey=True)
    for axes, own in groups:
        data = observed.groupby(keys).get_group(tuple(own[keys].iloc[0]))
        points = data[x], data["mean"], data["se"]
        axes.errorbar(*points, fmt="o", color=INK, mfc="white", zorder=3, label="data ± SE")
        marker = "" if own[x].nunique() > 1 else "_"
        for rows, look in each_series(own, "model", predicted["model"].unique(), marker=marker):
            axes.plot(rows[x], rows["mean"], **look)
        if x == "block":
            block_axis(axes, data)
        else:
            axes.set(xlabel=VALUE_AXIS, ylim=(-0.03, 1.03))
    figure.supylabel(measure)
    legend(figure)
    return figure


@styled
def against_items(table: pd.DataFrame) -> Figure:
    """A panel for each model: what it predicts for each test item, against what people did."""
    figure, models = facets(table, ["model"], sharex=True, sharey=True)
    for axes, own in models:
        axes.axline((0, 0), (1, 1), color=GREY, linewidth=0.7)
        for rows, look in each_series(own, "condition", in_order(table["condition"]), linestyle=""):
            axes.plot(rows["predicted"], rows["observed"], alpha=0.7, **look)
        error = math.sqrt(((own["predicted"] - own["observed"]) ** 2).mean())
        axes.set_xlabel(f"Predicted (RMSE {error:.3f})")
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), box_aspect=1)
    figure.axes[0].set_ylabel("Observed")
    legend(figure)
    return figure


@styled
def best_models(table: pd.DataFrame) -> Figure:
    """The share of each condition's participants that each model describes best."""
    best = table.pivot_table("n_best", "condition", "model", sort=False, fill_value=0)
    figure, ((axes,),) = style.panels(height=1.3 + 0.35 * len(best))
    shares, left = best.div(best.sum(axis=1), axis=0) * 100, np.zeros(len(best))
    fills = (style.COLOURS[0], "#333333", style.COLOURS[5], "white", style.FAINT)
    hatches = ("", "", "////", "....", "xxxx", "\\\\\\\\")
    for i, model in enumerate(shares):
        look = {"color": fills[i % len(fills)], "hatch": hatches[i % len(hatches)]}
        axes.barh(range(len(best)), shares[model], left=left, label=model, edgecolor=INK, **look)
        left += shares[model].to_numpy()
    axes.set_yticks(range(len(best)), map(style.shortened, best.index))
    axes.set(xlabel="Participants best described, by BIC (%)", ylabel="Condition", xlim=(0, 100))
    axes.invert_yaxis()
    legend(figure)
    return figure
