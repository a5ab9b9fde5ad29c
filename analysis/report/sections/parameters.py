"""Whether the conditions differ in a model's parameters."""

from functools import partial
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.factors import Factors, differences
from categorylab.analysis.report.effects import ALPHA, TELLING_ODDS
from categorylab.analysis.report.group_figures import plot_group
from categorylab.analysis.report.numbers import (
    filled,
    listed,
    related,
    sampled_bayes_factor,
    say,
    significant,
)
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.tables import Layout, shown, usual
from categorylab.analysis.stats.result import Contrast

TITLE = "Parameters by condition"
MOST_NAMED = 3  # differences in one sentence of the findings
MEANINGS = {
    "pi": "the prior belief that features are independent within a category",
    "delta": "how slowly experience outweighs the prior",
    "specificity": "how steeply similarity falls with distance",
    "threshold": "the summed similarity at which a stimulus is as likely in the category as not",
    "theta": "the belief that examples were sampled from within the category",
    "noise": "the scatter of ratings",
    **{f"w{d}": f"the attention to feature {d}" for d in (1, 2, 3)},
}


def _value(value: float) -> str:
    if 0.99 < value < 1:  # .999 is not .99999
        return f"{1 - float(f'{1 - value:.1g}'):.15g}"
    return significant(value)


def _estimate(row: Any) -> str:
    if row.quantity == "location":
        return f"{_value(row.estimate)} [{_value(row.low)}, {_value(row.high)}]"
    return filled("{estimate:number} [{low:number}, {high:number}]", row)


LAYOUTS = {
    "group": Layout(
        "Hierarchical estimates",
        usual("Parameter", "Quantity")
        | {"Conditions": "{condition}", "Scale": "{scale}"}
        | {"Median [95% CrI]": _estimate}
        | {"BF₁₀": "{bayes_factor:sampled}", **usual("p (Holm)"), "ESS": "{ess:,}"},
        "A location is the median of a condition’s population, in the parameter’s own units. The "
        "spread is the standard deviation between people. CrI is the central credible interval, "
        "and ESS the effective sample size.",
    )
}


def section(result: Contrast) -> Section:
    if (group := result.tables.get("group")) is None:
        return Section(TITLE)
    model = group["model"].iloc[0]
    if not group["converged"].all():
        failed = (
            f"The hierarchical fit of {model} did not converge ({group['doubts'].iloc[0]}), so its "
            "parameters are not compared here. The fit command tries harder."
        )
        return Section(TITLE, paragraphs=[failed])
    n = group.dropna(subset="n").drop_duplicates("condition")["n"].sum()
    meanings = [f"{p} is {MEANINGS[p]}" for p in group["parameter"].unique() if p in MEANINGS]
    method = (
        f"We fitted {model} hierarchically to {n:,} participants. On a log or logit scale, each "
        "person’s value of a parameter was normal about their condition’s mean, with one standard "
        "deviation for all conditions. That had a half-normal prior of scale 1, and each mean a "
        "normal prior with an SD of 3 about the model’s default (log) or of 1.5 about 0 (logit). "
        + "For pi, which people hold at the very ends of its range, both were six times as wide. "
        * model.startswith("disc-lm")
        + "Bayes factors are Savage–Dickey ratios. The other parameters kept their defaults, with "
        "no lapses and no response scaling, so the estimates absorb how decisively people respond. "
        "Those who always pick the likelier category get more extreme values, and a difference "
        "in decisiveness may show as one in these parameters. Since a Bayes factor assumes that "
        "the model is right, a difference also had to pass a rank-sum test of people’s own best "
        "fits, with Holm’s correction over all differences."
    )
    if meanings and model.startswith(("gcm", "prototype", "bayesian", "disc-lm")):
        method += f" In this model, {listed(meanings)}."
    compared = group[group["quantity"] == "difference"].groupby("parameter", sort=False)
    found = (_found(name, rows, group, result.factors) for name, rows in compared)
    finding = Markup("In a hierarchical fit of {}, {}.").format(model, Markup("; ").join(found))
    details = [_details(*each) for each in compared]
    figure = Illustration(
        "parameters",
        f"The parameters of {model} in each condition, and their differences",
        "Points are posterior medians, and lines are central 95% credible intervals."
        + " The factors’ main effects stand above the level line." * bool(group["factor"].any()),
        partial(plot_group, group),
    )
    return Section(TITLE, [finding], [method, *details], [figure], shown(result.tables, LAYOUTS))


def _evidence(row: Any) -> Markup:
    factor = related(sampled_bayes_factor(row.bayes_factor))
    return say("<i>BF</i><sub>10</sub> {factor}, <i>p</i> {p:p}", factor=factor, p=row.p_holm)


def _found(parameter: str, rows: pd.DataFrame, group: pd.DataFrame, factors: Factors) -> Markup:
    clear = rows[(rows["bayes_factor"] >= TELLING_ODDS) & (rows["p_holm"] < ALPHA)]
    if (clear["factor"] != "").any():  # The pairs would only say it again.
        clear = clear[clear["factor"] != ""]
    clear = clear.sort_values("bayes_factor", ascending=False)
    if clear.empty:
        most = rows.loc[rows["bayes_factor"].idxmax()]
        verdict = (
            f"the evidence was against a difference between conditions in {parameter}"
            if most.bayes_factor <= 1 / TELLING_ODDS and rows["p_holm"].min() >= ALPHA
            else f"{parameter} did not clearly differ between conditions"
        )
        return Markup("{} ({}{})").format(verdict, "largest " * (len(rows) > 1), _evidence(most))
    located = group[(group["quantity"] == "location") & (group["parameter"] == parameter)]
    named = {one.name: one for one in differences(list(located["condition"]), factors)}
    each = []
    for row in clear.head(MOST_NAMED).itertuples():
        both = named[row.condition].first, named[row.condition].second
        lower, higher = both[:: 1 if row.estimate > 0 else -1]
        each.append(Markup("lower in {} than in {} ({})").format(lower, higher, _evidence(row)))
    if more := len(clear) - len(each):
        each.append(Markup(f"different in {more} more of the pairs"))
    return Markup("{} was {}").format(parameter, Markup(listed(each)))


def _details(parameter: str, rows: pd.DataFrame) -> Markup:
    each = [
        Markup("{} was {}, {}").format(row.condition, _estimate(row), _evidence(row))
        for row in rows.itertuples()
    ]
    opening = f"For {parameter} on the {rows['scale'].iloc[0]} scale, with 95% credible intervals"
    return Markup("{}, {}.").format(opening, Markup("; ").join(each))
