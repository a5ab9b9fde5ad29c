"""Responses to the test items."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.trials import counted
from categorylab.analysis.report import effects
from categorylab.analysis.report.numbers import bounded, paragraph, say
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.stage_figures import by_item, item_measures
from categorylab.analysis.report.tables import Layout, shown, usual
from categorylab.analysis.stats.result import Contrast
from categorylab.analysis.stats.transfer import MOST_ITEMS

MOST_ROWS = 60
LAYOUTS: dict[str, Layout | None] = {"test_items": None}
LAYOUTS |= effects.layouts("test", "Test responses")
LAYOUTS["item_effects"] = effects.layouts("item", "The responses to each item")["item_effects"]
LAYOUTS["old_new"] = Layout(
    "Old against new items",
    usual("Stage", "Measure", "Condition", "n")
    | {
        "Old, M (SD)": "{mean_first:amount} ({sd_first:amount})",
        "New, M (SD)": "{mean_second:amount} ({sd_second:amount})",
        "Difference [95% CI]": effects.measured_difference,
        **usual("t", "df", "p"),
    },
    "Paired t tests, not corrected for their number. An item is old to someone who met it before "
    "the test.",
)
SCALES = {
    "confidence": "Confidence is given from 0, the lowest point of its scale, to 1, the highest.",
    "rating": "A rating’s accuracy is the probability that it gives to the right category.",
}


def section(result: Contrast) -> Section:
    tables = result.tables
    if "test_items" not in tables:
        return Section("Test")
    findings, figures = [], []
    paragraphs = [said for column, said in SCALES.items() if column in tables["test_items"]]
    stages = tables["test_items"].groupby("stage", sort=False)
    for at, (stage, items) in enumerate(stages, 1):
        findings.append(paragraph([_overview(stage, items), *_found(result, stage)]))
        paragraphs += [_overview(stage, items), *_in_words(result, stage)]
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
    cited = ["rouder"] * ("item_effects" in tables)
    return Section("Test", findings, paragraphs, figures, shown(tables, layouts), cited)


def _items_layout(table: pd.DataFrame) -> Layout | None:
    columns = usual("Stage", "Condition", "Item") | {"Old": lambda r: "yes" if r.old else "no"}
    columns |= usual("n")
    columns |= {label: f"{{{name}:bounded.2}}" for name, label in item_measures(table).items()}
    note = "Means over participants. An item is old if any of them had met it."
    return Layout("Responses to each test item", columns, note) if len(table) <= MOST_ROWS else None


def _measures(result: Contrast, name: str, stage: str) -> list[str]:
    return list(dict.fromkeys(row.measure for row in result.rows(name, stage=stage)))


def _overview(stage: str, items: pd.DataFrame) -> str:
    old = items.groupby("item")["old"].any()
    kinds = [
        counted(n, f"{word} item") for word, n in (("old", old.sum()), ("new", (~old).sum())) if n
    ]
    text = f"In {stage}, participants responded to {' and '.join(kinds)}."
    column, label = next(iter(item_measures(items).items()))
    n = items["n"].where(items[column].notna())
    means = (items[column] * n).groupby(items["item"]).sum() / n.groupby(items["item"]).sum()
    if len(old) > MOST_ITEMS or means.nunique() < 2 or (column == "p_a" and "p_c" in items):
        return text
    what = {"p_a": "share of A choices", "said_old": "share of “old” responses"}.get(column)
    return (
        f"{text} The {what or label[0].lower() + label[1:]} ran from {bounded(means.min(), 2)} for "
        f"item “{means.idxmin()}” to {bounded(means.max(), 2)} for “{means.idxmax()}”."
    )


def _found(result: Contrast, stage: str) -> Iterator[str]:
    for row in result.rows("item_effects", stage=stage, effect="condition × item"):
        yield Markup("The pattern of {} over the items {} between conditions ({}).").format(
            row.measure, effects.verdict(row), effects.brief(row)
        )
    for measure in _measures(result, "test_means", stage)[:1]:
        yield from effects.found(result, "test", stage=stage, measure=measure)
    for measure in sorted(_measures(result, "old_new", stage), key=lambda m: "old" not in m)[:1]:
        if len(rows := result.rows("old_new", stage=stage, measure=measure)) == 1:
            yield say(
                "For old against new items, {measure} came to {mean_first:amount} against "
                "{mean_second:amount} (<i>p</i> {p:p}).",
                rows[0],
            )


def _in_words(result: Contrast, stage: str) -> Iterator[Markup]:
    for measure in _measures(result, "item_effects", stage):
        sentences = effects.in_words(result, "item", stage=stage, measure=measure)
        yield paragraph([f"We analysed the {measure} by item and condition.", *sentences])
    for measure in _measures(result, "test_means", stage):
        yield paragraph(effects.in_words(result, "test", stage=stage, measure=measure))
    rows = result.rows("old_new", stage=stage)
    where = " in {condition}" * (len({row.condition for row in rows}) > 1)
    if 0 < len(rows) <= 6:
        yield paragraph(
            say(
                "For {measure}" + where + ", old items had {old} and new ones {new}, " + effects.T,
                row,
                old=effects.mean_and_sd(row.mean_first, row.sd_first, row.measure),
                new=effects.mean_and_sd(row.mean_second, row.sd_second, row.measure),
            )
            + "."
            for row in rows
        )
