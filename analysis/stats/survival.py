"""Trials to criterion, in which whoever never got there is censored and not dropped."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from categorylab.analysis.criterion import Criterion
from categorylab.analysis.data import cells
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.holm import holm
from categorylab.analysis.stats.result import ALL_CONDITIONS, MOST_CONDITIONS, QUARTILES, Findings
from categorylab.analysis.stats.stages import stages


def outcomes(stage: pd.DataFrame, criterion: tuple[int, int] | None = None) -> pd.DataFrame:
    """A row a person: `trials` done until they `reached` the criterion, or stopped.

    `criterion` asks for so many right of the last so many, in place of what the data say.
    """
    people = stage.groupby("participant").agg(
        condition=("condition", "first"), trials=("trial", "size")
    )
    said = pd.Series(False, stage.index)
    if "criterion_window" in stage:
        said |= stage["criterion_window"] > 0
    if "criterion_met" in stage:
        said |= cells.flags(stage["criterion_met"], default=False)
    people["reached"] = said.groupby(stage["participant"]).any()
    if criterion:
        right, window = criterion
        if not 0 < right <= window:
            raise AnalysisError("Give `criterion=` as so many right of so many, as in 9 of 10.")
        rule = Criterion(window, window - right)
        for participant, correct in stage.groupby("participant")["correct"]:
            met = rule.met_after_each((0, answer > 0.5) for answer in correct)
            first = next((n for n, is_met in enumerate(met, 1) if is_met), 0)
            people.loc[participant, ["trials", "reached"]] = first or len(correct), first > 0
    return people.reset_index()


def excluded_for_missing_it(trials: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """The trials of those whose only fault is to have missed the criterion."""
    excluded = trials[~trials["included"]]
    if "exclusion_reason" not in trials:
        return excluded[:0]
    missed = excluded[excluded["exclusion_reason"].astype("str").str.fullmatch("criterion[^;]*")]
    if len(missed):
        findings.notes.append(
            f"Trials to criterion also count the {missed['participant'].nunique():,} who are "
            "excluded only for missing it, as censored. The other analyses leave them out."
        )
    return missed


def criterion_findings(
    rows: pd.DataFrame, criterion: tuple[int, int] | None, findings: Findings
) -> None:
    for name, stage in stages(rows, "learn"):
        people = outcomes(stage, criterion)
        had_one = "criterion_met" in stage and stage["criterion_met"].notna().any()
        if not (criterion or had_one or people["reached"].any()):
            continue
        conditions = cells.in_order(people["condition"])
        for condition in conditions:
            curve = kaplan_meier(people[people["condition"] == condition])
            findings.add("criterion_curves", curve, stage=name, condition=condition)
            findings.add("criterion_survival", _summary(curve), stage=name, condition=condition)
        if not 1 < len(conditions) <= MOST_CONDITIONS:
            continue
        with findings.attempt(f"test of trials to criterion in {name}"):
            tests = [{"comparison": ALL_CONDITIONS} | log_rank(people)]
            for pair in combinations(conditions, 2) if len(conditions) > 2 else ():
                own = people[people["condition"].isin(pair)]
                if own["reached"].any():
                    tests.append({"comparison": " vs ".join(pair[::-1])} | log_rank(own))
            table = pd.DataFrame(tests)
            table["p_holm"] = holm(table["p"][1:]) if len(table) > 1 else np.nan
            findings.add("criterion_tests", table, stage=name)


def kaplan_meier(people: pd.DataFrame) -> pd.DataFrame:
    """The share who have reached the criterion, at each trial on which someone stopped."""
    table = people.groupby("trials")["reached"].agg(n_stopped="size", n_reached="sum")
    table.insert(0, "n_at_risk", table["n_stopped"][::-1].cumsum())
    table["share_reached"] = 1 - (1 - table["n_reached"] / table["n_at_risk"]).cumprod()
    return table.reset_index()


def _summary(curve: pd.DataFrame) -> dict[str, Any]:
    def quantile(share: float) -> float:
        """Where the curve runs level at exactly this share, the middle of that stretch."""
        reached = curve["share_reached"].round(9)
        return pd.Series(
            [curve["trials"][at].min() for at in (reached >= share, reached > share)]
        ).mean()

    counts = {"n": curve["n_at_risk"].iloc[0], "n_reached": curve["n_reached"].sum()}
    return counts | {k: quantile(q) for k, q in QUARTILES.items()} | {"most": curve["trials"].max()}


def log_rank(people: pd.DataFrame) -> dict[str, Any]:
    """For any number of conditions; SciPy's takes two."""
    if not people["reached"].any():
        raise AnalysisError("Nobody reached the criterion.")
    stopped, reached = (
        people.pivot_table("reached", "trials", "condition", how, fill_value=0).to_numpy(float)
        for how in ("count", "sum")
    )
    at_risk = stopped[::-1].cumsum(axis=0)[::-1]
    n, events = at_risk.sum(axis=1), reached.sum(axis=1)
    share = at_risk / n[:, None]
    weight = events * (n - events) / np.maximum(n - 1, 1)
    excess = reached.sum(axis=0) - events @ share
    covariance = np.diag(weight @ share) - (weight * share.T) @ share
    df = np.linalg.matrix_rank(covariance, 1e-9)
    chi2 = excess @ np.linalg.pinv(covariance, 1e-9) @ excess if df else 0.0
    return {"n": len(people), "chi2": chi2, "df": df, "p": chdtrc(df, chi2) if df else 1.0}
