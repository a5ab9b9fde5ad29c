"""Choose and run the analysis that fits a trial table."""

from collections.abc import Mapping
from typing import Literal

import pandas as pd

from categorylab.analysis.data.trials import (
    feature_columns,
    is_standard,
    keep_included,
    prepare_trials,
)
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.papers.jarecki.contrasts import (
    criterion_findings,
    plankton_findings,
    scored,
)
from categorylab.analysis.stats.bayes_factors import FIXED_SCALE
from categorylab.analysis.stats.gradient_contrasts import line_findings
from categorylab.analysis.stats.gradients import CRITICAL_RANGE, range_in_data_units, responses
from categorylab.analysis.stats.result import Contrast, Findings, NothingToAnalyse


def contrast(
    trials: pd.DataFrame,
    *,
    critical_range: tuple[float, float] = CRITICAL_RANGE,
    prior_scale: float = FIXED_SCALE,
    criterion_window: int | None = None,
    name: str = "this study",
    compare_with: Mapping[str, pd.DataFrame] | None = None,
) -> Contrast:
    """Hendrickson et al.'s (2019) analysis of a line study, or Jarecki et al.'s (2018) of plankton.

    `critical_range` and `prior_scale` are for line studies. For plankton studies,
    `criterion_window` overrides what the data say about how sessions ended (0 for no criterion),
    and `compare_with` holds further studies, by name, for trials to criterion.
    """
    findings = Findings()
    trials = prepare_trials(trials)
    simulated = is_simulated(trials)
    if not trials["included"].any():
        raise NothingToAnalyse("Every participant is excluded, so there is nobody to analyse.")
    trials, left_out = keep_included(_analysed_columns(trials))
    kind = _kind(trials)

    limits = None
    if kind == "lines":
        if compare_with:
            raise AnalysisError("Only plankton studies can be compared with another study.")
        limits = range_in_data_units(trials, critical_range)
        line_findings(trials, limits, prior_scale, findings)
        options = {
            "Critical range": "{:g} to {:g}".format(*limits),
            "Prior scale": f"{prior_scale:g}",
        }
    else:
        parts = scored(trials, criterion_window, findings.notes)
        groups = _named(parts, name) if compare_with else parts
        for other_name, other in (compare_with or {}).items():
            other = prepare_trials(other)
            if is_simulated(other) and not simulated:
                findings.notes.append(f"{other_name}: its participants are simulated.")
            more = _other_study(other, other_name, criterion_window, findings)
            if groups.keys() & more.keys():
                raise AnalysisError(f"Both studies are called {other_name}. Rename one of them.")
            groups |= more
        criterion_findings(groups, findings)
        plankton_findings(parts, findings)
        window = "from the data" if criterion_window is None else str(criterion_window)
        options = {
            "Criterion window": window,
            "Compared with": ", ".join(compare_with or ["nothing"]),
        }
    return Contrast(
        kind, findings.tables(), findings.notes, trials, left_out, simulated, options, limits
    )


def is_simulated(table: pd.DataFrame) -> bool:
    if "simulated" not in table:
        return False
    return any(str(flag).lower() in ("true", "1", "1.0") for flag in table["simulated"].unique())


def _analysed_columns(trials: pd.DataFrame) -> pd.DataFrame:
    """An export has dozens more, and every subset of its rows would copy them."""
    extra = ("exclusion_reason", "most_likely", "criterion_window")
    return trials[[name for name in trials if is_standard(name) or name in extra]]


def _kind(trials: pd.DataFrame) -> Literal["lines", "plankton"]:
    features = trials[feature_columns(trials)]
    learns = ((trials["phase"] == "learn") & trials["choice"].notna()).any()
    if learns and ((features == 0) | (features == 1)).all(axis=None):
        return "plankton"
    if features.shape[1] == 1 and responses(trials):
        return "lines"
    if trials[["choice", "rating"]].isna().all(axis=None):
        raise NothingToAnalyse("Nobody has given a response, so there is nothing to analyse.")
    raise NothingToAnalyse(
        "These data are neither a line study (test responses to stimuli with one feature) nor a "
        "plankton study (choices with feedback on features coded 0 and 1), so neither paper's "
        "analysis applies. Models can still be fitted to them with `fit`."
    )


def _named(parts: dict[str, pd.DataFrame], study: str) -> dict[str, pd.DataFrame]:
    return {study if len(parts) == 1 else f"{study}: {c}": part for c, part in parts.items()}


def _other_study(
    trials: pd.DataFrame, name: str, window: int | None, findings: Findings
) -> dict[str, pd.DataFrame]:
    if not trials["included"].any():
        findings.notes.append(f"{name}: every participant is excluded.")
        return {}
    trials, left_out = keep_included(trials)
    if _kind(trials) != "plankton":
        raise AnalysisError(f"{name} is not a plankton study, so it has no trials to criterion.")
    notes = [str(left_out)] if left_out.n else []
    parts = scored(trials, window, notes)
    findings.notes += [f"{name}: {note}" for note in notes]
    return _named(parts, name)
