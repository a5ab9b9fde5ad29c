"""Jarecki et al.'s (2018) results as a section: its tables, text and figures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.trials import counted
from categorylab.analysis.papers.jarecki import figures, models
from categorylab.analysis.report.effects import D, T
from categorylab.analysis.report.numbers import bounded, listed, paragraph, say
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.tables import Layout, shown, usual, welch_columns
from categorylab.analysis.stats.result import Contrast

STRONG_BELIEF = 0.99
MOST_LISTED = 8
_BETTER = "{n_first_better} of {n} participants better than"
_SHARES = "{mean_first:percent} against {mean_second:percent}"
MODEL_TESTS = {
    models.EARLY: f"In the first {models.STRETCH} scored trials, π = 1 fitted {_BETTER} π = 0 did",
    models.LATE: f"In the last {models.STRETCH}, π = 1 fitted {_BETTER} π = 0 did",
    models.ACCURACY: "The best-fitting model predicted {mean_first:percent} of choices, against "
    "{mean_second:percent} at π = 0",
    models.CRITICAL_ACCURACY: f"Without stimulus 111, it predicted {_SHARES}",
    models.SINGLE_FEATURE: f"The DISC-LM fitted {_BETTER} a single-feature GCM did, with a mean "
    f"1 − <i>MSE</i> of {_SHARES}",
}
MODEL_DIFFERENCE = (
    " (mean difference = {difference:points} percentage points, 95% CI [{low:points}, "
    "{high:points}]), " + f"{T}."
)
SLOWER = (
    "The difference, {comparison}, was {difference:number.0} trials, 95% CI [{low:number.0}, "
    "{high:number.0}], Welch’s " + f"{T}, {D}."
)
FIRST_CHOICE = "On the first trial, {n_a} of {n} chose A, exact binomial <i>p</i> {p:p}."
LAYOUTS: dict[str, Layout | None] = {
    "trials_to_criterion": Layout(
        "Trials to criterion, among those who reached it",
        usual("Group", "Reached it")
        | {"Min": "{min:short}", "Median": "{median:short}"}
        | {"M": "{mean:number.0}", "SD": "{sd:number.0}", "Max": "{max:short}"},
    ),
    "criterion_comparison": Layout(
        "Welch's t test on trials to criterion",
        usual("Comparison") | welch_columns(0),
        "d is Cohen's d on the pooled SD.",
    ),
    "errors_by_stimulus": Layout(
        "Error rate by stimulus",
        usual("Condition", "Stimulus")
        | {"More likely class": "{most_likely}", **usual("n")}
        | {"Error rate": "{error_rate:bounded}", "SE": "{se:bounded}"},
        "An error is not choosing the more likely class. Means over participants, of all trials.",
    ),
    "first_choice": Layout(
        "First choice",
        usual("Condition") | {"Chose A": "{n_a:d} of {n:d}"} | usual("p"),
        "Exact two-sided binomial test against one half.",
    ),
    "model_tests": Layout(
        "Paired comparisons of models",
        {
            **usual("Condition", "Comparison"),
            "First": "{mean_first:percent}",
            "Second": "{mean_second:percent}",
            "First better": "{n_first_better:d} of {n:d}",
            "Points [95% CI]": "{difference:points} [{low:points}, {high:points}]",
            **usual("t", "df", "p"),
        },
        "Fit is 1 − MSE, from trial 2 up to the criterion's window. With π fixed, δ is the best "
        "for that π and participant. First and last trials need 20 scored trials.",
    ),
    "pi_distribution": Layout(
        "Participants by best-fitting prior belief in independence",
        usual("Condition") | {"π": "{pi:.8g}"} | usual("n"),
        "A tie goes to the lower π.",
    ),
} | dict.fromkeys(("learning_curves", "model_fits", "early_late", "belief"))
DEFINITION = (
    "The DISC-LM, the dependence/independence structure and category learning model (Jarecki et "
    "al., 2018), is a Bayesian learner. It starts with a belief π that the features are "
    "independent within each class, revises it with the feedback, and learns more slowly the "
    "higher its δ. The single-feature GCM is the generalized context model (Nosofsky, 1986), which "
    "compares a stimulus with remembered examples, with all attention on one feature."
)


def section(result: Contrast) -> Section:
    title, tables = "Class-conditional independence", result.tables
    if not {"errors_by_stimulus", "first_choice"} & set(tables):
        return Section(title)
    paragraphs: list[str] = [*[DEFINITION] * ("pi_distribution" in tables), *_paragraphs(result)]
    findings = []
    if "pi_distribution" in tables:
        pi = tables["model_fits"]["pi"]
        findings.append(
            f"By the DISC-LM, {(pi >= STRONG_BELIEF).sum():,} of {counted(len(pi), 'participant')} "
            "began with a strong belief that the features are independent within a category "
            f"(π ≥ {bounded(STRONG_BELIEF, 2)})."
        )
    parts = findings, paragraphs, list(_figures(result)), shown(tables, LAYOUTS)
    return Section(title, *parts, ["jarecki", "nosofsky"])


def _by_condition(result: Contrast) -> dict[str, dict[str, pd.DataFrame]]:
    """For each condition, its rows of our tables."""
    parts: dict[str, dict[str, pd.DataFrame]] = {}
    for name in LAYOUTS:
        if "condition" in (table := result.tables.get(name, pd.DataFrame())):
            for condition, rows in table.groupby("condition", sort=False):
                parts.setdefault(condition, {})[name] = rows
    return parts


def _figures(result: Contrast) -> Iterator[Illustration]:
    several = result.trials["condition"].nunique() > 1
    for at, (condition, own) in enumerate(_by_condition(result).items(), start=1):
        # Files are numbered because a condition's name may be anything.
        suffix, where = (f"_{at}", f": {condition}") if several else ("", "")
        if "errors_by_stimulus" in own and "learning_curves" in own:
            yield Illustration(
                f"errors_and_learning{suffix}",
                f"Errors and learning curves by stimulus{where}",
                "Means over participants. Left: all trials, ±1 SE from 100 bootstrap samples. "
                "Right: the first 100 trials in bins of 10, "
                f"for up to {figures.MOST_CURVES} stimuli.",
                partial(
                    figures.errors_and_learning, own["errors_by_stimulus"], own["learning_curves"]
                ),
            )
        if "early_late" in own:
            yield Illustration(
                f"early_late{suffix}",
                f"Early and late fit of assuming independence{where}",
                "One step for each participant, sorted within each panel.",
                partial(figures.early_and_late, own["early_late"]),
            )
        if "pi_distribution" in own:
            yield Illustration(
                f"fitted_priors{suffix}",
                f"Best-fitting parameters of the DISC-LM{where}",
                "π = 0 is no belief in class-conditional independence, and π = 1 is a fixed one.",
                partial(figures.fitted_priors, own["model_fits"], own["pi_distribution"]["pi"]),
            )
            yield Illustration(
                f"belief{suffix}",
                f"Belief in class-conditional independence over trials{where}",
                "Over participants, each at their best π and δ, before each trial's feedback.",
                partial(figures.belief, own["belief"]),
            )


def _paragraphs(result: Contrast) -> Iterator[Markup]:
    if groups := result.rows("trials_to_criterion"):
        slower = [say(SLOWER, row) for row in result.rows("criterion_comparison")]
        yield paragraph([_criterion(row, named=len(groups) > 1) for row in groups] + slower)
    several = result.trials["condition"].nunique() > 1
    for condition, own in _by_condition(result).items():
        sentences = [Markup("<b>Condition {}.</b>").format(condition)] * several
        if errors := result.rows("errors_by_stimulus", condition=condition):
            sentences.append(_errors(errors))
        sentences += [
            say(FIRST_CHOICE, r) for r in result.rows("first_choice", condition=condition)
        ]
        if "pi_distribution" in own:
            sentences.append(_prior_beliefs(own["model_fits"]))
        for row in result.rows("model_tests", condition=condition):
            sentences.append(say(MODEL_TESTS[row.comparison] + MODEL_DIFFERENCE, row))
        yield paragraph(sentences)


def _criterion(row: Any, named: bool) -> Markup:
    who = ("In {group}, of " if named else "Of ") + counted(row.n, "included participant")
    trials = "{min:short} trials."
    if row.n_reached > 1:
        trials = (
            "{min:short} to {max:short} trials (<i>Mdn</i> = {median:short}, "
            "<i>M</i> = {mean:number.0}, <i>SD</i> = {sd:number.0})."
        )
    return say(who + ", {n_reached:short} reached the learning criterion, in " + trials, row)


def _errors(rows: list[Any]) -> Markup:
    rates = [
        f"{bounded(row.error_rate)} for {row.stimulus} (SD = {bounded(row.se * row.n**0.5)})"
        for row in sorted(rows, key=lambda row: row.error_rate)
    ]
    text = listed(rates) if len(rates) <= MOST_LISTED else f"from {rates[0]} to {rates[-1]}"
    return Markup("By stimulus, the mean error rate was {}.").format(text)


def _prior_beliefs(fits: pd.DataFrame) -> Markup:
    return say(
        f"We fitted the DISC-LM individually to {counted(len(fits), 'participant')} by mean "
        "squared error (mean 1 − <i>MSE</i> = {mean:percent}, <i>SD</i> = {std:percent}). The "
        "best-fitting prior belief in class-conditional independence was "
        f"π ≥ {bounded(STRONG_BELIEF, 2)} for {(fits['pi'] >= STRONG_BELIEF).sum()} and π = 0 for "
        f"{(fits['pi'] == 0).sum()}.",
        **fits["fit"].describe(),
    )
