"""Figures of a plankton study, drawn from the tables of its contrast for one condition."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from categorylab.analysis.papers.jarecki.models import DELTA_GRID, STRETCH
from categorylab.analysis.report.style import COLOURS, FAINT, GREY, INK, panels, series, styled

MOST_CURVES = 8
MOST_BARS = 32
PI_AXIS = "Prior belief in independence, π"


@styled
def errors_and_learning(errors: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """Error rates over all trials, and learning curves, for the stimuli that most people saw."""
    figure, ((bars, lines),) = panels(1, 2, height=2.8, width_ratios=[2, 3])
    errors = errors.nlargest(MOST_BARS, "n").sort_values("stimulus")
    bars.bar(
        errors["stimulus"], errors["error_rate"], yerr=errors["se_bootstrap"], color=FAINT, ec=INK
    )
    bars.set(title="Errors", xlabel="Stimulus", ylabel="Error rate", ylim=(0, None))
    bars.tick_params(axis="x", rotation=90 if errors["stimulus"].str.len().sum() > 18 else 0)

    common = curves.groupby("stimulus")["n"].sum().nlargest(MOST_CURVES).index
    lines.axhline(0.5, color=GREY, linewidth=0.7)
    for i, (stimulus, rows) in enumerate(
        curves[curves["stimulus"].isin(common)].groupby("stimulus")
    ):
        middle = (rows["first_trial"] + rows["last_trial"]) / 2
        lines.plot(middle, rows["correct"], label=stimulus, **series(i))
    lines.set(title="Learning", xlabel="Trial", ylabel="Chose the more likely class")
    lines.set(xlim=(0, None), ylim=(-0.03, 1.03))
    lines.legend(title="Stimulus", loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


@styled
def early_and_late(stretches: pd.DataFrame) -> Figure:
    """How much better π = 1 fits than π = 0, for each participant."""
    figure, ((early, late),) = panels(1, 2, sharey=True)
    for axes, name, title in ((early, "early", "First"), (late, "late", "Last")):
        gain = 100 * np.sort(stretches[f"{name}_pi_1"] - stretches[f"{name}_pi_0"])[::-1]
        edges = np.arange(len(gain) + 1) + 0.5
        axes.stairs(gain.clip(min=0), edges, fill=True, color="#333333", label="π = 1 fits better")
        axes.stairs(gain.clip(max=0), edges, fill=True, color=COLOURS[0], label="π = 0 fits better")
        axes.axhline(0, color=INK, linewidth=0.7)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.set(title=f"{title} {STRETCH} scored trials", xlabel="Participant, by difference")
    early.set(ylabel="Fit of π = 1 minus π = 0\n(1 − MSE, percentage points)")
    early.use_sticky_edges = late.use_sticky_edges = False
    figure.legend(*early.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


@styled
def fitted_priors(fits: pd.DataFrame, pis: pd.Series) -> Figure:
    """How many participants each π, and each pair of π and δ, fits best."""
    figure, ((bars, joint),) = panels(1, 2, height=2.7, width_ratios=[2, 3], sharey=True)
    counts = pd.crosstab(fits["pi"], fits["delta"])
    counts = counts.reindex(index=pis, columns=DELTA_GRID, fill_value=0).to_numpy()
    rows = np.arange(len(pis))
    bars.bar_label(bars.barh(rows, counts.sum(axis=1), color=FAINT, ec=INK), padding=2)
    bars.set_yticks(rows, [f"{pi:.8g}" for pi in pis])
    bars.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    bars.margins(x=0.12)
    bars.set(title="Best-fitting π", xlabel="Participants", ylabel=PI_AXIS)

    columns = np.arange(len(DELTA_GRID))
    joint.pcolormesh(columns, rows, counts, vmin=0, edgecolor="#e4e4e4", linewidth=0.5)
    for row, column in zip(*counts.nonzero(), strict=True):
        n = counts[row, column]
        colour = "white" if n > 0.55 * counts.max() else INK
        joint.text(column, row, n, ha="center", va="center", color=colour, size=8)
    joint.set_xticks(columns, [f"{delta:g}" for delta in DELTA_GRID])
    joint.set(title="Participants by π and δ", xlabel="Conservatism, δ")
    return figure


@styled
def belief(table: pd.DataFrame) -> Figure:
    """The fitted models' belief in independence over the first trials."""
    figure, ((axes,),) = panels(height=2.4)
    quartiles = table["lower_quartile"], table["upper_quartile"]
    axes.fill_between(table["trial"], *quartiles, color="#e0e0e0", label="middle half")
    axes.plot(table["trial"], table["median"], color=INK, label="median")
    axes.plot(table["trial"], table["mean"], color=COLOURS[2], linestyle="--", label="mean")
    axes.set(xlabel="Trial", ylabel="Belief in independence", xlim=(0, None), ylim=(-0.03, 1.03))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
