"""The behavioural results of Jarecki, Meder and Nelson (2018), for each condition."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import bdtr

from categorylab.analysis.papers.jarecki.criterion import with_criterion_window, with_most_likely
from categorylab.analysis.papers.jarecki.models import model_findings
from categorylab.analysis.stats.classical import welch
from categorylab.analysis.stats.gradients import in_order
from categorylab.analysis.stats.result import Findings

CURVE_TRIALS = 100
CURVE_BIN = 10


def scored(trials: pd.DataFrame, window: int | None, notes: list[str]) -> dict[str, pd.DataFrame]:
    """Each condition's trials with `stimulus`, `most_likely`, `error` and `criterion_window`.

    Conditions are kept apart because each may have its own environment.
    """
    conditions = in_order(trials["condition"])
    parts = {}
    for condition in conditions:
        assumed: list[str] = []
        part = trials[trials["condition"] == condition].reset_index(drop=True)
        parts[condition] = with_criterion_window(with_most_likely(part, assumed), window, assumed)
        notes += [f"{condition}: {note}" if len(conditions) > 1 else note for note in assumed]
    return parts


def plankton_findings(parts: dict[str, pd.DataFrame], findings: Findings) -> None:
    for condition, trials in parts.items():
        learning = trials[trials["phase"] == "learn"]
        where = f" in “{condition}”" if len(parts) > 1 else ""
        if learning["choice"].isna().all():
            findings.notes.append(f"Nobody{where} made a choice with feedback.")
            continue
        findings.add("errors_by_stimulus", _errors_by_stimulus(learning), condition=condition)
        findings.add("learning_curves", _learning_curves(learning), condition=condition)
        findings.add("first_choice", _first_choice(learning), condition=condition)
        with findings.attempt(f"model results{where}"):
            model_findings(trials, condition, where, findings)


def criterion_findings(groups: dict[str, pd.DataFrame], findings: Findings) -> None:
    """Trials to criterion in each group, and each later group minus each earlier one."""
    lengths = {}
    for name, trials in groups.items():
        learning = trials[trials["phase"] == "learn"]
        reached = learning[learning["criterion_window"] > 0].groupby("participant").size()
        if reached.empty:
            where = f" in “{name}”" if len(groups) > 1 else ""
            findings.notes.append(f"No trials to criterion{where}. Nobody ended by criterion.")
            continue
        lengths[name] = reached.to_numpy(float)
        summary = reached.agg(["min", "median", "mean", "std", "max"]).rename({"std": "sd"})
        counts = {"n": learning["participant"].nunique(), "n_reached": len(reached)}
        findings.add("trials_to_criterion", counts | summary.to_dict(), group=name)
    for earlier, later in combinations(lengths, 2):
        signed = f"{later} minus {earlier}"
        with findings.attempt(f"comparison of trials to criterion, {signed}"):
            test = welch(lengths[later], lengths[earlier])
            findings.add("criterion_comparison", test, comparison=signed)


def _over_participants(values: pd.Series, by: list[str]) -> pd.DataFrame:
    return values.groupby(by).agg(n="size", mean="mean", se="sem").reset_index()


def _errors_by_stimulus(learning: pd.DataFrame) -> pd.DataFrame:
    judged = learning.dropna(subset="error")
    keys = ["stimulus", "most_likely"]
    own = judged.groupby([*keys, "participant"], observed=True)["error"].mean()
    return _over_participants(own, keys).rename(columns={"mean": "error_rate"})


def _learning_curves(learning: pd.DataFrame) -> pd.DataFrame:
    position = learning.groupby("participant").cumcount()
    early = learning.assign(
        first_trial=position // CURVE_BIN * CURVE_BIN + 1, correct=1 - learning["error"]
    )[position < CURVE_TRIALS].dropna(subset="correct")
    keys = ["stimulus", "first_trial"]
    table = _over_participants(early.groupby([*keys, "participant"])["correct"].mean(), keys)
    table.insert(2, "last_trial", table["first_trial"] + CURVE_BIN - 1)
    return table.rename(columns={"mean": "correct"})


def _first_choice(learning: pd.DataFrame) -> pd.DataFrame:
    """The exact two-sided binomial test against one half, for those who chose on trial one."""
    first = learning.drop_duplicates("participant")["choice"].dropna()
    n, n_a = len(first), int((first == "A").sum())
    p = np.minimum(1.0, 2 * bdtr(min(n_a, n - n_a), n, 0.5))
    return pd.DataFrame([{"n": n, "n_a": n_a, "p": p}] if n else [])
