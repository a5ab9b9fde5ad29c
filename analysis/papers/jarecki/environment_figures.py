"""Figs. 2 and 3, drawn from the tables of `environments.py`."""

from itertools import combinations, product
from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from categorylab.analysis.report.style import COLOURS, FAINT, INK, legend, panels, styled

_CUBE = np.array([[1, 0], [0, 1], [0.45, 0.35]])  # where each feature's axis points on the page
_FILLS = {"A": INK, "B": "white"}


@styled
def classifier_cubes(table: pd.DataFrame) -> Figure:
    """A cube of the stimuli for each classifier, with the class that it gives each."""
    figure, grid = panels(2, 4, height=2.1)
    corners = np.array(list(product((0, 1), repeat=3)))
    edges = [np.array(pair) for pair in combinations(corners, 2) if sum(pair[0] != pair[1]) == 1]
    for axes in grid.ravel():
        axes.set(xlim=(-0.3, 1.8), ylim=(-0.35, 1.6), aspect=1)
        axes.set_axis_off()
    classifiers = table.groupby("classifier", sort=False)
    for axes, letter, (name, own) in zip(grid.ravel(), ascii_lowercase, classifiers, strict=False):
        for edge in edges:
            axes.plot(*(edge @ _CUBE).T, color=FAINT, linewidth=0.8)
        at = own[["x1", "x2", "x3"]].to_numpy() @ _CUBE
        for choice, fill in _FILLS.items():
            axes.plot(
                *at[own["choice"] == choice].T,
                "o",
                ms=8,
                mec=INK,
                mfc=fill,
                label=f"class {choice}",
            )
        axes.plot(*at[~own["correct"]].T, "s", ms=13, mec=COLOURS[6], mfc="none", label="wrong")
        for stimulus, place in zip(own["stimulus"], at, strict=True):
            axes.annotate(
                stimulus, place, (0, -16), textcoords="offset points", ha="center", size=7
            )
        axes.set_title(f"{letter}  {name}\n{own['accuracy'].iloc[0]:.0%} of trials right")
    legend(figure)
    figure.suptitle("The deterministic environment, and what simple classifiers make of it")
    return figure


@styled
def parameter_bars(table: pd.DataFrame) -> Figure:
    """For each environment, the probabilities that describe it without and with independence."""
    figure, grid = panels(2, 3, height=2.3, sharey=True, width_ratios=[1.7, 8, 3.4])
    titles = {
        "base rate": "Base rate",
        "configural": "Flexible dependencies: 15 free in all",
        "marginal": "Independence: 7",
    }
    for row, (name, own) in zip(grid, table.groupby("environment", sort=False), strict=True):
        for axes, (kind, title) in zip(row, titles.items(), strict=True):
            for shift, (category, fill) in zip((-0.22, 0.22), _FILLS.items(), strict=True):
                rows = own[(own["kind"] == kind) & (own["category"] == category)]
                x = np.arange(len(rows))
                bars = axes.bar(
                    x + shift, rows["value"], 0.44, color=fill, ec=INK, label=f"class {category}"
                )
                axes.bar_label(bars, [f"{v:.2f}"[1:] if v else "0" for v in rows["value"]], size=7)
            axes.set_xticks(x, rows["stimulus"])
            axes.set(title=title, ylim=(0, 0.8))
        row[0].set_ylabel(f"{name.capitalize()}\nProbability")
    for axes, label in zip(grid[-1, 1:], ("Stimulus", "Feature"), strict=True):
        axes.set_xlabel(f"{label}, given the class")
    legend(figure)
    figure.suptitle("Assuming class-conditional independence leaves fewer probabilities to learn")
    return figure
