"""Responses to the test items."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.trials import counted
from categorylab.analysis.report import effects
from categorylab.analysis.report.effects import amount, mean_and_sd, rows_of
from categorylab.analysis.report.numbers import bounded, p_relation, short
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.stage_figures import by_item, item_measures
from categorylab.analysis.report.tables import T_TEST, Cell, Layout, shown
from categorylab.analysis.stats.result import Contrast
from categorylab.analysis.stats.transfer import MOST_ITEMS

MOST_ROWS = 60
LAYOUTS: dict[str, Layout | None] = {"test_items": None}
LAYOUTS |= effects.layouts("test", "Test responses")
LAYOUTS["item_effects"] = effects.layouts("item", "The responses to each item")["item_effects"]
LAYOUTS["old_new"] = Layout(
    "Old against new items",
    effects.LABELS
    | {
        "Condition": "condition",
        "n": lambda r: short(r.n),
        "Old, M (SD)": lambda r: (
            f"{amount(r.mean_first, r.measure)} ({amount(r.sd_first, r.measure)})"
        ),
        "New, M (SD)": lambda r: (
            f"{amount(r.mean_second, r.measure)} ({amount(r.sd_second, r.measure)})"
        ),
        "Difference [95% CI]": effects.difference,
        **T_TEST,
    },
    "Paired t tests, not corrected for their number. An item is old to someone who met it before "
    "the test.",
)


def section(result: Contrast) -> Section:
    tables = result.tables
    if "test_items" not in tables:
        return Section("Test")
    findings, paragraphs, figures = [], [], []
    stages = tables["test_items"].groupby("stage", sort=False)
    for at, (stage, items) in enumerate(stages, 1):
        findings.append(Markup(" ").join(_found(tables, stage, items)))
        paragraphs += [_overview(stage, items), *_in_words(tables, stage)]
        if items["item"].nunique() <= MOST_ITEMS:
            figures.append(
                Illustration(
                    "test_items" + f"_{at}" * (len(stages) > 1),
                    f"Responses to each item in {stage}",
                    "Means over participants; error bars are ±1 SE.",
                    partial(by_item, items),
                )
            )
    layouts = LAYOUTS | {"test_items": _items_layout(tables["test_items"])}
    return Section(
        "Test",
        findings,
        paragraphs,
        figures,
        shown(tables, layouts),
        ["rouder"] * ("item_effects" in tables),
    )


def _items_layout(table: pd.DataFrame) -> Layout | None:
    columns: dict[str, Cell] = {"Stage": "stage", "Condition": "condition", "Item": "item"}
    columns |= {"Old": lambda r: "yes" if r.old else "no", "n": lambda r: short(r.n)}
    for name, label in item_measures(table).items():
        columns[label] = partial(lambda r, name: bounded(getattr(r, name), 2), name=name)
    layout = Layout(
        "Responses to each test item",
        columns,
        "Means over participants. An item is old if any of them had met it.",
    )
    return layout if len(table) <= MOST_ROWS else None


def _measures(tables: Mapping[str, pd.DataFrame], name: str, stage: str) -> list[str]:
    return list(dict.fromkeys(row.measure for row in rows_of(tables, name, stage=stage)))


def _overview(stage: str, items: pd.DataFrame) -> str:
    old = items.groupby("item")["old"].any()
    kinds = [
        counted(n, f"{word} item") for word, n in (("old", old.sum()), ("new", (~old).sum())) if n
    ]
    text = f"In {stage}, participants responded to {' and '.join(kinds)}."
    column, label = next(iter(item_measures(items).items()))
    means = (items[column] * items["n"]).groupby(items["item"]).sum() / items.dropna(
        subset=column
    ).groupby("item")["n"].sum()
    if len(old) > MOST_ITEMS or means.nunique() < 2 or (column == "p_a" and "p_c" in items):
        return text
    what = {"p_a": "share of A choices", "said_old": "share of “old” responses"}.get(column)
    return (
        f"{text} The {what or label[0].lower() + label[1:]} ran from {bounded(means.min(), 2)} for "
        f"item “{means.idxmin()}” to {bounded(means.max(), 2)} for “{means.idxmax()}”."
    )


def _found(tables: Mapping[str, pd.DataFrame], stage: str, items: pd.DataFrame) -> Iterator[str]:
    yield _overview(stage, items)
    for row in rows_of(tables, "item_effects", stage=stage, effect="condition × item"):
        yield Markup("The pattern of {} over the items {} between conditions ({}).").format(
            row.measure, effects.verdict(row, "differed", "differ"), effects.brief(row)
        )
    for measure in _measures(tables, "test_means", stage)[:1]:
        yield from effects.found(tables, "test", stage=stage, measure=measure)
    for measure in sorted(_measures(tables, "old_new", stage), key=lambda m: "old" not in m)[:1]:
        if len(rows := rows_of(tables, "old_new", stage=stage, measure=measure)) == 1:
            old, new = (amount(mean, measure) for mean in (rows[0].mean_first, rows[0].mean_second))
            yield Markup(
                "For old against new items, {} came to {} against {} (<i>p</i> {})."
            ).format(measure, old, new, p_relation(rows[0].p))


def _in_words(tables: Mapping[str, pd.DataFrame], stage: str) -> Iterator[Markup]:
    for measure in _measures(tables, "item_effects", stage):
        sentences = effects.in_words(tables, "item", stage=stage, measure=measure)
        yield Markup(" ").join([f"We analysed the {measure} by item and condition.", *sentences])
    for measure in _measures(tables, "test_means", stage):
        yield Markup(" ").join(effects.in_words(tables, "test", stage=stage, measure=measure))
    rows = rows_of(tables, "old_new", stage=stage)
    several = len({row.condition for row in rows}) > 1
    if 0 < len(rows) <= 6:
        yield Markup(" ").join(
            Markup("For {}{}, old items had {} and new ones {}, {}.").format(
                row.measure,
                f" in {row.condition}" * several,
                mean_and_sd(row.mean_first, row.sd_first, row.measure),
                mean_and_sd(row.mean_second, row.sd_second, row.measure),
                effects.t_statistic(row),
            )
            for row in rows
        )
