"""Result tables as people read them, for the terminal and the page alike."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from categorylab.analysis.data.writing import write_csv
from categorylab.analysis.report.numbers import (
    bayes_factor,
    bounded,
    corrected_df,
    interval,
    number,
    percent,
    probability,
    short,
)
from categorylab.analysis.stats.bayes_factors import MODELS

Cell = Callable[[Any], str] | str  # of a row; or the name of a column of text


@dataclass(frozen=True)
class Layout:
    title: str
    columns: dict[str, Cell]
    note: str = ""
    reshape: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table


@dataclass(frozen=True)
class Shown:
    name: str
    title: str
    headers: list[str]
    is_text: list[bool]
    rows: list[list[str]]
    note: str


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
T_TEST: dict[str, Cell] = {
    "t": lambda r: number(r.t),
    "df": lambda r: short(r.df),
    "p": lambda r: probability(r.p),
}


def _welch(decimals: int) -> dict[str, Cell]:
    return {
        "n": lambda r: f"{r.n_first}, {r.n_second}",
        "Difference [95% CI]": lambda r: (
            f"{number(r.difference, decimals)} {interval(r.low, r.high, decimals)}"
        ),
        **T_TEST,
        "d [95% CI]": lambda r: f"{number(r.d)} {interval(r.d_low, r.d_high)}",
    }


LAYOUTS = {
    "flow": Layout("Participant flow", {"Stage": "stage", "n": lambda r: short(r.n)}),
    "demographics": Layout(
        "Demographics of the analysed participants", {"Measure": "measure", "Value": "value"}
    ),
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
        COMPARISON | _welch(3),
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
    "model_comparison": Layout(
        "Model comparison",
        {
            "Condition": "condition",
            "Model": "model",
            "n": lambda r: short(r.n),
            "Summed ΔBIC": lambda r: number(r.delta_bic, 1),
            "Mean BIC weight": lambda r: bounded(r.bic_weight, 2),
            "Best for": lambda r: short(r.n_best),
        },
        "Models fitted to each participant by maximum likelihood, over all test values. “Best "
        "for” counts the participants for whom the model has the lowest BIC; ties are shared.",
    ),
    "trials_to_criterion": Layout(
        "Trials to criterion",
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
        {"Comparison": "comparison"} | _welch(0),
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
        {"Condition": "condition", "π": lambda r: f"{r.pi:g}", "n": lambda r: short(r.n)},
        "A tie goes to the lower π.",
    ),
}
# Too long to print, so only written as CSV.
UNSHOWN = (
    "gradients",
    "boundaries",
    "model_curves",
    "model_fits",
    "learning_curves",
    "early_late",
    "belief",
)


def shown(tables: Mapping[str, pd.DataFrame]) -> Iterator[Shown]:
    for name, layout in LAYOUTS.items():
        if name not in tables:
            continue
        table, columns = layout.reshape(tables[name]), dict(layout.columns)
        if "Condition" in columns and table["condition"].nunique() == 1:
            del columns["Condition"]
        cells = columns.values()
        rows = [
            [str(getattr(row, cell)) if isinstance(cell, str) else cell(row) for cell in cells]
            for row in table.itertuples()
        ]
        is_text = [isinstance(cell, str) for cell in cells]
        yield Shown(name, layout.title, list(columns), is_text, rows, layout.note)


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> list[str]:
    """Write one CSV a table. Returns the files of other tables that an earlier run left there."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    others = [f"{name}.csv" for name in (*LAYOUTS, *UNSHOWN) if name not in tables]
    return [name for name in others if (folder / name).exists()]
