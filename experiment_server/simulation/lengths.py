"""How long the sessions of a learning study are, and how many people it loses."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from categorylab.experiment_server.simulation.evidence import share_error
from categorylab.experiment_server.simulation.sessions import open_conditions
from categorylab.experiment_server.study.settings import Study

Z_95 = 1.96


def length_summary(study: Study, sessions: pd.DataFrame) -> pd.DataFrame:
    """A row a condition. Trials are those of people who missed no criterion; shares are of all."""
    rows = []
    for condition in open_conditions(study):
        own = sessions[sessions["condition"] == condition.name]
        left, missed = own["ended_by"] == "dropout", own["missed"]
        trials, kept = own["n_trials"][~left & ~missed], own["included"].mean()
        rows.append(
            {
                "condition": condition.name,
                "simulated": len(own),
                "mean_trials": trials.mean(),
                "mean_trials_se": trials.sem(),
                "sd_trials": trials.std(),
                "trials_5": trials.quantile(0.05),
                "median_trials": trials.median(),
                "trials_95": trials.quantile(0.95),
                "missed": missed.mean(),
                "missed_se": share_error(missed.mean(), len(own)),
                "dropped_out": left.mean(),
                "included": kept,
                "quota": condition.quota,
                "recruit": math.ceil(round(condition.quota / kept, 6)) if kept else None,
            }
        )
    return pd.DataFrame(rows).astype({"recruit": "Int64"})


def precision(summary: pd.DataFrame, sizes: Sequence[int]) -> pd.DataFrame:
    """For `n` who start: how many are included, and the 95% margin of their mean trials."""
    # Places are refilled, so the included stand in the proportions of the quotas.
    quota = summary["quota"].clip(lower=1)
    share = quota / (quota / summary["included"]).sum()
    reached = 1 - summary["missed"] - summary["dropped_out"]
    learners = (share * reached / summary["included"]).replace(0, np.nan)
    return pd.concat(
        [
            summary[["condition"]].assign(
                n=n,
                included=n * share,
                margin_trials=Z_95 * summary["sd_trials"] / np.sqrt(n * learners),
            )
            for n in sizes
        ],
        ignore_index=True,
    )
