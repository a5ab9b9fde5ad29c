"""The tables of `stats.effects`, as people read them and in APA style."""

import math
from collections.abc import Iterator, Mapping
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
    probability,
    short,
)
from categorylab.analysis.report.tables import T_TEST, Cell, Layout

TELLING_ODDS = 3  # by convention, less is too weak to choose on
ALPHA = 0.05
MOST_PAIRS_IN_WORDS = 3
LABELS: dict[str, Cell] = {"Stage": "stage", "Measure": "measure"}


def amount(value: float, measure: str) -> str:
    return f"{number(value, 0)} ms" if measure == "response time" else bounded(value, 2)


def mean_and_sd(mean: float, sd: float, measure: str) -> Markup:
    spread = Markup(", <i>SD</i> = {}").format(amount(sd, measure)) if sd == sd else ""
    return Markup("<i>M</i> = {}{}").format(amount(mean, measure), spread)


def difference(row: Any) -> str:
    digits = 0 if row.measure == "response time" else 3
    return f"{number(row.difference, digits)} {interval(row.low, row.high, digits)}"


def t_statistic(row: Any) -> Markup:
    return Markup("<i>t</i>({}) = {}, <i>p</i> {}").format(
        short(row.df), number(row.t), p_relation(row.p)
    )


def effect_size(row: Any) -> Markup:
    return Markup("<i>d</i> = {}, 95% CI {}").format(number(row.d), interval(row.d_low, row.d_high))


def f_statistic(row: Any) -> Markup:
    return Markup("<i>F</i>({}) = {}, <i>p</i> {}, partial η² = {}").format(
        corrected_df(row.df1, row.df2, row.epsilon),
        number(row.F),
        p_relation(row.p_corrected),
        bounded(row.partial_eta_squared),
    )


def layouts(topic: str, subject: str) -> dict[str, Layout | None]:
    def if_tested(cell: Any) -> Cell:
        return lambda r: cell(r) if pd.notna(r.F) else "–"

    return {
        f"{topic}_means": Layout(
            subject,
            LABELS
            | {
                "Condition": "condition",
                "n": lambda r: short(r.n),
                "M": lambda r: amount(r.mean, r.measure),
                "SD": lambda r: amount(r.sd, r.measure),
            },
            fewest_rows=2,
        ),
        f"{topic}_effects": Layout(
            f"Effects on {subject.lower()}",
            LABELS
            | {
                "Effect": "effect",
                "n": lambda r: short(r.n),
                "F": if_tested(lambda r: number(r.F)),
                "df": if_tested(lambda r: corrected_df(r.df1, r.df2, r.epsilon)),
                "p": if_tested(lambda r: probability(r.p_corrected)),
                "Partial η²": if_tested(lambda r: bounded(r.partial_eta_squared)),
                "BF₁₀": lambda r: bayes_factor(r.log10_bf) if pd.notna(r.log10_bf) else "–",
            },
            "n is that of the ANOVA. Within participants, df and p have the Greenhouse–Geisser "
            "correction.",
        ),
        f"{topic}_pairs": Layout(
            f"{subject} between pairs of conditions",
            LABELS
            | {"Comparison": "comparison", "Difference [95% CI]": difference, **T_TEST}
            | {"p (Holm)": lambda r: probability(r.p_holm), "d": lambda r: number(r.d)},
            "Welch's t, and Cohen's d on the pooled SD. Holm's correction is over the pairs of one "
            "stage and measure.",
        ),
    }


def rows_of(tables: Mapping[str, pd.DataFrame], name: str, **labels: str) -> list[Any]:
    rows = tables.get(name, pd.DataFrame()).itertuples()
    return [row for row in rows if all(getattr(row, k) == v for k, v in labels.items())]


