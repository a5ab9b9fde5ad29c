"""The models' account of a line study: individual fits, their mean curves and who wins."""

from collections.abc import Sequence

import pandas as pd

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import fit, predict
from categorylab.analysis.fitting.categories import category_notes
from categorylab.analysis.stats.comparison import compare, summarise
from categorylab.analysis.stats.gradients import gradients, group_means, in_order, responses
from categorylab.analysis.stats.result import Findings


def default_models(trials: pd.DataFrame) -> list[str]:
    """Base rates only matter between two categories."""
    two_categories = trials["category"].nunique() > 1
    return ["gcm", "bayesian", *(["bayesian-base-rates"] if two_categories else [])]


def line_model_findings(trials: pd.DataFrame, models: Sequence[str], findings: Findings) -> None:
    if trials["category"].isna().all():
        raise AnalysisError("The data do not hold the examples that participants saw.")
    fits = fit(trials, models, loss="likelihood")
    findings.notes += category_notes(trials)
    for (model, reason), n in fits.groupby(["model", "not_fitted"], sort=False).size().items():
        if reason:
            findings.notes.append(f"{model} was not fitted to {n} of the participants: {reason}.")
    findings.add("model_fits", fits)
    fitted = fits[fits["not_fitted"] == ""]
    if flagged := int((fitted["flags"] != "").sum()):
        findings.notes.append(
            f"{flagged} of {len(fitted)} individual fits are flagged in model_fits.csv, such as "
            "for an estimate on its bound. Read the flags before interpreting a parameter."
        )

    for model in fitted["model"].unique():
        p_a = predict(trials, model, fitted)
        for kind, response in responses(trials).items():
            if len(predicted := p_a[response.index].dropna()):
                curve = group_means(gradients(trials, predicted))
                curve = curve.drop(columns="se").rename(columns={"mean": "predicted"})
                findings.add("model_curves", curve, model=model, response_type=kind)

    if fitted["model"].nunique() > 1:
        comparison = compare(fitted)
        for condition in in_order(comparison["condition"]):
            summary = summarise(comparison[comparison["condition"] == condition])
            rows = summary.set_index("model").reindex(fitted["model"].unique()).dropna()
            table = pd.DataFrame(
                {
                    "n": rows["participants"].astype(int),
                    "delta_bic": rows["bic"] - rows["bic"].min(),
                    "bic_weight": rows["bic_weight"],
                    "n_best": rows["best_bic"],
                }
            )
            findings.add("model_comparison", table.reset_index(), condition=condition)
