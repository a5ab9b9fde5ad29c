"""Test responses along one feature, as Hendrickson et al. (2019) analysed them."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.report import gradient_figures as figures
from categorylab.analysis.report.effects import (
    TELLING_ODDS,
    brief,
    effect_size,
    f_statistic,
    rows_of,
    t_statistic,
    verdict,
)
from categorylab.analysis.report.numbers import (
    bayes_factor,
    bounded,
    corrected_df,
    interval,
    listed,
    number,
    percent,
    probability,
    short,
)
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.tables import Cell, Layout, shown, welch_columns
from categorylab.analysis.stats.bayes_factors import MODELS
from categorylab.analysis.stats.gradient_contrasts import ALL_CONDITIONS
from categorylab.analysis.stats.gradients import gradients, responses
from categorylab.analysis.stats.result import Contrast

RESPONSES = {"choice": "forced choices", "rating": "probability ratings"}
MODEL_NAMES = ("value-only", "value + condition", "interaction")
MOST_PANELS = 12


def _model_a_column(table: pd.DataFrame) -> pd.DataFrame:
    """The rows come in runs of one for each model."""
    additive, interaction = (table[table["model"] == model] for model in MODELS)
    table = additive.assign(
        log10_interaction=interaction["log10_bf"].to_numpy(), error=interaction["error"].to_numpy()
    )
    evidence = table[["log10_bf", "log10_interaction"]].set_axis(list(MODELS), axis="columns")
    return table.assign(best=evidence.assign(**{"value only": 0}).idxmax(axis="columns"))


COMPARISON: dict[str, Cell] = {"Response": "response_type", "Comparison": "comparison"}
FACTORS: dict[str, Cell] = {
    "Value + condition": lambda r: bayes_factor(r.log10_bf),
    "Interaction": lambda r: bayes_factor(r.log10_interaction),
}
LAYOUTS: dict[str, Layout | None] = {
    "bayes_factors": Layout(
        "Bayes factors against the value-only model",
        COMPARISON
        | {"n": lambda r: short(r.n)}
        | FACTORS
        | {"Error": lambda r: f"±{percent(r.error, 3)}", "Best model": "best"},
        "Linear models of each participant's mean response at each critical value, with a random "
        "intercept per participant. The interaction model includes both main effects. Error is "
        "numerical, for the less exact of the two.",
        _model_a_column,
    ),
    "differences": Layout(
        "Posterior difference between conditions",
        COMPARISON
        | {
            "n": lambda r: short(r.n),
            "Mean": lambda r: number(r.mean, 3),
            "95% interval": lambda r: interval(r.low, r.high, 3),
            "P(> 0)": lambda r: probability(r.p_positive),
        },
        "In the probability of responding A over the critical range, under value + condition.",
    ),
    "prior_sensitivity": Layout(
        "Bayes factors by the scale of the prior",
        COMPARISON | {"Scale r": lambda r: f"{r.prior_scale:g}"} | FACTORS,
        "r is the scale for all fixed effects; for participants it stays 1.",
        _model_a_column,
    ),
    "anova": Layout(
        "Mixed ANOVA, with the Greenhouse–Geisser (GG) correction",
        COMPARISON
        | {
            "Effect": "effect",
            "n": lambda r: short(r.n),
            "F": lambda r: number(r.F),
            "df": lambda r: f"{r.df1}, {r.df2}",
            "ε": lambda r: number(r.epsilon),
            "df (GG)": lambda r: corrected_df(r.df1, r.df2, r.epsilon),
            "p (GG)": lambda r: probability(r.p_corrected),
            "Partial η²": lambda r: bounded(r.partial_eta_squared),
        },
        "Participants with a response at every critical value. GG is the Greenhouse–Geisser "
        "correction, which multiplies the df by ε.",
    ),
    "welch": Layout(
        "Welch's t test on the mean over the critical range",
        COMPARISON | welch_columns(3),
        "d is Cohen's d on the pooled SD. No p is corrected for the number of comparisons.",
    ),
    "boundary_summary": Layout(
        "Category boundary",
        {
            "Response": "response_type",
            "Condition": "condition",
            "n": lambda r: short(r.n),
            "Median": lambda r: number(r.median, 3),
            "M": lambda r: number(r.mean, 3),
            "SD": lambda r: number(r.sd, 3),
            "Not crossed": lambda r: short(r.n_not_crossed),
        },
        "The stimulus value at which a participant's response passes one half. Someone who never "
        "crosses it counts at the nearest end of the values tested.",
    ),
    "gradients": None,
    "boundaries": None,
    "intercept_only": None,
}


def section(result: Contrast) -> Section:
    title, tables = "Generalization gradients", result.tables
    if "gradients" not in tables:
        return Section(title)
    parts = list(_findings(result)), list(_paragraphs(result)), list(_figures(result))
    return Section(title, *parts, shown(tables, LAYOUTS), ["hendrickson", "rouder"])


def _findings(result: Contrast) -> Iterator[Markup]:
    tables = result.tables
    for kind, words in RESPONSES.items():
        sentences = []
        for comparison, both in _of(tables, "bayes_factors", kind).groupby(
            "comparison", sort=False
        ):
            # Conditions also differ if only the shape of their gradients does.
            best = max(both.itertuples(), key=lambda row: row.log10_bf)
            sentences += [
                Markup("{} {} {} ({} points on average; {} for the {} model)").format(
                    pair.first,
                    verdict(best, "differed from", "differ from"),
                    pair.second,
                    number(100 * pair.mean, 1),
                    brief(best),
                    best.model.replace("+", " + "),
                )
                for pair in _signed(tables, "differences", kind, comparison)
            ]
        if result.critical_range and 0 < len(sentences) <= 6:
            yield Markup("In {} of A at values from {:g} to {:g}, {}.").format(
                words, *result.critical_range, Markup("; ").join(sentences)
            )
        elif len(summary := _of(tables, "boundary_summary", kind)):
            yield _boundaries(words, summary)


def _figures(result: Contrast) -> Iterator[Illustration]:
    tables = result.tables
    assert result.critical_range
    yield Illustration(
        "gradients",
        "Generalization gradients by condition",
        "Means over participants; error bars are ±1 SE. The critical range is shaded.",
        partial(figures.gradients, tables["gradients"], result.critical_range),
    )
    if "prior_sensitivity" in tables:
        table = tables["prior_sensitivity"]
        panel = table.groupby(["response_type", "comparison"], sort=False).ngroup()
        yield Illustration(
            "prior_sensitivity",
            "Bayes factors by the scale of the prior",
            "Above the line at 1, the data favour the model over value only."
            + (f" The first {MOST_PANELS} comparisons." if panel.max() >= MOST_PANELS else ""),
            partial(figures.prior_sensitivity, table[panel < MOST_PANELS]),
        )
    by_kind = {k: gradients(result.trials, v) for k, v in responses(result.trials).items()}
    yield Illustration(
        "individual_gradients",
        "Individual gradients",
        "Each row is one participant, and the line joins their category boundaries. A hatched "
        "cell has no response.",
        partial(figures.individual_gradients, by_kind, tables.get("boundaries")),
    )


def _paragraphs(result: Contrast) -> Iterator[Markup]:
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
    for kind, words in RESPONSES.items():
        comparisons = _of(tables, "bayes_factors", kind).groupby("comparison", sort=False)
        for comparison, factors in comparisons:
            sentences = [_evidence(words, comparison, factors)]
            sentences += map(_anova, _effects(tables, kind, comparison))
            sentences += map(_difference, _signed(tables, "differences", kind, comparison))
            sentences += map(_welch, _signed(tables, "welch", kind, comparison))
            yield Markup(" ").join(sentences)
        for row in rows_of(tables, "intercept_only", response_type=kind):
            yield Markup(
                "For {}, the value-only model against one with only the intercepts had {}."
            ).format(words, brief(row))
    if "boundary_summary" in tables:
        kinds = tables["boundary_summary"].groupby("response_type")
        yield Markup(" ").join(_boundaries(RESPONSES[kind], summary) for kind, summary in kinds)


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
    return Markup("For the {}, a mixed ANOVA gave {}.").format(effect, f_statistic(row))


def _difference(row: Any) -> Markup:
    return Markup(
        "The posterior mean difference in responding A, {}, was {} percentage points, 95% "
        "credible interval {}."
    ).format(row.comparison, number(100 * row.mean, 1), interval(100 * row.low, 100 * row.high, 1))


def _welch(row: Any) -> Markup:
    first, second = (
        Markup("{} in {} (<i>SD</i> = {}, <i>n</i> = {})").format(
            bounded(m), name, bounded(sd), short(n)
        )
        for m, name, sd, n in (
            (row.mean_first, row.first, row.sd_first, row.n_first),
            (row.mean_second, row.second, row.sd_second, row.n_second),
        )
    )
    return Markup("The mean response was {} and {}, Welch’s {}, {}.").format(
        first, second, t_statistic(row), effect_size(row)
    )


def _boundaries(responses: str, summary: pd.DataFrame) -> Markup:
    medians = [f"{number(row.median, 3)} in {row.condition}" for row in summary.itertuples()]
    return Markup("The median category boundary in {} was {}.").format(responses, listed(medians))
