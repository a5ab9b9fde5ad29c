"""Accuracy over blocks."""

from functools import partial

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.trials import categories
from categorylab.analysis.report import effects
from categorylab.analysis.report.numbers import percent
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.stage_figures import by_block
from categorylab.analysis.report.tables import shown
from categorylab.analysis.stats.result import Contrast

LAYOUTS = {"learning": None} | effects.layouts("learning", "Accuracy")


def section(result: Contrast) -> Section:
    tables = result.tables
    if "learning" not in tables:
        return Section("Learning")
    findings, paragraphs = (
        [],
        [
            Markup(
                "Accuracy is the share of a participant’s responses that named the more likely "
                "category; trials without a response do not count. We analysed it by block with "
                "ANOVAs, and with Bayes factors for linear mixed models that had a random "
                "intercept per participant (Rouder et al., 2012; <i>r</i> = {} for fixed effects). "
                "Each Bayes factor is for adding an effect to the model with block and the other "
                "effects of its order or below."
            ).format(result.options["Prior scale"])
        ],
    )
    for stage, curve in tables["learning"].groupby("stage", sort=False):
        labels = {"stage": stage, "measure": "accuracy"}
        findings.append(
            Markup(" ").join([*_course(stage, curve), *effects.found(tables, "learning", **labels)])
        )
        paragraphs.append(Markup(" ").join(effects.in_words(tables, "learning", **labels)))
    chance = 1 / max(len(categories(result.trials)), 2)
    figure = Illustration(
        "learning",
        "Accuracy by block",
        "Means over participants; the bands are ±1 SE, and the level line is chance."
        + " Someone who stopped by criterion stays at their last block’s accuracy."
        * ("criterion_survival" in tables),
        partial(by_block, tables["learning"], "Accuracy", chance),
    )
    return Section("Learning", findings, paragraphs, [figure], shown(tables, LAYOUTS), ["rouder"])


def _course(stage: str, curve: pd.DataFrame) -> list[str]:
    sums = curve.assign(total=curve["mean"] * curve["n"]).groupby("block")[["total", "n"]].sum()
    # The last blocks may hold only a few people, who are no longer the same group.
    sums = sums[sums["n"] >= sums["n"].max() / 2]
    first, last = (percent(mean, 0) for mean in (sums["total"] / sums["n"]).iloc[[0, -1]])
    if len(sums) == 1:
        return [f"In {stage}, accuracy was {first}."]
    return [
        f"In {stage}, accuracy went from {first} in block {sums.index[0]:g} to {last} in block "
        f"{sums.index[-1]:g}."
    ]
