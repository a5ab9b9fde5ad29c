"""Accuracy over blocks."""

from functools import partial

import pandas as pd

from categorylab.analysis.data.trials import categories, counted
from categorylab.analysis.report import effects
from categorylab.analysis.report.numbers import bounded, paragraph, say
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.stage_figures import by_block
from categorylab.analysis.report.tables import shown
from categorylab.analysis.stats.result import Contrast
from categorylab.analysis.stats.survival import outcomes

LAYOUTS = {"learning": None} | effects.layouts("learning", "Accuracy")
CARRIED = (
    " Someone who stopped by criterion counts with their last block’s accuracy in every later "
    "block. So the means, tables and tests here are over all blocks, and lie above the accuracy on "
    "the trials that people did."
)


def section(result: Contrast) -> Section:
    tables = result.tables
    if "learning" not in tables:
        return Section("Learning")
    learning = result.trials[result.trials["phase"] == "learn"]
    carried = CARRIED * bool(outcomes(learning)["reached"].any())
    likely = learning.get("most_likely", learning["category"])
    by_chance = (
        (likely != learning["category"]) & likely.notna() & learning["category"].notna()
    ).any()
    method = say(
        "Accuracy is the share of a participant’s responses that named the {key} category; trials "
        "without a response do not count. We analysed it by block with ANOVAs, and with Bayes "
        "factors for linear mixed models that had a random intercept per participant (Rouder et "
        "al., 2012; <i>r</i> = {r} for fixed effects). Each Bayes factor is for adding an effect "
        "to a model with the simpler ones." + carried,
        key="more likely" if by_chance else "right",
        r=result.options["Prior scale"],
    )
    findings, paragraphs = [], [method]
    for stage, curve in tables["learning"].groupby("stage", sort=False):
        labels = {"stage": stage, "measure": "accuracy"}
        found = effects.found(result, "learning", **labels)
        findings.append(paragraph([_course(stage, curve), *found]))
        sentences: list[str] = list(effects.in_words(result, "learning", **labels))
        if pd.notna(size := curve["block_trials"].iloc[0]):
            sentences.insert(1, f"A block is here {counted(int(size), 'trial')}.")
        paragraphs.append(paragraph(sentences))
    chance = 1 / max(len(categories(result.trials)), 2)
    figure = Illustration(
        "learning",
        "Accuracy by block",
        "Means over participants; the bands are ±1 SE, and the level line is chance." + carried,
        partial(by_block, tables["learning"], "Accuracy", chance),
    )
    return Section("Learning", findings, paragraphs, [figure], shown(tables, LAYOUTS), ["rouder"])


def _course(stage: str, curve: pd.DataFrame) -> str:
    sums = curve.assign(total=curve["mean"] * curve["n"]).groupby("block")[["total", "n"]].sum()
    # The last blocks may hold only a few people, who are no longer the same group.
    means = (sums["total"] / sums["n"])[sums["n"] >= sums["n"].max() / 2]
    size = curve["block_trials"].iloc[0]
    first, last = (
        f"{bounded(mean, 2)} {_when(block, size)}" for block, mean in means.iloc[[0, -1]].items()
    )
    return f"In {stage}, accuracy {f'went from {first} to' if len(means) > 1 else 'was'} {last}."


def _when(block: int, size: float) -> str:
    if pd.isna(size):
        return f"in block {block:g}"
    first = f"s {(block - 1) * size + 1:g}–" if size > 1 else " "
    return f"on trial{first}{block * size:g}"
