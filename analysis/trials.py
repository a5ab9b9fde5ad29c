"""The trial table: its columns and its canonical form."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.errors import AnalysisError


@dataclass(frozen=True)
class LeftOut:
    """The excluded participants that an analysis leaves out."""

    n: int = 0
    reasons: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        if not self.n:
            return "No participant is excluded."
        reasons = ", ".join(f"{reason}: {count}" for reason, count in self.reasons.items())
        return f"Left out {self.n} excluded participant{'s' * (self.n != 1)} ({reasons})."


def feature_columns(trials: pd.DataFrame) -> list[str]:
    names = [name for name in trials.columns if re.fullmatch(r"x[1-9]\d*", str(name))]
    return sorted(names, key=lambda name: int(name[1:]))


def prepare_trials(table: pd.DataFrame) -> pd.DataFrame:
    """The table with every standard column, sorted by participant and trial."""
    if "participant" not in table or "x1" not in table:
        raise AnalysisError("A trial table needs the columns `participant` and `x1`.")
    defaults = {"condition": "all", "count": 1, "included": True}
    defaults |= dict.fromkeys(("category", "choice", "rating", "rt_ms"), np.nan)
    trials = table.assign(**{name: v for name, v in defaults.items() if name not in table})
    numbers = dict.fromkeys([*feature_columns(trials), "rating", "rt_ms"], float)
    trials = trials.astype(numbers | dict.fromkeys(("participant", "condition"), "str"))
    trials = trials.astype({"category": "str", "choice": "str", "included": bool})
    trials["count"] = trials["count"].fillna(1).astype(int)
    if "trial" not in trials:
        trials["trial"] = trials.groupby("participant").cumcount() + 1
    if "phase" not in trials:
        answered = trials["choice"].notna() | trials["rating"].notna()
        trials["phase"] = np.where(
            trials["category"].isna(), "test", np.where(answered, "learn", "study")
        )
    return trials.sort_values(["participant", "trial"], kind="stable", ignore_index=True)


def keep_included(table: pd.DataFrame) -> tuple[pd.DataFrame, LeftOut]:
    trials = prepare_trials(table)
    excluded = trials[~trials["included"]].drop_duplicates("participant")
    reasons = excluded.get("exclusion_reason", pd.Series(None, excluded.index, "str"))
    counts = reasons.fillna("no reason given").value_counts().to_dict()
    return trials[trials["included"]].reset_index(drop=True), LeftOut(len(excluded), counts)
