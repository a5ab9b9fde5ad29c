"""Each response with its stage, block, item and correctness, whatever columns its table has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.data import cells
from categorylab.analysis.data.trials import feature_columns

USUAL_NAMES = {"learn": "learning", "test": "testing"}
# Beside the standard ones.
USED_COLUMNS = {"most_likely", "said_old", "criterion_met", "criterion_window"}
USED_COLUMNS |= {"exclusion_reason", "simulated"}
MOST_BLOCKS = 25
BLOCK_SIZES = np.outer(10 ** np.arange(7), [1, 2, 5]).ravel()
PERSON = ["condition", "participant"]


def staged(trials: pd.DataFrame) -> pd.DataFrame:
    """The learn and test rows, with `stage`, `item`, `old`, `right_answer` and `correct`.

    A response is correct if it is the more likely category. One that is missing is neither.
    """
    stimulus, names = _stimuli(trials)
    key = [pd.factorize(trials["participant"])[0], stimulus]
    shown = trials["phase"] != "test"
    right = _column(trials, "most_likely").fillna(_column(trials, "right_answer"))
    right = right.fillna(trials["category"])
    if "right_answer" not in trials and not shown.all():
        taught = trials["category"].where(shown).groupby(key)
        if taught.nunique().max() == 1:  # An old item is right as it was always taught.
            right = right.fillna(taught.ffill().where(~shown))
    rated = trials["rating"].where(right == "A", 1 - trials["rating"])
    correct = (trials["choice"] == right).astype(float).where(trials["choice"].notna(), rated)
    old = shown.groupby(key).cummax() & ~shown
    if "old" in trials:  # what an old/new test itself counted as old
        old = old.mask(trials["old"].notna(), cells.flags(trials["old"], default=False))
    rows = trials.assign(
        stage=_column(trials, "stage").fillna(trials["phase"].map(USUAL_NAMES)),
        item=pd.array(names, dtype="str").take(stimulus),
        old=old,
        right_answer=right,
        correct=correct.where(right.notna()),
    )
    if "said_old" in trials:
        said = trials["said_old"]
        rows["said_old"] = cells.flags(said, default=False).astype(float).where(said.notna())
        rows["correct"] = rows["correct"].fillna(1 - (rows["said_old"] - old).abs())
    return rows[(rows["phase"] != "study") & (rows["count"] > 0)]


def stages(rows: pd.DataFrame, phase: str) -> list[tuple[str, pd.DataFrame]]:
    """In the order in which people met them."""
    found = list(rows[rows["phase"] == phase].groupby("stage"))
    return sorted(found, key=lambda stage: stage[1]["trial"].median())


def with_blocks(stage: pd.DataFrame) -> pd.DataFrame:
    """`block` is the study's own, or runs of `block_trials` trials where it has none or many."""
    if "block" in stage and stage["block"].dtype != "str" and not stage["block"].hasnans:
        restarts = (stage["block"].groupby(stage["participant"]).diff() < 0).any()
        if 1 < stage["block"].nunique() <= MOST_BLOCKS and not restarts:
            return stage.assign(block_trials=np.nan)
    position = stage.groupby("participant").cumcount()
    size = next(size for size in BLOCK_SIZES if position.max() // size < min(MOST_BLOCKS, 16))
    return stage.assign(block=position // size + 1, block_trials=size)


def person_means(rows: pd.DataFrame, values: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Each person's mean of each column of `values`, weighing a row by its count."""
    keys = [rows[name] for name in (*by, *PERSON)]
    weights = values.notna().mul(rows["count"], axis="index")
    return (values * weights).groupby(keys).sum() / weights.groupby(keys).sum().replace(0, np.nan)


def over_people(means: pd.Series, by: Sequence[str] = ()) -> pd.DataFrame:
    """n, mean, SD and SE by condition, in the conditions' order."""
    table = (
        means.dropna().groupby(["condition", *by]).agg(n="size", mean="mean", sd="std", se="sem")
    )
    return by_condition(table.reset_index())


def by_condition(table: pd.DataFrame) -> pd.DataFrame:
    order = {name: at for at, name in enumerate(cells.in_order(table["condition"]))}
    return table.sort_values("condition", key=lambda c: c.map(order), kind="stable")


def _column(trials: pd.DataFrame, name: str) -> pd.Series:
    return trials[name].astype("str") if name in trials else pd.Series(None, trials.index, "str")


def _stimuli(trials: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """A number for each row's stimulus, and each one's name: its item, or features as in 010."""
    features = feature_columns(trials)
    described = trials[features].assign(item=_column(trials, "item"))
    stimulus = described.groupby(list(described), dropna=False).ngroup().to_numpy()
    distinct = described.iloc[np.unique(stimulus, return_index=True)[1]]
    x = distinct[features].to_numpy(float)
    join = "".join if np.isin(x, range(10)).all() else ", ".join
    return stimulus, [
        item if isinstance(item, str) else join(f"{value:.6g}" for value in values)
        for item, values in zip(distinct["item"], x, strict=True)
    ]
