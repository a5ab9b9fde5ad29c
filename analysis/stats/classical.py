"""Classical tests through pingouin, each with the n that it used and signed effects."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from categorylab.analysis.errors import AnalysisError

# Responses are of order 1, so a spread below this is rounding error.
LEAST_SPREAD = 1e-9
_TOO_ALIKE = "The responses vary too little for its error terms."


def welch(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """Welch's t for `first` minus `second`, with Cohen's d on the pooled SD and 95% intervals."""
    if min(len(first), len(second)) < 2:
        raise AnalysisError("It needs at least two participants in each group.")
    error = np.sqrt(first.var(ddof=1) / len(first) + second.var(ddof=1) / len(second))
    if error < LEAST_SPREAD:
        raise AnalysisError("The participants within each group do not differ at all.")
    test = _t_test(first, second, error, paired=False)
    d = float(_quietly("compute_effsize", first, second, eftype="cohen"))
    d_low, d_high = _quietly("compute_esci", d, len(first), len(second), decimals=12)
    sizes = {"n_first": len(first), "n_second": len(second)}
    spreads = {name: test.pop(name) for name in ("sd_first", "sd_second")}
    return sizes | test | {"d": d, "d_low": d_low, "d_high": d_high} | spreads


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
    long = _complete(means, groups)
    if long.groupby("participant")["residual"].mean().std() < LEAST_SPREAD:
        raise AnalysisError(_TOO_ALIKE)
    table = _quietly("mixed_anova", long, "response", "value", "participant", "condition", True)
    return _effects(table, ["condition", "value", "interaction"], long["participant"].nunique())


def repeated_anova(means: np.ndarray) -> pd.DataFrame:
    """The effect of value in one condition."""
    long = _complete(means, np.zeros(len(means)))
    table = _quietly("rm_anova", long, "response", "value", "participant", True, effsize="np2")
    table = table.rename(columns={"ddof1": "DF1", "ddof2": "DF2"})
    return _effects(table, ["value"], long["participant"].nunique())


def anova(values: np.ndarray, design: pd.DataFrame) -> pd.DataFrame:
    """Between participants, by type III sums of squares. `design` has a column a factor."""
    # Plain names, since they go into a formula.
    names = {f"f{at}": name for at, name in enumerate(design)}
    long = design.set_axis(list(names), axis="columns").assign(response=values)
    cells = long.groupby(list(names))["response"]
    if len(values) <= cells.ngroups:
        raise AnalysisError("It needs more than one participant in a condition.")
    if not cells.std().max() >= LEAST_SPREAD:
        raise AnalysisError(_TOO_ALIKE)
    table = _quietly("anova", long, "response", list(names), ss_type=3, detailed=True)
    table = table[:-1].assign(DF1=table["DF"], DF2=table["DF"].iloc[-1], eps=1.0)
    effects = [" × ".join(names[f] for f in source.split(" * ")) for source in table["Source"]]
    return _effects(table, effects, len(values))


def _complete(means: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    complete = ~np.isnan(means).any(axis=1)
    n_conditions = len(np.unique(groups))
    means, groups = means[complete], groups[complete]
    n_people, n_values = means.shape
    if n_values < 2:
        raise AnalysisError("It needs responses at two or more stimulus values.")
    if len(np.unique(groups)) < n_conditions or n_people <= n_conditions:
        raise AnalysisError("Too few participants in a condition answered at every value.")
    residuals = means - pd.DataFrame(means).groupby(groups).transform("mean").to_numpy()
    if (residuals - residuals.mean(axis=1, keepdims=True)).std() < LEAST_SPREAD:
        raise AnalysisError(_TOO_ALIKE)
    return pd.DataFrame(
        {
            "participant": np.repeat(np.arange(n_people), n_values),
            "condition": np.repeat(groups, n_values),
            "value": np.tile(np.arange(n_values), n_people),
            "response": means.ravel(),
            "residual": residuals.ravel(),
        }
    )


def _quietly(test: str, *args: Any, **kwargs: Any) -> Any:
    import pingouin

    with warnings.catch_warnings():
        # From what it computes besides: Mauchly's test, a t test's power and Bayes factor.
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("ignore", DeprecationWarning)  # pingouin's own use of pandas
        return getattr(pingouin, test)(*args, **kwargs)


def _effects(table: pd.DataFrame, names: list[str], n: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "effect": names,
            "n": n,
            "df1": table["DF1"].astype(int),
            "df2": table["DF2"].astype(int),
            "F": table["F"].clip(lower=0),
            "p": table["p_unc"],
            "epsilon": table["eps"].fillna(1.0),
            "p_corrected": table.get("p_GG_corr", table["p_unc"]).fillna(table["p_unc"]),
            "partial_eta_squared": table["np2"].clip(lower=0),
        }
    )


def _t_test(first: np.ndarray, second: np.ndarray, error: float, paired: bool) -> dict[str, Any]:
    test = _quietly("ttest", first, second, paired=paired, correction=True).iloc[0]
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
        "sd_first": first.std(ddof=1),
        "sd_second": second.std(ddof=1),
    }
