"""The models' account of a study: individual fits, who wins, and their mean predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.data.trials import categories, require_features
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import fit, prediction_table
from categorylab.analysis.fitting.listing import list_models
from categorylab.analysis.fitting.notes import data_notes
from categorylab.analysis.models import Model
from categorylab.analysis.stats.comparison import compare, summarise
from categorylab.analysis.stats.gradients import gradients
from categorylab.analysis.stats.learning import by_block
from categorylab.analysis.stats.result import QUARTILES, Findings
from categorylab.analysis.stats.stages import over_people, person_means, stages, with_blocks
from categorylab.analysis.stats.transfer import measures

ALCOVE_WORK = 200_000  # trials times distinct stimuli, summed over people: a few seconds
MOST_FLAGS = 5
FEW_LEVELS = 16  # With more on every feature, a decision bound can be located.


def _usual_models(trials: pd.DataFrame, findings: Findings) -> list[str]:
    if "gradients" in findings:  # Base rates only matter between two categories.
        return ["gcm", "bayesian", *["bayesian-base-rates"] * (len(categories(trials)) > 1)]
    features, names = require_features(trials), ["gcm", "prototype"]
    if (trials["phase"] == "learn").any():
        stimuli = trials.drop_duplicates(["participant", *features])["participant"].value_counts()
        if (stimuli * trials["participant"].value_counts()).sum() <= ALCOVE_WORK:
            names.append("alcove")
        else:
            findings.notes.append(
                "ALCOVE takes a while on this many trials and stimuli, so it is fitted only on "
                'request, as with `models=["gcm", "alcove"]`.'
            )
    if len(features) > 1 and trials[features].nunique().min() > FEW_LEVELS:
        names += ["bound-unidimensional", "bound-linear"]
    applying = set(list_models(trials).query("applies_to > 0")["model"])
    return [name for name in (*names, "guessing") if name in applying]


def model_findings(
    trials: pd.DataFrame, rows: pd.DataFrame, models: Sequence[str | Model], findings: Findings
) -> list[str]:
    """`rows` are the `staged` trials. Returns the names of the models that could be fitted."""
    require_features(trials)
    if trials.loc[trials["phase"] != "test", "category"].isna().all() and not models:
        raise AnalysisError("The data do not hold the examples that participants saw.")
    models = models or _usual_models(trials, findings)
    fits = fit(trials, models, loss="likelihood")
    # Jarecki et al.'s fits, by their own procedure, have the first claim to the name.
    findings.add("likelihood_fits" if "model_fits" in findings else "model_fits", fits)
    findings.notes += data_notes(trials)
    unfitted = fits[fits["not_fitted"] != ""].groupby("not_fitted", sort=False)
    for reason, own in unfitted:
        findings.notes.append(
            f"Not fitted to {own['participant'].nunique():,} of the participants "
            f"({', '.join(own['model'].unique())}): {reason}."
        )
    fitted = fits[fits["not_fitted"] == ""]
    if len(flagged := fitted.loc[fitted["flags"] != "", "flags"]):
        common = flagged.str.split("; ").explode().value_counts().head(MOST_FLAGS)
        findings.notes.append(
            f"{len(flagged):,} of {len(fitted):,} individual fits are flagged, most often: "
            f"{'; '.join(f'{flag} ({n:,})' for flag, n in common.items())}. Interpret such a "
            "person's estimates with care."
        )
    names = list(fitted["model"].unique())
    fitted_models = [model for model in models if getattr(model, "name", model) in names]
    for name in names:
        findings.add("model_parameters", _parameters(fitted[fitted["model"] == name]), model=name)
    for name, own in prediction_table(trials, fitted_models, fitted).groupby("model", sort=False):
        own = own.filter(regex="^(participant|trial|p_[a-l])$")
        predicted = rows[["participant", "trial"]].merge(own, "left").set_axis(rows.index)
        prediction_findings(trials, rows, name, predicted, findings)
    if len(names) > 1:
        _comparison(compare(fitted), names, findings)
    return names


def prediction_findings(
    trials: pd.DataFrame,
    rows: pd.DataFrame,
    model: str,
    predicted: pd.DataFrame,
    findings: Findings,
) -> None:
    """The means of the `rows`' `p_a`, `p_b`, …, for whatever the data's own tables show."""
    _over_blocks(rows, predicted, model, findings)
    if "gradients" not in findings:
        _over_items(rows, predicted, model, findings)
        return
    for kind, means in gradients(trials, predicted["p_a"]).items():
        curve = over_people(means, ["x1"]).drop(columns=["sd", "se"])
        curve = curve.rename(columns={"mean": "predicted"})
        findings.add("model_curves", curve, model=model, response_type=kind)


def _parameters(fits: pd.DataFrame) -> pd.DataFrame:
    estimated = dict.fromkeys(" ".join(fits["estimated"]).split())
    table = fits.filter(estimated).quantile(list(QUARTILES.values())).set_axis(list(QUARTILES))
    return table.T.reset_index(names="parameter")


def _over_blocks(
    rows: pd.DataFrame, predicted: pd.DataFrame, model: str, findings: Findings
) -> None:
    right = (1 - predicted["p_a"]).where(rows["right_answer"].notna())  # of B or not-A, among two
    for column in predicted.filter(regex=r"^p_[a-l]$"):
        right = right.mask(rows["right_answer"] == column[-1].upper(), predicted[column])
    for name, stage in stages(rows, "learn"):
        own = right[stage.index].where(stage["correct"].notna())
        if own.notna().any():
            curve = over_people(by_block(with_blocks(stage), own), ["block"])
            findings.add(
                "model_learning", curve.drop(columns=["sd", "se"]), model=model, stage=name
            )


def _over_items(
    rows: pd.DataFrame, predicted: pd.DataFrame, model: str, findings: Findings
) -> None:
    letters = categories(rows)
    for name, stage in stages(rows, "test"):
        observed = measures(stage, letters)
        for letter in letters if len(letters) > 2 else letters[:1]:
            column = f"p_{letter.lower()}"
            seen = observed.get(column, pd.Series(np.nan, stage.index)).fillna(stage["rating"])
            both = pd.DataFrame({"observed": seen, "predicted": predicted[column]}).dropna()
            own = person_means(stage.loc[both.index], both, ["item"])
            table = own.groupby(["condition", "item"]).mean().reset_index()
            findings.add("model_items", table, model=model, stage=name, category=letter)


def _comparison(comparison: pd.DataFrame, names: list[str], findings: Findings) -> None:
    for condition in in_order(comparison["condition"]):
        summary = summarise(comparison[comparison["condition"] == condition])
        rows = summary.set_index("model").reindex(names).dropna(subset="bic")
        rows = rows.assign(n=rows["participants"].astype(int), n_best=rows["best_bic"])
        rows["delta_bic"] = rows["bic"] - rows["bic"].min()
        shown = ["n", "delta_bic", "bic_weight", "n_best", "frequency", "protected_exceedance"]
        findings.add("model_comparison", rows[shown].reset_index(), condition=condition)
