"""Classical tests through pingouin, each with the n that it used and signed effects."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from categorylab.analysis.errors import AnalysisError

# Responses are of order 1, so a spread below this is rounding error.
LEAST_SPREAD = 1e-9


def welch(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """Welch's t for `first` minus `second`, with Cohen's d on the pooled SD and 95% intervals."""
    if min(len(first), len(second)) < 2:
        raise AnalysisError("It needs at least two participants in each group.")
    error = np.sqrt(first.var(ddof=1) / len(first) + second.var(ddof=1) / len(second))
    if error < LEAST_SPREAD:
        raise AnalysisError("The participants within each group do not differ at all.")
    test = _t_test(first, second, error, paired=False)

    import pingouin

    d = float(pingouin.compute_effsize(first, second, eftype="cohen"))
    d_low, d_high = pingouin.compute_esci(d, len(first), len(second), decimals=12)
    sizes = {"n_first": len(first), "n_second": len(second)}
    return sizes | test | {"d": d, "d_low": d_low, "d_high": d_high}


def paired(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """The paired t test for `first` minus `second`, and how often `first` is the larger."""
    if len(first) < 2:
        raise AnalysisError("It needs at least two participants with enough trials.")
    error = (first - second).std(ddof=1) / np.sqrt(len(first))
    if error < LEAST_SPREAD:
        raise AnalysisError("The difference is the same for every participant.")
    counts = {"n": len(first), "n_first_better": int((first > second + LEAST_SPREAD).sum())}
    return counts | _t_test(first, second, error, paired=True)


def mixed_anova(means: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """Condition x value on the participants who have every value, with Greenhouse-Geisser p."""
    complete = ~np.isnan(means).any(axis=1)
    n_conditions = len(np.unique(groups))
    means, groups = means[complete], groups[complete]
    n_people, n_values = means.shape
    if n_values < 2:
        raise AnalysisError("It needs responses at two or more stimulus values.")
    if len(np.unique(groups)) < n_conditions or n_people <= n_conditions:
        raise AnalysisError("Too few participants in a condition answered at every value.")
    residuals = means - pd.DataFrame(means).groupby(groups).transform("mean").to_numpy()
    between = residuals.mean(axis=1, keepdims=True)
    if min(between.std(), (residuals - between).std()) < LEAST_SPREAD:
        raise AnalysisError("The responses vary too little for its error terms.")

    import pingouin

    long = pd.DataFrame(
        {
            "participant": np.repeat(np.arange(n_people), n_values),
            "condition": np.repeat(groups, n_values),
            "value": np.tile(np.arange(n_values), n_people),
            "response": means.ravel(),
        }
    )
    with warnings.catch_warnings():
        # Mauchly's test, which we do not report, takes log(0) when everyone agrees at a value.
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("ignore", DeprecationWarning)  # pingouin's own use of pandas
        table = pingouin.mixed_anova(
            long, "response", "value", "participant", "condition", correction=True
        )
    corrected = table.get("p_GG_corr", table["p_unc"])
    return pd.DataFrame(
        {
            "effect": ["condition", "value", "interaction"],
            "n": n_people,
            "df1": table["DF1"],
            "df2": table["DF2"],
            "F": table["F"].clip(lower=0),
            "p": table["p_unc"],
            "epsilon": table["eps"].fillna(1.0),
            "p_corrected": corrected.fillna(table["p_unc"]),
            "partial_eta_squared": table["np2"].clip(lower=0),
        }
    )


def _t_test(first: np.ndarray, second: np.ndarray, error: float, paired: bool) -> dict[str, Any]:
    import pingouin

    with warnings.catch_warnings():
        # From the power and Bayes factor that it also computes, and from one constant group.
        warnings.simplefilter("ignore", RuntimeWarning)
        test = pingouin.ttest(first, second, paired=paired, correction=True).iloc[0]
    difference = first.mean() - second.mean()
    margin = stdtrit(test["dof"], 0.975) * error  # pingouin rounds its interval to two decimals
    return {
        "mean_first": first.mean(),
        "mean_second": second.mean(),
        "difference": difference,
        "low": difference - margin,
        "high": difference + margin,
        "t": test["T"],
        "df": test["dof"],
        "p": test["p_val"],
    }
