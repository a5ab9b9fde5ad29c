"""The behavioural results of Jarecki, Meder and Nelson (2018), for each condition."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import bdtr

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.data.factors import difference_name
from categorylab.analysis.data.trials import feature_columns, keep_included, prepare_trials
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.papers.jarecki.criterion import with_criterion_window, with_most_likely
from categorylab.analysis.papers.jarecki.models import model_findings
from categorylab.analysis.stats.classical import welch
from categorylab.analysis.stats.result import Findings

CURVE_TRIALS = 100
CURVE_BIN = 10
BOOTSTRAP_SAMPLES = 100  # as in the paper's Fig. 6a


def applies(trials: pd.DataFrame) -> bool:
    """Whether a table that says nothing of its study has what these analyses need."""
    learning = trials[trials["phase"] == "learn"]
    return _is_suitable(trials) and not ("stage" in trials and learning["stage"].notna().any())


def _is_suitable(trials: pd.DataFrame) -> bool:
    x = trials[feature_columns(trials)]
    learns = ((trials["phase"] == "learn") & trials["choice"].notna()).any()
    binary = not x.empty and ((x == 0) | (x == 1)).all(axis=None)
    return bool(learns and binary and {*trials["category"].dropna().unique()} <= {"A", "B"})


def findings_of(
    trials: pd.DataFrame,
    window: int | None,
    name: str,
    others: Mapping[str, pd.DataFrame],
    findings: Findings,
) -> pd.DataFrame:
    """Add the paper's tables. Returns the trials with what was assumed, and the DISC-LM's `p_a`."""
    parts = _scored(_checked(trials, name), window, findings.notes)
    groups = _named(parts, name) if others else parts
    for label, other in others.items():
        if _is_simulated(other) and not _is_simulated(trials):
            findings.notes.append(f"{label}: its participants are simulated.")
        other, left_out = keep_included(other)
        notes = [str(left_out)] if left_out.n else []
        if len(other):
            more = _named(_scored(_checked(other, label), window, notes), label)
            if groups.keys() & more.keys():
                raise AnalysisError(f"Two studies are called {label}. Rename one of them.")
            groups |= more
        findings.notes += [f"{label}: {note}" for note in notes]
    _criterion_findings(groups, findings)
    _plankton_findings(parts, findings)
    return prepare_trials(pd.concat(parts.values()))


def _checked(trials: pd.DataFrame, name: str) -> pd.DataFrame:
    if not _is_suitable(trials):
        raise AnalysisError(
            f"{name} is not a plankton study: one with feedback on two categories, and features "
            "of 0 and 1."
        )
    return trials


def _is_simulated(trials: pd.DataFrame) -> bool:
    return "simulated" in trials and bool(trials["simulated"].any())


def _named(parts: dict[str, pd.DataFrame], study: str) -> dict[str, pd.DataFrame]:
    return {study if len(parts) == 1 else f"{study}: {c}": part for c, part in parts.items()}


def _scored(trials: pd.DataFrame, window: int | None, notes: list[str]) -> dict[str, pd.DataFrame]:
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


def _plankton_findings(parts: dict[str, pd.DataFrame], findings: Findings) -> None:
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
            trials["p_a"] = model_findings(trials, condition, where, findings)


def _criterion_findings(groups: dict[str, pd.DataFrame], findings: Findings) -> None:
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
        signed = difference_name(earlier, later)
        with findings.attempt(f"comparison of trials to criterion, {signed}"):
            test = welch(lengths[later], lengths[earlier])
            findings.add("criterion_comparison", test, comparison=signed)


def _over_participants(values: pd.Series, by: list[str]) -> pd.DataFrame:
    return values.groupby(by).agg(n="size", mean="mean", se="sem").reset_index()


def _errors_by_stimulus(learning: pd.DataFrame) -> pd.DataFrame:
    judged = learning.dropna(subset="error")
    keys = ["stimulus", "most_likely"]
    own = judged.groupby([*keys, "participant"], observed=True)["error"].mean()
    table = _over_participants(own, keys).rename(columns={"mean": "error_rate"})
    return table.assign(se_bootstrap=own.groupby(keys).agg(_bootstrapped_se).to_numpy())


def _bootstrapped_se(rates: pd.Series) -> float:
    """Resampling participants, with a fixed seed so that the same data give the same figure."""
    samples = np.random.default_rng(0).choice(rates, (BOOTSTRAP_SAMPLES, len(rates)))
    return samples.mean(axis=1).std(ddof=1)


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
