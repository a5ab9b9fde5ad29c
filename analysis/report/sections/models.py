"""The fitted models: what they are, who wins, and their predictions over the data."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from categorylab.analysis.fitting.scoring import in_criterion_window
from categorylab.analysis.report import model_figures
from categorylab.analysis.report.numbers import listed, probability, short
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.tables import Layout, shown, usual
from categorylab.analysis.stats.result import Contrast

# By the start of a model's name, the longest first: what it is, and the work to cite.
DEFINITIONS = {
    "gcm-single-feature": (
        "the generalized context model with all attention on one feature",
        "nosofsky",
    ),
    "gcm": (
        "the generalized context model (Nosofsky, 1986), which sums a stimulus’s similarity to "
        "each category’s remembered examples",
        "nosofsky",
    ),
    "prototype": ("a model that compares a stimulus with the mean of each category’s examples", ""),
    "alcove": (
        "ALCOVE (Kruschke, 1992), which learns from its errors which examples predict a category "
        "and which features to attend to",
        "kruschke",
    ),
    "rational": (
        "the rational model (Anderson, 1991), which sorts examples into clusters and predicts from "
        "the clusters that a stimulus fits",
        "anderson",
    ),
    "bayesian-base-rates": (
        "the Bayesian model of generalization, with each category weighted by its number of "
        "examples",
        "hendrickson",
    ),
    "bayesian": (
        "the Bayesian model of generalization (Hendrickson et al., 2019), which averages over the "
        "intervals that could hold a category’s examples",
        "hendrickson",
    ),
    "disc-lm": (
        "the dependence/independence structure and category learning model (DISC-LM; Jarecki et "
        "al., 2018), which starts from a belief that features are independent within a category",
        "jarecki",
    ),
    "bound-unidimensional": (
        "a fixed, noisy decision bound on one feature (Ashby & Gott, 1988)",
        "ashby",
    ),
    "bound-linear": ("a fixed, noisy linear decision bound (Ashby & Gott, 1988)", "ashby"),
    "bound-conjunctive": (
        "a fixed, noisy rule on two features at once (Ashby & Gott, 1988)",
        "ashby",
    ),
    "guessing": ("a constant probability for each category, whatever the stimulus", ""),
}
EQUAL_TERMS = ", and on equal terms: any lapse rate and response scaling were fitted too"
LAYOUTS: dict[str, Layout | None] = dict.fromkeys(
    ("model_fits", "likelihood_fits", "model_curves", "model_learning", "model_items")
)
LAYOUTS["model_comparison"] = Layout(
    "Model comparison",
    usual("Condition", "Model", "n")
    | {
        "Summed ΔBIC": "{delta_bic:number.1}",
        "Mean BIC weight": "{bic_weight:bounded.2}",
        "Best for": "{n_best:short}",
        "Frequency": "{frequency:bounded.2}",
        "PXP": "{protected_exceedance:probability}",
    },
    "“Best for” counts the participants for whom the model has the lowest BIC; ties are shared. "
    "Frequency is the model’s expected share of the population (Stephan et al., 2009). PXP is the "
    "protected exceedance probability (Rigoux et al., 2014): that no model is more common, "
    "allowing that all may be equally so.",
)
LAYOUTS["model_parameters"] = Layout(
    "Fitted parameters",
    usual("Model", "Parameter")
    | {"Median": "{median:significant}"}
    | {"Middle half": "{lower_quartile:significant} to {upper_quartile:significant}"},
    "Over the participants of all conditions.",
)


def section(result: Contrast) -> Section:
    tables = result.tables
    if "Models" not in result.options:
        return Section("The model over the data", figures=list(_figures(result)))
    models = result.options["Models"].split("; ")
    known = {
        model: next(
            (v for k, v in DEFINITIONS.items() if model.startswith(k)), ("the researcher’s own", "")
        )
        for model in models
    }
    fits = tables.get("likelihood_fits", tables["model_fits"])
    scored = fits.loc[fits["not_fitted"] == "", "n_trials"].median()
    paragraphs = [
        f"We fitted {'each model' if len(models) > 1 else 'one model'} to each participant’s "
        f"responses by maximum likelihood{EQUAL_TERMS * (len(models) > 1)}. "
        f"The median participant had {short(scored)} responses to fit. "
        + " ".join(f"The model “{model}” is {what}." for model, (what, _) in known.items())
    ]
    findings = [_winners(tables["model_comparison"])] if "model_comparison" in tables else []
    references = [work for _, work in known.values() if work]
    if findings:
        paragraphs.append(f"{findings[0]} {_commonest(tables['model_comparison'])}".strip())
        references += ["stephan", "rigoux"]
    figures = list(_figures(result))
    return Section("Models", findings, paragraphs, figures, shown(tables, LAYOUTS), references)


def _winners(table: pd.DataFrame) -> str:
    best = table.groupby("model")["n_best"].sum().sort_values(ascending=False, kind="stable")
    counts = [f"{model} for {short(n)}" for model, n in best.items() if n]
    return (
        f"Of {short(best.sum())} participants, the best model by BIC was {listed(counts)}, with "
        "any ties shared."
    )


def _commonest(table: pd.DataFrame) -> str:
    rivals = table[table.groupby("condition")["model"].transform("size") > 1]
    best = rivals.loc[rivals.groupby("condition", sort=False)["protected_exceedance"].idxmax()]
    each = [
        row.model
        + f" in {row.condition}" * (table["condition"].nunique() > 1)
        + f" ({probability(row.protected_exceedance)})"
        for row in best.itertuples()
    ]
    return (
        "Taking the model to vary between people, the one likeliest to be the most common, with "
        f"its protected exceedance probability, was {listed(each)}."
    ) * bool(each)


def _figures(result: Contrast) -> Iterator[Illustration]:
    tables = result.tables
    mean = "Each curve is the mean of the predictions for the individual participants."
    if "model_curves" in tables:
        draw = partial(model_figures.over_gradients, tables["model_curves"], tables["gradients"])
        yield Illustration("model_curves", "Fitted models over the data", mean, draw)
    if "model_learning" in tables:
        draw = partial(model_figures.over_blocks, tables["model_learning"], tables["learning"])
        title = "Fitted models over the learning curves"
        if in_criterion_window(result.trials).any():
            mean += " The trials that a criterion constrained are predicted, but not fitted."
        yield Illustration("model_learning", title, mean, draw)
    if "model_items" in tables:
        yield Illustration(
            "model_items",
            "Fitted models against the responses to the test items",
            "A point is the probability of a category for one item in one condition, as a mean "
            "over participants. A perfect model lies on the diagonal.",
            partial(model_figures.against_items, tables["model_items"]),
        )
    if "model_comparison" in tables:
        yield Illustration(
            "model_comparison",
            "The best model for each participant",
            "A participant for whom models tie is shared between them.",
            partial(model_figures.best_models, tables["model_comparison"]),
        )
