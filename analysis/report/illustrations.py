"""Which figures a report shows, with their captions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from categorylab.analysis.papers.hendrickson import figures as lines
from categorylab.analysis.papers.jarecki import figures as plankton
from categorylab.analysis.stats.gradients import gradients, responses
from categorylab.analysis.stats.result import Contrast

MOST_PANELS = 12


@dataclass(frozen=True)
class Illustration:
    name: str
    title: str
    note: str
    figure: Figure


def line_illustrations(
    result: Contrast, tables: Mapping[str, pd.DataFrame]
) -> Iterator[Illustration]:
    assert result.critical_range
    yield Illustration(
        "gradients",
        "Generalization gradients by condition",
        "Means over participants; error bars are ±1 SE. The critical range is shaded.",
        lines.gradients(tables["gradients"], result.critical_range),
    )
    if "prior_sensitivity" in tables:
        table = tables["prior_sensitivity"]
        panel = table.groupby(["response_type", "comparison"], sort=False).ngroup()
        yield Illustration(
            "prior_sensitivity",
            "Bayes factors by the scale of the prior",
            "Above the line at 1, the data favour the model over value only."
            + (f" The first {MOST_PANELS} comparisons." if panel.max() >= MOST_PANELS else ""),
            lines.prior_sensitivity(table[panel < MOST_PANELS]),
        )
    by_kind = {k: gradients(result.trials, v) for k, v in responses(result.trials).items()}
    yield Illustration(
        "individual_gradients",
        "Individual gradients",
        "Each row is one participant, and the line joins their category boundaries. A hatched "
        "cell has no response.",
        lines.individual_gradients(by_kind, tables.get("boundaries")),
    )
    if "model_curves" in tables:
        yield Illustration(
            "model_curves",
            "Fitted models over the data",
            "Each curve is the mean of the predictions for the individual participants.",
            lines.model_curves(tables["model_curves"], tables["gradients"]),
        )
    if "model_comparison" in tables:
        yield Illustration(
            "model_comparison",
            "The best model for each participant",
            "A participant for whom models tie is shared between them.",
            lines.model_comparison(tables["model_comparison"]),
        )


def plankton_illustrations(result: Contrast) -> Iterator[Illustration]:
    several = result.trials["condition"].nunique() > 1
    for number, (condition, tables) in enumerate(result.by_condition().items(), start=1):
        # Files are numbered because a condition's name may be anything.
        suffix, where = (f"_{number}", f": {condition}") if several else ("", "")
        if "errors_by_stimulus" in tables and "learning_curves" in tables:
            yield Illustration(
                f"errors_and_learning{suffix}",
                f"Errors and learning curves by stimulus{where}",
                "Means over participants. Left: all trials, ±1 SE. Right: the first 100 trials in "
                f"bins of 10, for up to {plankton.MOST_CURVES} stimuli.",
                plankton.errors_and_learning(
                    tables["errors_by_stimulus"], tables["learning_curves"]
                ),
            )
        if "early_late" in tables:
            yield Illustration(
                f"early_late{suffix}",
                f"Early and late fit of assuming independence{where}",
                "One step for each participant, sorted within each panel.",
                plankton.early_and_late(tables["early_late"]),
            )
        if "model_fits" in tables:
            yield Illustration(
                f"fitted_priors{suffix}",
                f"Best-fitting parameters of the DISC-LM{where}",
                "π = 0 is no belief in class-conditional independence, and π = 1 is a fixed one.",
                plankton.fitted_priors(tables["model_fits"]),
            )
            yield Illustration(
                f"belief{suffix}",
                f"Belief in class-conditional independence over trials{where}",
                "Over participants, each at their best π and δ, before each trial's feedback.",
                plankton.belief(tables["belief"]),
            )
