"""From many replications' Bayes factors to chances, and to a number of people to recruit."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

TEST = ["response_type", "comparison", "model"]


def share_error(share: pd.Series, n: pd.Series | int) -> pd.Series:
    """Agresti and Coull's standard error, which does not claim certainty at 0 or 1."""
    drawn_in = (share * n + 2) / (n + 4)
    return (drawn_in * (1 - drawn_in) / (n + 4)) ** 0.5


def chances(
    factors: pd.DataFrame, differs: Mapping[tuple[str, str], bool], threshold: float
) -> pd.DataFrame:
    """A row for each test and sample size. `differs` is the truth, by response type and name."""
    evidence, bar = factors["log10_bf"], math.log10(threshold)
    marked = factors.assign(
        is_for=evidence >= bar, is_against=evidence <= -bar, failed=evidence.isna()
    )
    marked["order"] = marked.groupby(TEST, sort=False).ngroup()
    table = marked.groupby(["order", *TEST, "n"]).agg(
        included=("included", "mean"),
        compared=("compared", "mean"),
        difference=("difference", "mean"),
        difference_sd=("difference", "std"),
        median_log10_bf=("log10_bf", "median"),
        p_for=("is_for", "mean"),
        p_against=("is_against", "mean"),
        p_not_computed=("failed", "mean"),
        replications=("is_for", "size"),
    )
    table = table.reset_index().drop(columns="order")
    real = [differs[key] for key in zip(table["response_type"], table["comparison"], strict=True)]
    table.insert(3, "truth", np.where(real, "effect", "no effect"))
    table["p_inconclusive"] = (1 - table["p_for"] - table["p_against"]).round(12)
    table["power"] = table["p_for"].where(real, table["p_against"])
    table["p_misleading"] = table["p_against"].where(real, table["p_for"])
    for column in ("p_for", "p_against", "power", "p_misleading"):
        error = share_error(table[column], table["replications"])
        table.insert(table.columns.get_loc(column) + 1, f"{column}_se", error)
    return table.assign(threshold=threshold)


def recruitment(table: pd.DataFrame, target: float) -> pd.DataFrame:
    """For each test, how many must start for the power to reach `target` and stay there."""
    return pd.DataFrame(
        dict(zip([*TEST, "truth"], key, strict=True)) | {"target": target} | _needed(curve, target)
        for key, curve in table.groupby([*TEST, "truth"], sort=False)
    ).astype({"recruit": "Int64", "included": "Int64"})


def _needed(curve: pd.DataFrame, target: float) -> dict[str, object]:
    n, power, included = (curve[column].to_numpy() for column in ("n", "power", "included"))
    short = np.flatnonzero(power < target)
    if power[-1] < target:
        advice = f"not reached in this range: {n[-1]:,} people give {power[-1]:.1%}"
        return {"recruit": None, "included": None, "advice": advice}
    if short.size:
        around = slice(short[-1], short[-1] + 2)
        recruit = math.ceil(round(np.interp(target, power[around], n[around]), 6))
        caveat = "interpolated between {:,} and {:,}".format(*n[around])
    else:
        recruit, caveat = n[0], "the fewest tried; fewer may do"
    kept = math.ceil(np.interp(recruit, n, included))
    advice = f"recruit {recruit:,}, of whom {kept:,} will be included ({caveat})"
    return {"recruit": recruit, "included": kept, "advice": advice}


def condition_summary(sums: pd.DataFrame) -> pd.DataFrame:
    """Who is lost, and how the rest respond on average over the critical values."""
    total = sums.groupby("condition", sort=False).sum()
    mean = total["sum"] / total["answered"]
    table = {
        "simulated": total["started"],
        "dropped_out": 1 - total["finished"] / total["started"],
        "excluded": (total["finished"] - total["included"]) / total["started"],
        "mean": mean,
        "sd_between_people": (total["squares"] / total["answered"] - mean**2).clip(0) ** 0.5,
    }
    return pd.DataFrame(table).reset_index()
