"""Whether the conditions differ in a model's parameters."""

from functools import partial
from itertools import permutations
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.factors import difference_name
from categorylab.analysis.report.effects import ALPHA
from categorylab.analysis.report.group_figures import plot_group
from categorylab.analysis.report.numbers import (
    interval,
    listed,
    number,
    p_relation,
    probability,
    sampled_bayes_factor,
    significant,
)
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.tables import Layout, shown
from categorylab.analysis.stats.result import Contrast

TITLE = "Parameters by condition"
EVIDENCE = 3  # the Bayes factor that counts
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
    return f"{number(row.estimate)} {interval(row.low, row.high)}"


LAYOUTS = {
    "group": Layout(
        "Hierarchical estimates",
        {
            "Parameter": "parameter",
            "Quantity": "quantity",
            "Conditions": "condition",
            "Scale": "scale",
            "Median [95% CrI]": _estimate,
            "BF₁₀": lambda r: sampled_bayes_factor(r.bayes_factor) if r.bayes_factor >= 0 else "",
            "p (Holm)": lambda r: probability(r.p_holm) if r.p_holm >= 0 else "",
            "ESS": lambda r: f"{r.ess:,}",
        },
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
    differences = group[group["quantity"] == "difference"].groupby("parameter", sort=False)
    conditions = group.loc[group["quantity"] == "location", "condition"].unique()
    pairs = {difference_name(*pair): pair for pair in permutations(conditions, 2)}
    found = Markup("; ").join(_found(name, rows, pairs) for name, rows in differences)
    finding = Markup("In a hierarchical fit of {}, {}.").format(model, found)
    details = [_details(*each) for each in differences]
    figure = Illustration(
        "parameters",
        f"The parameters of {model} in each condition, and their differences",
        "Points are posterior medians, and lines are central 95% credible intervals.",
        partial(plot_group, group),
    )
    return Section(TITLE, [finding], [method, *details], [figure], shown(result.tables, LAYOUTS))


def _evidence(row: Any) -> Markup:
    text = sampled_bayes_factor(row.bayes_factor)
    factor = text if text[0] == ">" else f"= {text}"
    return Markup("BF<sub>10</sub> {}, <i>p</i> {}").format(factor, p_relation(row.p_holm))


def _found(parameter: str, rows: pd.DataFrame, pairs: dict[str, tuple[str, str]]) -> Markup:
    clear = rows[(rows["bayes_factor"] >= EVIDENCE) & (rows["p_holm"] < ALPHA)]
    if (clear["factor"] != "").any():  # The pairs would only say it again.
        clear = clear[clear["factor"] != ""]
    clear = clear.sort_values("bayes_factor", ascending=False)
    if clear.empty:
        most = rows.loc[rows["bayes_factor"].idxmax()]
        verdict = (
            f"the evidence was against a difference between conditions in {parameter}"
            if most.bayes_factor <= 1 / EVIDENCE and rows["p_holm"].min() >= ALPHA
            else f"{parameter} did not clearly differ between conditions"
        )
        return Markup("{} ({}{})").format(verdict, "largest " * (len(rows) > 1), _evidence(most))
    each = []
    for row in clear.head(MOST_NAMED).itertuples():
        second, _, first = row.condition.partition(f" minus {row.factor} ")
        both = (f"{row.factor} {first}", second) if row.factor else pairs[row.condition]
        lower, higher = both[:: 1 if row.estimate > 0 else -1]
        each.append(Markup("lower in {} than in {} ({})").format(lower, higher, _evidence(row)))
    each += [Markup(f"different in {len(clear) - len(each)} more of the pairs")] * (
        len(clear) > len(each)
    )
    return Markup("{} was {}").format(parameter, Markup(listed(each)))


def _details(parameter: str, rows: pd.DataFrame) -> Markup:
    each = [
        Markup("{} was {}, {}").format(row.condition, _estimate(row), _evidence(row))
        for row in rows.itertuples()
    ]
    opening = f"For {parameter} on the {rows['scale'].iloc[0]} scale, with 95% credible intervals"
    return Markup("{}, {}.").format(opening, Markup("; ").join(each))
