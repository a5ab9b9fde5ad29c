"""The papers' model figures, drawn from the tables of `theory.py`."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from categorylab.analysis.papers.jarecki.environment_figures import classifier_cubes, parameter_bars
from categorylab.analysis.papers.theory import A_EXAMPLES, B_EXAMPLES, ONE_FEATURE
from categorylab.analysis.report.style import (
    FAINT,
    GREY,
    INK,
    PAGE_WIDTH,
    legend,
    panels,
    series,
    styled,
)

STRENGTH, MEMBER, CHOICE = "Summed similarity", "P(in the category)", "P(A rather than B)"
# Each figure's heading, and each panel's title and vertical axis.
GRADIENTS = {
    "hendrickson_fig1": (
        "GCM, two categories",
        [("Response strength", STRENGTH), ("Categorization", CHOICE)],
    ),
    "hendrickson_fig2": (
        "GCM, one category",
        [("Response strength", STRENGTH), ("Generalization", MEMBER)],
    ),
    "hendrickson_fig3": (
        "Bayesian model with strong sampling, one category",
        [("4 examples", MEMBER), ("12 examples", MEMBER), ("All intervals", MEMBER)],
    ),
    "hendrickson_fig4": (
        "Bayesian model with strong sampling, two categories",
        [("Each category alone", MEMBER), ("Categorization with base rates", CHOICE)],
    ),
    "hendrickson_fig8": (
        "Bayesian model with weak sampling",
        [("Generalization", MEMBER), ("No base rates", CHOICE), ("With base rates", CHOICE)],
    ),
    "hendrickson_fig9": (
        "Three possible patterns of results in Experiment 3",
        [("Weak sampling", CHOICE), ("Weak, with base rates", CHOICE), ("Strong sampling", CHOICE)],
    ),
    "hendrickson_fig11": (
        "GCM with a threshold that grows with the examples",
        [("Generalization", MEMBER)],
    ),
}
CURVES: dict[tuple[str, int], dict[str, Any]] = {
    ("A", 4): series(0) | {"linewidth": 2.4},
    ("A", 12): series(1),
    ("B", 4): series(2),
}


def theory_figures(tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, Figure]]:
    """The figures of `theory_tables`, by name."""
    own = {
        "jarecki_fig2": classifier_cubes,
        "jarecki_fig3": parameter_bars,
        "jarecki_fig4": learning_by_belief,
        "jarecki_figA1": learning_by_conservatism,
    }
    for name, table in tables.items():
        yield name, own[name](table) if name in own else gradients(table, *GRADIENTS[name])


@styled
def gradients(table: pd.DataFrame, heading: str, titles: list[tuple[str, str]]) -> Figure:
    width = PAGE_WIDTH if len(titles) > 1 else 0.6 * PAGE_WIDTH
    figure, (row,) = panels(1, len(titles), height=3, width=width)
    for axes, (title, measure), (letter, own) in zip(
        row, titles, table.groupby("panel"), strict=True
    ):
        is_hypothesis = own["curve"].str.startswith("hypothesis")
        top = own["value"].max() if measure == STRENGTH else 1
        shown = {("B", 4)} if measure == CHOICE else set()
        for (curve, n), line in own[~is_hypothesis].groupby(["curve", "n_examples"]):
            axes.plot(line["x1"], line["value"], **CURVES[curve, n] | {"marker": ""})
            shown.add((curve, n))
        _examples(axes, shown, top)
        _hypotheses(axes, own[is_hypothesis])
        axes.set(xlabel="Stimulus value", ylabel=measure, xlim=(0, 1))
        axes.set_ylim(-0.17 * top, 1.5 if is_hypothesis.any() else 1.05 * top)
        axes.set_title(f"{letter}  {title}" if len(row) > 1 else title)
        axes.set_yticks([tick for tick in axes.get_yticks() if 0 <= tick <= 1.02 * top])
    used = set(zip(table["curve"], table["n_examples"], strict=True))
    used |= {("B", 4)} if any(measure == CHOICE for _, measure in titles) else set()
    for (curve, n), look in CURVES.items():
        if (curve, n) in used:
            row[0].plot([], [], label=f"{n} examples of {curve}", **look)
    figure.legend(loc="outside lower center", ncols=3)
    figure.suptitle(heading)
    return figure


def _examples(axes: Axes, shown: set[tuple[str, int]], top: float) -> None:
    """Marks under the curves."""
    for curve, n in sorted(shown):
        values = A_EXAMPLES[n] if curve == "A" else B_EXAMPLES
        look: dict[str, Any] = CURVES[curve, n] | {
            "linestyle": "",
            "markersize": 2 if n == 12 else 3,
        }
        axes.plot(values, [top * (-0.12 if n == 12 else -0.06)] * n, **look)


def _hypotheses(axes: Axes, ends: pd.DataFrame) -> None:
    """Bars above the gradient, as thick as the belief in them."""
    for i, (_, own) in enumerate(ends.groupby("curve")):
        height, weight = 1.42 - 0.1 * i, own["value"].iloc[0]
        axes.hlines(height, *own["x1"], color=INK, linewidth=0.3 + 7 * weight)
        axes.text(0.64, height, f"belief {weight:.2f}", va="center", fontsize=7, color=GREY)


@styled
def learning_by_belief(table: pd.DataFrame) -> Figure:
    """For each environment: accuracy on each stimulus, and the belief in independence."""
    figure, grid = panels(4, 3, height=1.85, sharex=True, sharey=True)
    shown = ("111", "000", "all", "001", "010", "100")
    for cells, (environment, own) in zip(
        grid.reshape(2, 6), table.groupby("environment", sort=False), strict=True
    ):
        for axes, stimulus in zip(cells, shown, strict=True):
            _learning(axes, own[own["stimulus"] == stimulus], "pi", "π")
            axes.set_title(
                f"{environment.capitalize()}: {'belief' if stimulus == 'all' else stimulus}"
            )
        for axes in cells[::3]:
            axes.set_ylabel("Accuracy")
        cells[2].set_ylabel("Belief in independence")
    return _finished(figure, "DISC-LM by prior belief in independence, δ = 1: simulated learners")


@styled
def learning_by_conservatism(table: pd.DataFrame) -> Figure:
    """A row for each environment and prior belief."""
    settings = table.groupby(["environment", "pi"], sort=False)
    figure, grid = panels(len(settings), 3, height=1.45, sharex=True, sharey=True)
    for row, ((environment, pi), own) in zip(grid, settings, strict=True):
        for axes, stimulus in zip(row, ("111", "000", ONE_FEATURE), strict=True):
            _learning(axes, own[own["stimulus"] == stimulus], "delta", "δ")
            axes.set_title(stimulus)
        row[0].set_ylabel(f"{environment.capitalize()}\nπ = {pi:g}")
    figure.supylabel("Accuracy")
    return _finished(figure, "DISC-LM by conservatism: simulated learners")


def _learning(axes: Axes, table: pd.DataFrame, parameter: str, symbol: str) -> None:
    axes.axhline(0.5, color=FAINT, linewidth=0.7)
    for i, (value, line) in enumerate(table.groupby(parameter)):
        label = f"{symbol} = {value:g}"
        axes.plot(line["last_trial"], line["value"], label=label, markersize=3, **series(i))
    axes.set_ylim(-0.05, 1.05)


def _finished(figure: Figure, heading: str) -> Figure:
    for axes in figure.axes[-3:]:
        axes.set_xlabel("Trial (bins of five)")
    legend(figure)
    figure.suptitle(heading)
    return figure
