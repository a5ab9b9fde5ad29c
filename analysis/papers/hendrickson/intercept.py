"""Footnote 6: the value-only model against one with only an intercept for each participant."""

import math

import pandas as pd

from categorylab.analysis.stats.bayes_factors import against_intercept
from categorylab.analysis.stats.gradients import gradients, responses
from categorylab.analysis.stats.result import Findings


def intercept_findings(
    trials: pd.DataFrame, limits: tuple[float, float], scale: float, findings: Findings
) -> None:
    for kind, response in responses(trials).items():
        data = gradients(trials, response).between(*limits)
        # The other Bayes factors fail for the same reasons, and have said why.
        with Findings().attempt(""):
            factor = against_intercept(data.means, data.groups, scale=scale)
            row = {"n": len(data.means), "bf": factor.bf, "error": factor.error}
            row["log10_bf"] = factor.log_bf / math.log(10)
            findings.add("intercept_only", row, response_type=kind)
