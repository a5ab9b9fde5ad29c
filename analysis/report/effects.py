"""The tables of `stats.effects`, as people read them and in APA style."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.report.numbers import UNDEFINED, filled, listed, say
from categorylab.analysis.report.tables import Layout, difference, usual
from categorylab.analysis.stats.result import Contrast

TELLING_ODDS = 3  # by convention, less is too weak to choose on
ALPHA = 0.05
MOST_PAIRS_IN_WORDS = 3
T = "<i>t</i>({df:short}) = {t:number}, <i>p</i> {p:p}"
D = "<i>d</i> = {d:number}, 95% CI [{d_low:number}, {d_high:number}]"
BF = "<i>BF</i><sub>10</sub> = {log10_bf:bf}"


def mean_and_sd(mean: float, sd: float, measure: str) -> Markup:
    template = "<i>M</i> = {mean:amount}" + ", <i>SD</i> = {sd:amount}" * pd.notna(sd)
    return say(template, mean=mean, sd=sd, measure=measure)


def measured_difference(row: Any) -> str:
    return filled(difference(0 if row.measure == "response time" else 3), row)


def corrected_df(row: Any) -> str:
    """The degrees of freedom that a Greenhouse–Geisser p belongs to."""
    both = (f"{df * row.epsilon:.2f}".removesuffix(".00") for df in (row.df1, row.df2))
    return ", ".join(both) if pd.notna(row.F) else UNDEFINED


def f_statistic(row: Any) -> Markup:
    template = "<i>F</i>({df}) = {F:number}, <i>p</i> {p_corrected:p}, partial η² = "
    return say(template + "{partial_eta_squared:bounded}", row, df=corrected_df(row))


def layouts(topic: str, subject: str) -> dict[str, Layout | None]:
    return {
        f"{topic}_means": Layout(
            subject,
            usual("Stage", "Measure", "Condition", "n")
            | {"M": "{mean:amount}", "SD": "{sd:amount}"},
            fewest_rows=2,
        ),
        f"{topic}_effects": Layout(
            f"Effects on {subject.lower()}",
            usual("Stage", "Measure", "Effect", "n", "F")
            | {"df": corrected_df}
            | {"p": "{p_corrected:probability}", **usual("Partial η²")}
            | {"BF₁₀": "{log10_bf:bf}"},
            "n is that of the ANOVA. Within participants, df and p have the Greenhouse–Geisser "
            "correction.",
        ),
        f"{topic}_pairs": Layout(
            f"{subject} between pairs of conditions",
            usual("Stage", "Measure", "Comparison")
            | {"Difference [95% CI]": measured_difference}
            | usual("t", "df", "p", "p (Holm)")
            | {"d": "{d:number}"},
            "Welch's t, and Cohen's d on the pooled SD. Holm's correction is over the pairs of one "
            "stage and measure.",
        ),
    }


def in_words(result: Contrast, topic: str, **labels: str) -> Iterator[Markup]:
    """The sentences on one stage and measure."""
    measure = labels["measure"]
    if means := result.rows(f"{topic}_means", **labels):
        who = " for {condition}" * (len(means) > 1) + " (<i>n</i> = {n:short})"
        each = Markup("; ").join(mean_and_sd(r.mean, r.sd, measure) + say(who, r) for r in means)
        subject = "the median response time" if measure == "response time" else measure
        subject = f"the share of {subject}" if subject.endswith("responses") else subject
        if topic == "test" and measure == "accuracy":
            subject = "accuracy on the items that have a right answer"
        yield say("In {stage}, {subject} was {each}.", means[0], subject=subject, each=each)
    for row in result.rows(f"{topic}_effects", **labels):
        name = f"{row.effect} interaction" if " × " in row.effect else f"effect of {row.effect}"
        tests = [f_statistic(row)] * pd.notna(row.F) + [say(BF, row)] * pd.notna(row.log10_bf)
        yield say("For the {name}, {tests}.", name=name, tests=Markup(", ").join(tests))
    if len(pairs := result.rows(f"{topic}_pairs", **labels)) <= MOST_PAIRS_IN_WORDS:
        holm = " (Holm’s <i>p</i> {p_holm:p})" * (len(pairs) > 1)
        yield from (say("For {comparison}, Welch’s " + f"{T}{holm}, {D}.", row) for row in pairs)


def found(result: Contrast, topic: str, **labels: str) -> Iterator[Markup]:
    """In plain words, whether the conditions differ, and by which factors."""
    effects = result.rows(f"{topic}_effects", **labels)
    means = sorted(result.rows(f"{topic}_means", **labels), key=lambda row: row.mean)
    for row in (row for row in effects if row.effect == "condition"):
        low, high = (say("{mean:amount} in {condition}", means[at]) for at in (0, -1))
        yield Markup("{} in {} {} between conditions, from {} to {} ({}).").format(
            row.measure.capitalize(), row.stage, verdict(row), low, high, brief(row)
        )
    for row in effects:
        if row.effect == "condition × block" and verdict(row) == "differed":
            yield say("Its course over the blocks depended on the condition ({x}).", x=brief(row))
    words = "an effect of", "no effect of", "no clear effect of"
    if by_factor := [
        Markup("{} {} ({})").format(verdict(row, *words), row.effect, brief(row))
        for row in effects
        if not {"condition", "block"} & set(row.effect.split(" × "))
    ]:
        yield Markup("By factor, there was {}.").format(Markup(listed(by_factor)))


def verdict(
    row: Any,
    yes: str = "differed",
    no: str = "did not differ",
    unclear: str = "did not clearly differ",
) -> str:
    """By the Bayes factor where there is one, and not against the ANOVA."""
    odds, p = row.log10_bf / math.log10(TELLING_ODDS), getattr(row, "p_corrected", math.nan)
    if (odds >= 1 and not p >= ALPHA) or (pd.isna(odds) and p < ALPHA):
        return yes
    return no if odds <= -1 and not p < ALPHA else unclear


def brief(row: Any) -> Markup:
    parts = {"log10_bf": BF, "p_corrected": "<i>p</i> {p_corrected:p}"}
    return say(", ".join(v for k, v in parts.items() if pd.notna(getattr(row, k, None))), row)
