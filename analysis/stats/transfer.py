"""Responses without feedback: by item and condition, and to old against new items."""

import pandas as pd

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.data.trials import categories
from categorylab.analysis.stats.classical import paired
from categorylab.analysis.stats.effects import Comparer
from categorylab.analysis.stats.result import Findings
from categorylab.analysis.stats.stages import person_means, stages

MOST_ITEMS = 50  # that are compared one by one
# The columns of `measures` that are compared, in words.
MEASURES = {"accuracy": "accuracy", "confidence": "confidence", "said_old": "“old” responses"}


def measures(stage: pd.DataFrame, letters: list[str]) -> pd.DataFrame:
    """What each row says: `p_a`, `p_b`, … (1 for the choice), `rating`, `accuracy` and so on."""
    chose = stage["choice"].notna()
    table = {f"p_{one.lower()}": (stage["choice"] == one).where(chose) for one in letters}
    table |= {"rating": stage["rating"], "accuracy": stage["correct"]}
    table |= dict(stage.filter(["confidence", "said_old"]).items())
    return pd.DataFrame(table).astype(float).dropna(axis="columns", how="all")


def transfer_findings(rows: pd.DataFrame, comparer: Comparer) -> None:
    findings, letters = comparer.findings, categories(rows)
    for name, stage in stages(rows, "test"):
        values = measures(stage, letters)
        if values.empty:
            continue
        own = person_means(stage, values.assign(old=stage["old"].astype(float)), ["item"])
        items = own.groupby(["condition", "item"])
        table = items.mean().join(items.sem().drop(columns="old").add_suffix("_se"))
        table.insert(0, "n", items.size())
        if stage.groupby(["condition", "item"])["right_answer"].nunique().max() > 1:
            findings.notes.append(
                f"In {name}, an item's right answer is not the same for everyone in a condition, "
                "so its mean response mixes people who learnt different categories."
            )
        table["old"] = table["old"] > 0
        order = pd.MultiIndex.from_product([in_order(stage[key]) for key in table.index.names])
        table = table.reindex(order[order.isin(table.index)]).rename_axis(table.index.names)
        findings.add("test_items", table.reset_index(), stage=name)

        if stage["item"].nunique() <= MOST_ITEMS and stage["condition"].nunique() > 1:
            shares = {"p_a": "choices of A"} if len(letters) <= 2 else {}
            for column, measure in (shares | {"rating": "ratings"}).items():
                if column in own:
                    comparer.compare("item", own[column], "item", stage=name, measure=measure)
        overall = person_means(stage, values)
        for column in values.filter(MEASURES):
            comparer.compare("test", overall[column], stage=name, measure=MEASURES[column])
        _old_against_new(stage, values.filter(MEASURES), name, findings)


def _old_against_new(
    stage: pd.DataFrame, values: pd.DataFrame, name: str, findings: Findings
) -> None:
    if stage["old"].nunique() < 2:
        return
    own = person_means(stage, values, ["old"]).rename(columns=MEASURES)
    own["response time"] = stage.groupby(["old", "condition", "participant"])["rt_ms"].median()
    for measure in own:
        both = own[measure].unstack("old").dropna()
        for condition in in_order(both.index.get_level_values("condition")):
            with findings.attempt(f"test of {measure} for old against new items in {condition}"):
                old, new = (both.loc[condition, is_old].to_numpy() for is_old in (True, False))
                labels = {"stage": name, "measure": measure, "condition": condition}
                findings.add("old_new", paired(old, new), **labels)