def in_words(tables: Mapping[str, pd.DataFrame], topic: str, **labels: str) -> Iterator[Markup]:
    """The sentences on one stage and measure."""
    measure, means = labels["measure"], rows_of(tables, f"{topic}_means", **labels)
    if means:
        each = [
            mean_and_sd(row.mean, row.sd, measure)
            + (Markup(" for {}").format(row.condition) if len(means) > 1 else "")
            + Markup(" (<i>n</i> = {})").format(short(row.n))
            for row in means
        ]
        subject = "the median response time" if measure == "response time" else measure
        subject = f"the share of {subject}" if subject.endswith("responses") else subject
        if topic == "test" and measure == "accuracy":
            subject = "accuracy on the items that have a right answer"
        yield Markup("In {}, {} was {}.").format(labels["stage"], subject, Markup("; ").join(each))
    for row in rows_of(tables, f"{topic}_effects", **labels):
        name = f"{row.effect} interaction" if " × " in row.effect else f"effect of {row.effect}"
        tests = [f_statistic(row)] if pd.notna(row.F) else []
        tests += [_bayes(row)] if pd.notna(row.log10_bf) else []
        yield Markup("For the {}, {}.").format(name, Markup(", ").join(tests))
    if len(pairs := rows_of(tables, f"{topic}_pairs", **labels)) <= MOST_PAIRS_IN_WORDS:
        for row in pairs:
            holm = Markup(" (Holm’s <i>p</i> {})").format(p_relation(row.p_holm))
            yield Markup("For {}, Welch’s {}{}, {}.").format(
                row.comparison, t_statistic(row), holm if len(pairs) > 1 else "", effect_size(row)
            )


def found(tables: Mapping[str, pd.DataFrame], topic: str, **labels: str) -> Iterator[Markup]:
    """In plain words, whether the conditions differ, and by which factors."""
    effects = rows_of(tables, f"{topic}_effects", **labels)
    means = sorted(rows_of(tables, f"{topic}_means", **labels), key=lambda row: row.mean)
    for row in (row for row in effects if row.effect == "condition"):
        low, high = (f"{amount(m.mean, m.measure)} in {m.condition}" for m in (means[0], means[-1]))
        yield Markup("{} in {} {} between conditions, from {} to {} ({}).").format(
            _capitalised(row.measure),
            row.stage,
            verdict(row, "differed", "differ"),
            low,
            high,
            brief(row),
        )
    for row in (row for row in effects if row.effect == "condition × block"):
        if verdict(row, "yes", "") == "yes":
            yield Markup("Its course over the blocks depended on the condition ({}).").format(
                brief(row)
            )
    by_factor = [
        Markup("{} {} ({})").format(
            verdict(row, "an effect of", "", "no effect of", "no clear effect of"),
            row.effect,
            brief(row),
        )
        for row in effects
        if not {"condition", "block"} & set(row.effect.split(" × "))
    ]
    if by_factor:
        yield Markup("By factor, there was {}.").format(Markup(listed(by_factor)))


def verdict(row: Any, yes: str, verb: str, no: str = "", unclear: str = "") -> str:
    """By the Bayes factor where there is one, and not against the ANOVA."""
    odds, p = row.log10_bf / math.log10(TELLING_ODDS), getattr(row, "p_corrected", math.nan)
    if (odds >= 1 and not p >= ALPHA) or (pd.isna(odds) and p < ALPHA):
        return yes
    if odds <= -1 and not p < ALPHA:
        return no or f"did not {verb}"
    return unclear or f"did not clearly {verb}"


def brief(row: Any) -> Markup:
    parts = [_bayes(row)] if pd.notna(row.log10_bf) else []
    if pd.notna(p := getattr(row, "p_corrected", math.nan)):
        parts.append(Markup("<i>p</i> {}").format(p_relation(p)))
    return Markup(", ").join(parts)


def _bayes(row: Any) -> Markup:
    return Markup("<i>BF</i><sub>10</sub> = {}").format(bayes_factor(row.log10_bf))


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
