"""Setting fitted parameters and best models beside the true ones."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.stats.comparison import CRITERIA, compare, summarise
from categorylab.analysis.stats.result import ALL_CONDITIONS
from categorylab.experiment_server.simulation.generators import Generator

ESTIMATES = ["model", "parameter", "scale", "participant", "condition", "true", "fitted"]
FLAGS = {"on_bound": "on a bound", "not_identified": "not identified"}
MEASURES = ["bias", "bias_se", "median_error", "rmse", "correlation", "rank_correlation", "exact"]
FEWEST_FOR_A_CORRELATION = 3


def estimates(
    fits: pd.DataFrame, source: Generator, truths: Mapping[str, Mapping[str, float]]
) -> pd.DataFrame:
    """A row for each person and each estimated parameter of their own model."""
    own = fits[(fits["model"] == source.model.name) & (fits["not_fitted"] == "")]
    rows = []
    for fit in own.to_dict("records"):
        true = source.model.values(
            truths[fit["participant"]], source.x.shape[1], source.n_categories
        )
        estimated = [source.parameters[name] for name in fit["estimated"].split()]
        # A lone weight takes what the others leave, and a grid of one point leaves no choice.
        lone = sum(parameter.weight is True for parameter in estimated) == 1
        for parameter in estimated:
            if (parameter.weight and lone) or len(parameter.grid) == 1:
                continue
            name, flags = parameter.name, fit["flags"].split("; ")
            rows.append(
                [
                    *(fit["model"], name, source.scale(name), fit["participant"], fit["condition"]),
                    *(float(true[name]), fit[name]),
                    *(f"{name} {words}" in flags for words in FLAGS.values()),
                ]
            )
    kinds = {"true": float, "fitted": float} | dict.fromkeys(FLAGS, bool)
    return pd.DataFrame(rows, columns=[*ESTIMATES, *FLAGS]).astype(kinds)


def parameters(estimates: pd.DataFrame) -> pd.DataFrame:
    """A row for each parameter, over everyone and then in each of several conditions."""
    rows = []
    for (model, parameter), own in estimates.groupby(["model", "parameter"], sort=False):
        groups = list(own.groupby("condition")) if own["condition"].nunique() > 1 else []
        rows += [
            {"model": model, "parameter": parameter, "condition": name} | _measures(group)
            for name, group in [(ALL_CONDITIONS, own), *groups]
        ]
    columns = ["model", "parameter", "condition", "n", *MEASURES, *FLAGS, "note"]
    return pd.DataFrame(rows, columns=columns)


def _measures(own: pd.DataFrame) -> dict[str, object]:
    true, fitted, scale = own["true"], own["fitted"], own["scale"].iloc[0]
    error = fitted - true
    row: dict[str, object] = {"n": len(own), **own[list(FLAGS)].mean()}
    obstacle = _obstacle_to_a_correlation(true, fitted)
    if scale in ("grid", "category"):
        row["exact"] = (error == 0).mean()
    if scale == "category":
        obstacle = f"a label, found for {row['exact']:.0%}"
    else:
        row |= {"bias": error.mean(), "bias_se": error.sem(), "median_error": error.median()}
        row["rmse"] = np.sqrt((error**2).mean())
    if not obstacle:
        row["correlation"] = true.corr(fitted)
        row["rank_correlation"] = true.rank().corr(fitted.rank())
    notes = [obstacle]
    notes += [f"{words} for {row[flag]:.0%}" for flag, words in FLAGS.items() if row[flag]]
    return row | {"note": "; ".join(filter(None, notes))}


def _obstacle_to_a_correlation(true: pd.Series, fitted: pd.Series) -> str:
    if len(true) < FEWEST_FOR_A_CORRELATION:
        return "too few people for a correlation"
    if true.round(12).nunique() == 1:
        return f"no correlation, as the true value is always {true.iloc[0]:g}"
    if fitted.round(12).nunique() == 1:
        return f"no correlation, as every fit gave {fitted.iloc[0]:g}"
    return ""


def confusion(fits: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """For the people of each model: the share whom each model fits best. Ties are split."""
    rows = []
    for truth in models:
        own = fits[(fits["generated_by"] == truth) & (fits["not_fitted"] == "")]
        wins = summarise(compare(own)).set_index("model") if len(own) else pd.DataFrame()
        n = int(wins["participants"].iloc[0]) if len(wins) == len(models) else 0
        rows += [
            {"generated_by": truth, "fitted": model, "n": n}
            | {f"best_{c}": wins.at[model, f"best_{c}"] / n if n else np.nan for c in CRITERIA}
            for model in models
        ]
    return pd.DataFrame(rows)
