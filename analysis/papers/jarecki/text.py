"""The results of a plankton study, as paragraphs in APA style."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.trials import counted
from categorylab.analysis.papers.hendrickson.text import effect_size, t_statistic
from categorylab.analysis.papers.jarecki.models import (
    ACCURACY,
    EARLY,
    LATE,
    SINGLE_FEATURE,
    STRETCH,
)
from categorylab.analysis.report.numbers import (
    bounded,
    interval,
    listed,
    number,
    p_relation,
    percent,
    short,
)
from categorylab.analysis.stats.result import Contrast

STRONG_BELIEF = 0.99
MOST_LISTED = 8
MODEL_TESTS = {
    EARLY: f"In the first {STRETCH} scored trials, π = 1 fitted {{better}} better than π = 0 did",
    LATE: f"In the last {STRETCH}, π = 1 fitted {{better}} better than π = 0 did",
    ACCURACY: "The best-fitting model predicted {first} of choices, against {second} at π = 0",
    SINGLE_FEATURE: "The DISC-LM fitted {better} better than a single-feature GCM did, "
    "with a mean 1 − <i>MSE</i> of {first} against {second}",
}


def plankton_paragraphs(result: Contrast) -> Iterator[Markup]:
    tables, nothing = result.tables, pd.DataFrame()
    groups = list(tables.get("trials_to_criterion", nothing).itertuples())
    sentences = [_criterion(row, named=len(groups) > 1) for row in groups]
    sentences += map(_slower, tables.get("criterion_comparison", nothing).itertuples())
    if sentences:
        yield Markup(" ").join(sentences)

    for condition, own in result.by_condition().items():
        sentences = [_errors(own["errors_by_stimulus"])] if "errors_by_stimulus" in own else []
        sentences += map(_first_choice, own.get("first_choice", nothing).itertuples())
        if "model_fits" in own:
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
        f"{bounded(row.error_rate)} for {row.stimulus}"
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
        "We fitted the DISC-LM (Jarecki et al., 2018) individually to {} by mean squared error "
        "(mean 1 − <i>MSE</i> = {}). The best-fitting prior belief in class-conditional "
        "independence was π ≥ {} for {} and π = 0 for {}."
    ).format(
        counted(len(fits), "participant"),
        percent(fits["fit"].mean()),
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
