"""Figures of a power analysis, from its tables."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from categorylab.analysis.report.style import FAINT, GREY, legend, panels, series, styled

TRUTHS = {"effect": "the conditions differ", "no effect": "the null is true"}
Z_95 = 1.96


@styled
def power_curves(power: pd.DataFrame, target: float) -> Figure:
    """A panel for each comparison and each model of its effect."""
    curves = list(power.groupby(["response_type", "comparison", "model"], sort=False))
    figure, axes = panels(-(-len(curves) // 2), 2, height=2.3, sharey=True)
    figure.set_figheight(figure.get_figheight() + 0.7)
    threshold = power["threshold"].iloc[0]
    outcomes = {
        "p_for": f"for a difference (BF ≥ {threshold:g})",
        "p_against": f"against (BF ≤ 1/{threshold:g})",
    }
    for ax, ((kind, comparison, model), curve) in zip(axes.flat, curves, strict=False):
        ax.axhline(target, color=FAINT, linewidth=1, label=f"target power, {target:.0%}")
        for index, (column, label) in enumerate(outcomes.items()):
            share, margin = curve[column], Z_95 * curve[f"{column}_se"]
            errors = np.minimum(margin, share), np.minimum(margin, 1 - share)
            ax.errorbar(curve["n"], share, errors, label=label, clip_on=False, **series(index))
        ax.set(ylim=(0, 1), xlim=(0, 1.04 * curve["n"].max()), xlabel="People recruited")
        lines = comparison.split(": ") if ": " in comparison else [comparison, f"{model}, {kind}s"]
        ax.set_title("\n".join(lines), wrap=True)
        ax.set_ylabel(f"Chance when\n{TRUTHS[curve['truth'].iloc[0]]}")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    for ax in axes.flat[len(curves) :]:
        ax.set_visible(False)
    legend(figure, "Evidence in simulated studies, with 95% Monte Carlo intervals")
    return figure


@styled
def completion_curves(sessions: pd.DataFrame) -> Figure:
    """The share of those who start who are through by each trial, having missed no criterion."""
    figure, axes = panels(height=3)
    ax = axes[0, 0]
    longest = max(sessions["n_trials"].max(), 1)
    for index, (condition, own) in enumerate(sessions.groupby("condition", sort=False)):
        trials = np.sort(own["n_trials"][~own["missed"] & (own["ended_by"] != "dropout")])
        share = np.arange(len(trials) + 1) / len(own)
        look = series(index) | {"marker": None}
        ax.step([0, *trials, longest], [*share, share[-1]], where="post", label=condition, **look)
    ax.axhline(1, color=GREY, linewidth=0.6, linestyle=":")
    ax.set(xlabel="Trials", ylabel="Share who are through", xlim=(0, longest), ylim=(0, 1.02))
    ax.set_title("Trials that simulated people need")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=4)
    return figure
