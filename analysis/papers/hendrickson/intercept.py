"""Footnote 6: the value-only model against one with only an intercept for each participant."""

from contextlib import suppress

import pandas as pd

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.bayes_factors import against_intercept
from categorylab.analysis.stats.gradients import Gradients, gradients
from categorylab.analysis.stats.result import Findings


def intercept_findings(
    trials: pd.DataFrame, limits: tuple[float, float], scale: float, findings: Findings
) -> None:
    for kind, means in gradients(trials).items():
        data = Gradients.of_means(means, "x1").between(*limits)
        # The other Bayes factors fail for the same reasons, and have said why.
        with suppress(AnalysisError):
            factor = against_intercept(data.means, data.groups, scale=scale)
            findings.add("intercept_only", factor.columns, response_type=kind, n=len(data.means))
