"""Test responses along one feature, as Hendrickson et al. (2019) analysed them."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.report import gradient_figures as figures
from categorylab.analysis.report.effects import (
    BF,
    TELLING_ODDS,
    D,
    T,
    brief,
    corrected_df,
    f_statistic,
    verdict,
)
from categorylab.analysis.report.numbers import filled, listed, paragraph, say
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.tables import Layout, shown, usual, welch_columns
from categorylab.analysis.stats.bayes_factors import MODELS
from categorylab.analysis.stats.result import ALL_CONDITIONS, Contrast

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


COMPARISON = usual("Response", "Comparison")
FACTORS = {"Value + condition": "{log10_bf:bf}", "Interaction": "{log10_interaction:bf}"}
LAYOUTS: dict[str, Layout | None] = {
    "bayes_factors": Layout(
        "Bayes factors against the value-only model",
        COMPARISON | usual("n") | FACTORS | {"Error": "±{error:percent.3}", "Best model": "{best}"},
        "Linear models of each participant's mean response at each critical value, with a random "
        "intercept per participant. The interaction model includes both main effects. Error is "
        "numerical, for the less exact of the two.",
        _model_a_column,
    ),
    "differences": Layout(
        "Posterior difference between conditions",
        usual(*COMPARISON, "n")
        | {"Mean": "{mean:number.3}", "95% interval": "[{low:number.3}, {high:number.3}]"}
        | {"P(> 0)": "{p_positive:probability}"},
        "In the probability of responding A over the critical range, under value + condition.",
    ),
    "prior_sensitivity": Layout(
        "Bayes factors by the scale of the prior",
        COMPARISON | {"Scale r": "{prior_scale:g}"} | FACTORS,
        "r is the scale for all fixed effects; for participants it stays 1.",
        _model_a_column,
    ),
    "anova": Layout(
        "Mixed ANOVA, with the Greenhouse–Geisser (GG) correction",
        usual(*COMPARISON, "Effect", "n", "F")
        | {"df": "{df1:d}, {df2:d}", "ε": "{epsilon:number}"}
        | {"df (GG)": corrected_df}
        | {"p (GG)": "{p_corrected:probability}", **usual("Partial η²")},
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
        usual("Response", "Condition", "n")
        | {"Median": "{median:number.3}", "M": "{mean:number.3}", "SD": "{sd:number.3}"}
        | {"Not crossed": "{n_not_crossed:short}"},
        "The stimulus value at which a participant's response passes one half. Someone who never "
        "crosses it counts at the nearest end of the values tested.",
    ),
} | dict.fromkeys(("gradients", "boundaries", "intercept_only"))
# The sentence on each pair of conditions, by its table.
PAIRS = {
    "differences": "The posterior mean difference in responding A, {comparison}, was {mean:points} "
    "percentage points, 95% credible interval [{low:points}, {high:points}].",
    "welch": "The mean response was {mean_first:bounded} in {first} (<i>SD</i> = "
    "{sd_first:bounded}, <i>n</i> = {n_first:short}) and {mean_second:bounded} in {second} "
    "(<i>SD</i> = {sd_second:bounded}, <i>n</i> = {n_second:short}), Welch’s " + f"{T}, {D}.",
}


def section(result: Contrast) -> Section:
    title, tables = "Generalization gradients", result.tables
    if "gradients" not in tables:
        return Section(title)
    parts = list(_findings(result)), list(_paragraphs(result)), list(_figures(result))
    return Section(title, *parts, shown(tables, LAYOUTS), ["hendrickson", "rouder"])


def _findings(result: Contrast) -> Iterator[str]:
    for kind, words in RESPONSES.items():
        sentences = []
        for pair in result.rows("differences", response_type=kind):
            both = result.rows("bayes_factors", response_type=kind, comparison=_unsigned(pair))
            # Conditions also differ if only the shape of their gradients does.
            best = max(both, key=lambda row: row.log10_bf)
            said = "{first} " + verdict(best) + " from {second} ({mean:points} points on average; "
            model = best.model.replace("+", " + ")
            sentences.append(
                say(f"{said}{BF} for the {model} model)", pair, log10_bf=best.log10_bf)
            )
        if 0 < len(sentences) <= 6:
            yield Markup("In {} of A at values from {}, {}.").format(
                words, result.options["Critical range"], Markup("; ").join(sentences)
            )
        else:
            yield from _boundaries(result, kind)


def _figures(result: Contrast) -> Iterator[Illustration]:
    tables = result.tables
    yield Illustration(
        "gradients",
        "Generalization gradients by condition",
        "Means over participants; error bars are ±1 SE."
        + " The critical range is shaded." * bool(result.critical_range),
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
    yield Illustration(
        "individual_gradients",
        "Individual gradients",
        "Each row is one participant, and the line joins their category boundaries. A hatched "
        "cell has no response.",
        partial(figures.individual_gradients, result.trials, tables.get("boundaries")),
    )


def _paragraphs(result: Contrast) -> Iterator[Markup]:
    if factors := result.rows("bayes_factors"):
        yield say(
            "We analysed each participant’s mean response at each stimulus value from {span} with "
            "linear mixed models that had a random intercept per participant. Bayes factors are "
            "against the model with stimulus value only, with the priors of Rouder et al. (2012; "
            "<i>r</i> = {prior_scale:g} for fixed effects and 1 for participants) and a numerical "
            "error of at most {error:percent}.",
            factors[0],
            span=result.options["Critical range"],
            error=max(row.error for row in factors) + 0.00005,  # rounded up
        )
    for kind, words in RESPONSES.items():
        for comparison in dict.fromkeys(r.comparison for r in factors if r.response_type == kind):
            labels = {"response_type": kind, "comparison": comparison}
            sentences = [_evidence(words, *result.rows("bayes_factors", **labels))]
            # For a pair, Welch's test stands for the effect of condition.
            for effect in ["condition"] * (comparison == ALL_CONDITIONS) + ["interaction"]:
                sentences += map(_anova, result.rows("anova", effect=effect, **labels))
            for table, sentence in PAIRS.items():
                rows = result.rows(table, response_type=kind)
                sentences += [say(sentence, row) for row in rows if _unsigned(row) == comparison]
            yield paragraph(sentences)
        for row in result.rows("intercept_only", response_type=kind):
            yield Markup(
                "For {}, the value-only model against one with only the intercepts had {}."
            ).format(words, brief(row))
    if "boundary_summary" in result.tables:
        yield paragraph(sentence for kind in RESPONSES for sentence in _boundaries(result, kind))


def _unsigned(pair: Any) -> str:
    return f"{pair.first} vs {pair.second}"


def _evidence(responses: str, additive: Any, interaction: Any) -> Markup:
    evidence = dict(zip(MODEL_NAMES, [0, additive.log10_bf, interaction.log10_bf], strict=True))
    _, runner_up, best = sorted(evidence, key=evidence.__getitem__)
    close = evidence[best] - evidence[runner_up] < math.log10(TELLING_ODDS)
    doubt = f", but by less than {TELLING_ODDS} to 1 over the {runner_up} model" * close
    opening = f"For {responses} " + "({comparison}; <i>n</i> = {n:short}), "
    return say(f"{opening}{BF} for value + condition and ", additive) + say(
        f"{BF} for the interaction model. The {best} model was the best{doubt}.", interaction
    )


def _anova(row: Any) -> Markup:
    effect = "effect of condition"
    if row.effect == "interaction":
        effect = "condition × value interaction (Greenhouse–Geisser ε = {epsilon:bounded.2})"
    return say("For the " + effect + ", a mixed ANOVA gave {test}.", row, test=f_statistic(row))


def _boundaries(result: Contrast, kind: str) -> Iterator[str]:
    if rows := result.rows("boundary_summary", response_type=kind):
        medians = listed([filled("{median:number.3} in {condition}", row) for row in rows])
        yield f"The median category boundary in {RESPONSES[kind]} was {medians}."
