"""Whether the conditions differ in a model's parameters, where that can be found out quickly."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.data.factors import Factors
from categorylab.analysis.fitting import fit
from categorylab.analysis.fitting.hierarchy.group_fits import FEWEST_PEOPLE, MOST_CONDITIONS
from categorylab.analysis.fitting.hierarchy.posterior import grid_sizes
from categorylab.analysis.fitting.hierarchy.scales import Scales
from categorylab.analysis.fitting.plan import Plan
from categorylab.analysis.fitting.space import Options
from categorylab.analysis.models import Model, get_model
from categorylab.analysis.stats.result import Findings

MOST_WORK = 1.5e9  # as `Layout.work` counts it: some seconds
WORK_A_CELL = 1000  # of the chains, for one person


def parameter_findings(
    trials: pd.DataFrame, models: Sequence[str | Model], factors: Factors, findings: Findings
) -> None:
    """By the model that is best for most people, among those that learn and are quick enough."""
    sizes = trials.groupby("condition")["participant"].nunique()
    if not 2 <= len(sizes) <= MOST_CONDITIONS:
        return
    if sizes.min() < FEWEST_PEOPLE:
        findings.notes.append(
            f"The conditions' parameters are not compared, since {sizes.idxmin()} has fewer than "
            f"{FEWEST_PEOPLE} participants."
        )
        return
    ranked, slow = list(map(get_model, models)), []
    if "model_comparison" in findings:
        wins = findings["model_comparison"].groupby("model")["n_best"].sum()
        ranked.sort(key=lambda model: -wins.get(model.name, 0))
    for model in (model for model in ranked if model.learns):
        if (work := _work(trials, model)) is None:
            continue
        if work > MOST_WORK:
            slow.append(model.name)
            continue
        with findings.attempt(f"comparison of the parameters of {model.name}"):
            fits = fit(trials, model, hierarchical=True, factors=factors, steps=0)
            n = fits[fits["not_fitted"] == ""].groupby("condition").size()
            group = fits.group.assign(n=fits.group["condition"].map(n).astype("Int64"))
            if (group["quantity"] == "difference").any():
                findings.add("group", group)
        break
    if slow:
        findings.notes.append(
            f"Comparing the conditions' parameters takes a while for {' and '.join(slow)} on these "
            "data, so it is left to a hierarchical fit, which the fit command makes on request."
        )


def _work(trials: pd.DataFrame, model: Model) -> float | None:
    """None if there is nothing to compare."""
    plan = Plan.usual(trials, model, Options({}, (), {}))
    data, who = plan.data, plan.fitted
    if data.units["condition"].iloc[who].nunique() < 2:
        return None
    scales = Scales.of(plan)
    if not (k := len(scales.axes)):
        return None
    cells = min((size**k for size in grid_sizes(len(who), k)), default=np.inf)
    return cells * (float(plan.work) * scales.cells + WORK_A_CELL * len(who))
