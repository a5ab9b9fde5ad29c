"""The results of a line study, as paragraphs in APA style."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.report.numbers import (
    bayes_factor,
    bounded,
    corrected_df,
    interval,
    listed,
    number,
    p_relation,
    percent,
    short,
)
from categorylab.analysis.stats.gradient_contrasts import ALL_CONDITIONS
from categorylab.analysis.stats.result import Contrast

RESPONSES = {"choice": "forced choices", "rating": "probability ratings"}
MODEL_NAMES = ("value-only", "value + condition", "interaction")
TELLING_ODDS = 3  # by convention, less is too weak to choose on


def line_paragraphs(result: Contrast) -> Iterator[Markup]:
    tables = result.tables
    if "bayes_factors" in tables and result.critical_range:
        factors = tables["bayes_factors"]
        yield Markup(
            "We analysed each participant’s mean response at each stimulus value from {:g} to "
            "{:g} with linear mixed models that had a random intercept per participant. Bayes "
            "factors are against the model with stimulus value only, with the priors of Rouder "
            "et al. (2012; <i>r</i> = {:g} for fixed effects and 1 for participants) and a "
            "numerical error of at most {}."
        ).format(
            *result.critical_range,
            factors["prior_scale"].iloc[0],
            percent(factors["error"].max() + 0.00005),  # rounded up
        )
    for kind, responses in RESPONSES.items():
        comparisons = _of(tables, "bayes_factors", kind).groupby("comparison", sort=False)
        for comparison, factors in comparisons:
            sentences = [_evidence(responses, comparison, factors)]
            sentences += map(_anova, _effects(tables, kind, comparison))
            sentences += map(_difference, _signed(tables, "differences", kind, comparison))
            sentences += map(_welch, _signed(tables, "welch", kind, comparison))
            yield Markup(" ").join(sentences)
    if "boundary_summary" in tables:
        kinds = tables["boundary_summary"].groupby("response_type")
        yield Markup(" ").join(_boundaries(RESPONSES[kind], summary) for kind, summary in kinds)


def t_statistic(row: Any) -> Markup:
    return Markup("<i>t</i>({}) = {}, <i>p</i> {}").format(
        short(row.df), number(row.t), p_relation(row.p)
    )


def effect_size(row: Any) -> Markup:
    return Markup("<i>d</i> = {}, 95% CI {}").format(number(row.d), interval(row.d_low, row.d_high))


def _of(tables: dict[str, pd.DataFrame], name: str, kind: str) -> pd.DataFrame:
    table = tables.get(name, pd.DataFrame(columns=["response_type", "comparison", "effect"]))
    return table[table["response_type"] == kind]


def _signed(tables: dict[str, pd.DataFrame], name: str, kind: str, comparison: str) -> list[Any]:
    rows = _of(tables, name, kind).itertuples()
    return [row for row in rows if f"{row.first} vs {row.second}" == comparison]


def _effects(tables: dict[str, pd.DataFrame], kind: str, comparison: str) -> list[Any]:
    """For a pair, Welch's test stands for the effect of condition."""
    wanted = ("condition", "interaction") if comparison == ALL_CONDITIONS else ("interaction",)
    rows = _of(tables, "anova", kind).itertuples()
    return [row for row in rows if row.comparison == comparison and row.effect in wanted]


def _evidence(responses: str, comparison: str, factors: pd.DataFrame) -> Markup:
    evidence = dict(zip(MODEL_NAMES, [0.0, *factors["log10_bf"]], strict=True))
    _, runner_up, best = sorted(evidence, key=evidence.__getitem__)
    close = evidence[best] - evidence[runner_up] < math.log10(TELLING_ODDS)
    return Markup(
        "For {} ({}; <i>n</i> = {}), <i>BF</i><sub>10</sub> = {} for value + condition and "
        "<i>BF</i><sub>10</sub> = {} for the interaction model. The {} model was the best{}."
    ).format(
        responses,
        comparison,
        short(factors["n"].iloc[0]),
        *map(bayes_factor, factors["log10_bf"]),
        best,
        f", but by less than {TELLING_ODDS} to 1 over the {runner_up} model" if close else "",
    )


def _anova(row: Any) -> Markup:
    effect = (
        "effect of condition"
        if row.effect == "condition"
        else f"condition × value interaction (Greenhouse–Geisser ε = {bounded(row.epsilon, 2)})"
    )
    return Markup(
        "For the {}, a mixed ANOVA gave <i>F</i>({}) = {}, <i>p</i> {}, partial η² = {}."
    ).format(
        effect,
        corrected_df(row.df1, row.df2, row.epsilon),
        number(row.F),
        p_relation(row.p_corrected),
        bounded(row.partial_eta_squared),
    )


def _difference(row: Any) -> Markup:
    return Markup(
        "The posterior mean difference in responding A, {}, was {} percentage points, 95% "
        "credible interval {}."
    ).format(row.comparison, number(100 * row.mean, 1), interval(100 * row.low, 100 * row.high, 1))


def _welch(row: Any) -> Markup:
    return Markup(
        "The mean response was {} in {} (<i>n</i> = {}) and {} in {} (<i>n</i> = {}), Welch’s "
        "{}, {}."
    ).format(
        *(bounded(row.mean_first), row.first, short(row.n_first)),
        *(bounded(row.mean_second), row.second, short(row.n_second)),
        t_statistic(row),
        effect_size(row),
    )


def _boundaries(responses: str, summary: pd.DataFrame) -> Markup:
    medians = [f"{number(row.median, 3)} in {row.condition}" for row in summary.itertuples()]
    return Markup("The median category boundary in {} was {}.").format(responses, listed(medians))
