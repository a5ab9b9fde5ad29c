"""Comparing conditions on test responses along one feature, after Hendrickson et al. (2019)."""

from dataclasses import asdict
from itertools import combinations

import numpy as np
import pandas as pd

from categorylab.analysis.data.factors import difference_name
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.bayes_factors import bayes_factors, posterior_difference
from categorylab.analysis.stats.boundaries import boundaries, boundary_summary
from categorylab.analysis.stats.classical import mixed_anova, welch
from categorylab.analysis.stats.gradients import Gradients, gradients
from categorylab.analysis.stats.missing_cells import adjusted_means, is_confounded, shared_values
from categorylab.analysis.stats.result import ALL_CONDITIONS, MOST_CONDITIONS, Findings
from categorylab.analysis.stats.stages import over_people

SENSITIVITY_SCALES = (0.125, 0.25, 0.5, 0.707, 1.0, 2.0)
CONFOUNDED = (
    "conditions share no value in the critical range, so an effect of condition cannot be told "
    "from an effect of stimulus value."
)


def line_findings(
    trials: pd.DataFrame, limits: tuple[float, float] | None, scale: float, findings: Findings
) -> None:
    """Without the `limits` of a critical range, the gradients are only described."""
    for kind, means in gradients(trials).items():
        whole = Gradients.of_means(means, "x1")
        if len(whole.conditions) > MOST_CONDITIONS:
            raise AnalysisError(
                f"At most {MOST_CONDITIONS} conditions can be compared, and the condition column "
                f"has {len(whole.conditions)} different names."
            )
        findings.add("gradients", over_people(means, ["x1"]).drop(columns="sd"), response_type=kind)
        findings.add("boundaries", own := boundaries(whole), response_type=kind)
        findings.add(
            "boundary_summary", boundary_summary(own, whole.conditions), response_type=kind
        )
        if limits:
            with findings.attempt(f"comparison of {kind}s"):
                _compare(_critical(whole, limits, kind, findings), kind, scale, findings)


def _critical(
    whole: Gradients, limits: tuple[float, float], kind: str, findings: Findings
) -> Gradients:
    data = whole.between(*limits)
    if not data.conditions:
        raise AnalysisError(
            f"No test value lies in the critical range, {limits[0]:g} to {limits[1]:g}; x1 runs "
            f"from {whole.values[0]:g} to {whole.values[-1]:g}. Choose another critical range."
        )
    if absent := len(whole.means) - len(data.means):
        findings.notes.append(
            f"{absent} of {len(whole.means)} participants gave no {kind} in the critical range."
        )
    if len(data.conditions) == 1:
        raise AnalysisError(
            f"It needs two conditions, and only “{data.conditions[0]}” has {kind}s in the "
            "critical range."
        )
    incomplete = int(np.isnan(data.means).any(axis=1).sum())
    if incomplete and np.triu(shared_values(data), 1).any():
        findings.notes.append(
            f"{incomplete} of {len(data.means)} participants lack a {kind} at some critical value. "
            "The Bayes factors use every response. Welch's test uses everyone too, with each "
            "person's mean adjusted for the values they lack. The ANOVA has to leave them out."
        )
    return data


def _compare(data: Gradients, kind: str, scale: float, findings: Findings) -> None:
    if len(data.conditions) > 2 and is_confounded(data):
        findings.notes.append(f"No comparison of {kind}s, {ALL_CONDITIONS}. Some {CONFOUNDED}")
    elif len(data.conditions) > 2:
        _models(data, kind, ALL_CONDITIONS, scale, findings)
    for earlier, later in combinations(data.conditions, 2):
        pair, signed = data.of(earlier, later), difference_name(earlier, later)
        if is_confounded(pair):
            findings.notes.append(
                f"No comparison of {kind}s, {later} vs {earlier}. The {CONFOUNDED}"
            )
            continue
        labels = {"response_type": kind, "comparison": signed, "first": later, "second": earlier}
        if _models(pair, kind, f"{later} vs {earlier}", scale, findings):
            difference = asdict(posterior_difference(pair.means, pair.groups, scale=scale))
            findings.add("differences", {"n": len(pair.means)} | difference, **labels)
        with findings.attempt(f"Welch's test for {kind}s, {signed}"):
            overall = adjusted_means(pair)
            test = welch(overall[pair.groups == 1], overall[pair.groups == 0])
            findings.add("welch", test, **labels)


def _models(data: Gradients, kind: str, comparison: str, scale: float, findings: Findings) -> bool:
    """Add the Bayes factors and the ANOVA; say whether there were Bayes factors to add."""
    labels = {"response_type": kind, "comparison": comparison}
    done = False
    with findings.attempt(f"Bayes factors for {kind}s, {comparison}"):
        for r in sorted({scale, *SENSITIVITY_SCALES}):
            for model, factor in bayes_factors(data.means, data.groups, scale=r).items():
                row = {"model": model} | factor.columns
                findings.add("prior_sensitivity", row, **labels, prior_scale=r)
                if r == scale:
                    extra = {"n": len(data.means), "prior_scale": r}
                    findings.add("bayes_factors", row | labels | extra)
        done = True
    with findings.attempt(f"mixed ANOVA for {kind}s, {comparison}"):
        findings.add("anova", mixed_anova(data.means, data.groups), **labels)
    return done
