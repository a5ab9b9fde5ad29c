"""Which model describes each participant best, by AIC and BIC."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.scoring import fitted_by
from categorylab.analysis.stats.random_effects import COLUMNS, random_effects

CRITERIA = ("aic", "bic")
TIE = 1e-4
KEPT = ["n_trials", "n_parameters", "log_likelihood", *CRITERIA, "cv_log_likelihood", "by"]
OVER_PEOPLE = {"participant": "size", "best_aic": "sum", "best_bic": "sum"}
OVER_PEOPLE |= {"aic_weight": "mean", "bic_weight": "mean", "aic": "sum", "bic": "sum"}
OVER_PEOPLE |= dict.fromkeys(COLUMNS, "first") | {"cv_log_likelihood": "sum"}


def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """One row for each participant and fitted model, from fits of the same trials.

    Adds `delta_aic`, `aic_weight` and `best_aic`, and the same for BIC. `best_aic` is 1 for the
    winner and 0 for the rest; models that tie share the 1.
    """
    fitted = fits[fits["aic"].notna()]
    by = fitted_by(fits)
    columns = ["participant", "condition", *by, "model", *KEPT]
    table = fitted[[column for column in columns if column in fitted]].reset_index(drop=True)
    if table.duplicated(["participant", *by, "model"]).any():
        raise AnalysisError("A participant has two fits under one model name; rename one model.")
    person = table.groupby(["participant", *by], dropna=False).ngroup()
    if (table["n_trials"].groupby(person).nunique() > 1).any():
        raise AnalysisError(
            "The models were scored on different trials, so they cannot be compared. "
            "Fit them in one call, or skip the same trials in each."
        )
    for criterion in CRITERIA:
        delta = table[criterion] - table[criterion].groupby(person).transform("min")
        table[f"delta_{criterion}"] = delta
        for name, share in (
            (f"{criterion}_weight", np.exp(-delta / 2)),
            (f"best_{criterion}", (delta < TIE).astype(float)),
        ):
            table[name] = share / share.groupby(person).transform("sum")
    maximised = (fitted["loss"] == "likelihood").to_numpy() if "loss" in fitted else True
    table["note"] = np.where(maximised, "", "not a maximum-likelihood fit, so AIC and BIC run high")
    return table.sort_values(["participant", *by], kind="stable", ignore_index=True)


def summarise(comparison: pd.DataFrame, by: str | Sequence[str] = ()) -> pd.DataFrame:
    """One row a model, best total BIC first, over the participants whom every model fitted.

    With `by`, such as "condition", there are such rows for each of its values, as there are for
    each value that the fits were split by. `frequency`, `exceedance` and `protected_exceedance`
    are those of `random_effects`, on the evidence that BIC approximates.
    """
    split = fitted_by(comparison)
    groups = list(dict.fromkeys([*([by] if isinstance(by, str) else by), *split]))
    n_fitted = comparison.groupby(["participant", *split], dropna=False)["model"].transform("size")
    # A model may apply in one condition only.
    within = [comparison[name] for name in groups] or [np.zeros(len(comparison))]
    n_models = comparison["model"].groupby(within, dropna=False).transform("nunique")
    complete = comparison[n_fitted == n_models].assign(**dict.fromkeys(COLUMNS, np.nan))
    for _, own in complete.groupby(groups or np.zeros(len(complete)), dropna=False):
        bic = own.pivot(index="participant", columns="model", values="bic")
        complete.loc[own.index, COLUMNS] = random_effects(-bic / 2).loc[own["model"]].to_numpy()
    how = {name: how for name, how in OVER_PEOPLE.items() if name in complete}
    summary = complete.groupby([*groups, "model"], sort=False, dropna=False).agg(how)
    summary = summary.rename(columns={"participant": "participants"}).reset_index()
    return summary.sort_values([*groups, "bic"], kind="stable", ignore_index=True)


def best_models(fits: pd.DataFrame) -> pd.DataFrame:
    """Each participant's row of the fits with the lowest BIC, for each value they were split by."""
    fitted = fits[fits["bic"].notna()].reset_index(drop=True)
    each = fitted.groupby(["participant", *fitted_by(fits)], sort=False, dropna=False)
    return fitted.loc[each["bic"].idxmin()].reset_index(drop=True)
