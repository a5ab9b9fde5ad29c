"""Jarecki et al.'s (2018) results as a section: its tables, text and figures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.trials import counted
from categorylab.analysis.papers.jarecki import figures
from categorylab.analysis.papers.jarecki.models import (
    ACCURACY,
    CRITICAL_ACCURACY,
    EARLY,
    LATE,
    SINGLE_FEATURE,
    STRETCH,
)
from categorylab.analysis.report.effects import effect_size, t_statistic
from categorylab.analysis.report.numbers import (
    bounded,
    interval,
    listed,
    number,
    p_relation,
    percent,
    probability,
    short,
)
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.tables import T_TEST, Layout, shown, welch_columns
from categorylab.analysis.stats.result import Contrast

STRONG_BELIEF = 0.99
MOST_LISTED = 8
MODEL_TESTS = {
    EARLY: f"In the first {STRETCH} scored trials, π = 1 fitted {{better}} better than π = 0 did",
    LATE: f"In the last {STRETCH}, π = 1 fitted {{better}} better than π = 0 did",
    ACCURACY: "The best-fitting model predicted {first} of choices, against {second} at π = 0",
    CRITICAL_ACCURACY: "Without stimulus 111, it predicted {first} against {second}",
    SINGLE_FEATURE: "The DISC-LM fitted {better} better than a single-feature GCM did, "
    "with a mean 1 − <i>MSE</i> of {first} against {second}",
}
LAYOUTS: dict[str, Layout | None] = {
    "trials_to_criterion": Layout(
        "Trials to criterion, among those who reached it",
        {
            "Group": "group",
            "Reached it": lambda r: f"{r.n_reached} of {r.n}",
            "Min": lambda r: short(r.min),
            "Median": lambda r: short(r.median),
            "M": lambda r: number(r.mean, 0),
            "SD": lambda r: number(r.sd, 0),
            "Max": lambda r: short(r.max),
        },
    ),
    "criterion_comparison": Layout(
        "Welch's t test on trials to criterion",
        {"Comparison": "comparison"} | welch_columns(0),
        "d is Cohen's d on the pooled SD.",
    ),
    "errors_by_stimulus": Layout(
        "Error rate by stimulus",
        {
            "Condition": "condition",
            "Stimulus": "stimulus",
            "More likely class": "most_likely",
            "n": lambda r: short(r.n),
            "Error rate": lambda r: bounded(r.error_rate),
            "SE": lambda r: bounded(r.se),
        },
        "An error is not choosing the more likely class. Means over participants, of all trials.",
    ),
    "first_choice": Layout(
        "First choice",
        {
            "Condition": "condition",
            "Chose A": lambda r: f"{r.n_a} of {r.n}",
            "p": lambda r: probability(r.p),
        },
        "Exact two-sided binomial test against one half.",
    ),
    "model_tests": Layout(
        "Paired comparisons of models",
        {
            "Condition": "condition",
            "Comparison": "comparison",
            "First": lambda r: percent(r.mean_first),
            "Second": lambda r: percent(r.mean_second),
            "First better": lambda r: f"{r.n_first_better} of {r.n}",
            "Points [95% CI]": lambda r: (
                f"{number(100 * r.difference, 1)} {interval(100 * r.low, 100 * r.high, 1)}"
            ),
            **T_TEST,
        },
        "Fit is 1 − MSE, from trial 2 up to the criterion's window. With π fixed, δ is the best "
        "for that π and participant. First and last trials need 20 scored trials.",
    ),
    "pi_distribution": Layout(
        "Participants by best-fitting prior belief in independence",
        {"Condition": "condition", "π": lambda r: f"{r.pi:.8g}", "n": lambda r: short(r.n)},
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
    for at, (condition, tables) in enumerate(_by_condition(result).items(), start=1):
        # Files are numbered because a condition's name may be anything.
        suffix, where = (f"_{at}", f": {condition}") if several else ("", "")
        if "errors_by_stimulus" in tables and "learning_curves" in tables:
            yield Illustration(
                f"errors_and_learning{suffix}",
                f"Errors and learning curves by stimulus{where}",
                "Means over participants. Left: all trials, ±1 SE from 100 bootstrap samples. "
                "Right: "
                f"the first 100 trials in bins of 10, for up to {figures.MOST_CURVES} stimuli.",
                partial(
                    figures.errors_and_learning,
                    tables["errors_by_stimulus"],
                    tables["learning_curves"],
                ),
            )
        if "early_late" in tables:
            yield Illustration(
                f"early_late{suffix}",
                f"Early and late fit of assuming independence{where}",
                "One step for each participant, sorted within each panel.",
                partial(figures.early_and_late, tables["early_late"]),
            )
        if "pi_distribution" in tables:
            yield Illustration(
                f"fitted_priors{suffix}",
                f"Best-fitting parameters of the DISC-LM{where}",
                "π = 0 is no belief in class-conditional independence, and π = 1 is a fixed one.",
                partial(
                    figures.fitted_priors, tables["model_fits"], tables["pi_distribution"]["pi"]
                ),
            )
            yield Illustration(
                f"belief{suffix}",
                f"Belief in class-conditional independence over trials{where}",
                "Over participants, each at their best π and δ, before each trial's feedback.",
                partial(figures.belief, tables["belief"]),
            )


def _paragraphs(result: Contrast) -> Iterator[Markup]:
    tables, nothing = result.tables, pd.DataFrame()
    groups = list(tables.get("trials_to_criterion", nothing).itertuples())
    sentences = [_criterion(row, named=len(groups) > 1) for row in groups]
    sentences += map(_slower, tables.get("criterion_comparison", nothing).itertuples())
    if sentences:
        yield Markup(" ").join(sentences)

    for condition, own in _by_condition(result).items():
        sentences = [_errors(own["errors_by_stimulus"])] if "errors_by_stimulus" in own else []
        sentences += map(_first_choice, own.get("first_choice", nothing).itertuples())
        if "pi_distribution" in own:
            sentences.append(_prior_beliefs(own["model_fits"]))
        sentences += map(_model_test, own.get("model_tests", nothing).itertuples())
        if sentences and result.trials["condition"].nunique() > 1:
            sentences.insert(0, Markup("<b>Condition {}.</b>").format(condition))
        if sentences:
            yield Markup(" ").join(sentences)


def _criterion(row: Any, named: bool) -> Markup:
    who = (
        f"{'In ' + row.group + ', of' if named else 'Of'} {counted(row.n, 'included participant')}"
    )
    if row.n_reached == 1:
        return Markup("{}, 1 reached the learning criterion, in {} trials.").format(
            who, short(row.min)
        )
    return Markup(
        "{}, {} reached the learning criterion, in {} to {} trials (<i>Mdn</i> = {}, "
        "<i>M</i> = {}, <i>SD</i> = {})."
    ).format(
        who,
        *map(short, (row.n_reached, row.min, row.max, row.median)),
        number(row.mean, 0),
        number(row.sd, 0),
    )


def _slower(row: Any) -> Markup:
    return Markup("The difference, {}, was {} trials, 95% CI {}, Welch’s {}, {}.").format(
        row.comparison,
        number(row.difference, 0),
        interval(row.low, row.high, 0),
        t_statistic(row),
        effect_size(row),
    )


def _errors(table: pd.DataFrame) -> Markup:
    rates = [
        f"{bounded(row.error_rate)} for {row.stimulus} (SD = {bounded(row.se * row.n**0.5)})"
        for row in table.sort_values("error_rate").itertuples()
    ]
    text = listed(rates) if len(rates) <= MOST_LISTED else f"from {rates[0]} to {rates[-1]}"
    return Markup("By stimulus, the mean error rate was {}.").format(text)


def _first_choice(row: Any) -> Markup:
    return Markup("On the first trial, {} of {} chose A, exact binomial <i>p</i> {}.").format(
        row.n_a, row.n, p_relation(row.p)
    )


def _prior_beliefs(fits: pd.DataFrame) -> Markup:
    return Markup(
        "We fitted the DISC-LM individually to {} by mean squared error "
        "(mean 1 − <i>MSE</i> = {}, <i>SD</i> = {}). The best-fitting prior belief in "
        "class-conditional independence was π ≥ {} for {} and π = 0 for {}."
    ).format(
        counted(len(fits), "participant"),
        percent(fits["fit"].mean()),
        percent(fits["fit"].std()),
        bounded(STRONG_BELIEF, 2),
        (fits["pi"] >= STRONG_BELIEF).sum(),
        (fits["pi"] == 0).sum(),
    )


def _model_test(row: Any) -> Markup:
    claim = Markup(MODEL_TESTS[row.comparison]).format(
        better=f"{row.n_first_better} of {row.n} participants",
        first=percent(row.mean_first),
        second=percent(row.mean_second),
    )
    return Markup("{} (mean difference = {} percentage points, 95% CI {}), {}.").format(
        claim,
        number(100 * row.difference, 1),
        interval(100 * row.low, 100 * row.high, 1),
        t_statistic(row),
    )
