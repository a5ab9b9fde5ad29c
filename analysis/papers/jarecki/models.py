"""The modelling results of Jarecki, Meder and Nelson (2018), for one environment."""

from typing import Any

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import fit, predict
from categorylab.analysis.fitting.scoring import scored
from categorylab.analysis.models import disc_lm
from categorylab.analysis.stats.classical import paired
from categorylab.analysis.stats.result import QUARTILES, Findings

PI_GRID, DELTA_GRID = (parameter.grid for parameter in disc_lm.PARAMETERS)
PROBABILISTIC_PI_GRID = (0, 0.8, 0.9, 0.99, 0.9999999, 1)  # of Experiment 2 (§6.4)
UNCRITICAL = "111"  # on which assuming independence does no harm
SKIP_FIRST = 1  # the first choice is a guess
STRETCH = 10  # trials in the early and in the late stretch
BELIEF_TRIALS = 100

EARLY = f"π = 1 minus π = 0, fit to the first {STRETCH} trials"
LATE = f"π = 1 minus π = 0, fit to the last {STRETCH} trials"
ACCURACY = "best π minus π = 0, accuracy"
CRITICAL_ACCURACY = f"{ACCURACY} without stimulus {UNCRITICAL}"
SINGLE_FEATURE = "DISC-LM minus single-feature GCM, fit"


def model_findings(
    whole: pd.DataFrame, condition: str, where: str, findings: Findings
) -> pd.Series:
    """Returns P(A) on every trial, at each person's best π and δ."""
    n_people, trials = whole["participant"].nunique(), whole[whole["phase"] != "test"]
    # The fits get only the choices that count, and no trial after a person's last of those.
    given = trials.filter(regex=r"^(participant|trial|phase|x\d+|category|stimulus)$")
    given["choice"] = trials["choice"].where(scored(trials, SKIP_FIRST, None))
    given = given[given["choice"].notna()[::-1].groupby(given["participant"]).cummax()[::-1]]
    if given.empty:
        raise AnalysisError("Nobody has a choice after trial 1 and before the criterion's window.")
    probabilistic = trials.groupby("stimulus")["category"].nunique().max() > 1
    pis = PROBABILISTIC_PI_GRID if probabilistic else PI_GRID
    if probabilistic:
        findings.notes.append(
            f"The feedback{where} is probabilistic, so π has the grid of Jarecki et al.'s "
            "Experiment 2."
        )
    best = _fitted(given, "disc-lm", grid={"pi": pis})
    if len(best) < n_people:
        findings.notes.append(
            f"{n_people - len(best)} of {n_people} participants{where} had no choice after trial 1 "
            "and before the criterion's window, so no model was fitted to them."
        )
    flexible = _fitted(given, "disc-lm", fix={"pi": 0})
    independent = _fitted(given, "disc-lm", fix={"pi": 1})
    single = _fitted(given, "gcm-single-feature")
    own = best[["n_trials", "pi", "delta"]].assign(
        fit=1 - best["mse"],
        accuracy=best["accuracy"],
        accuracy_pi_0=flexible["accuracy"],
        fit_single_feature=1 - single["mse"],
    )
    answers = given.dropna(subset="choice")

    def p_chosen(p_a: pd.Series) -> pd.Series:
        return p_a[answers.index].where(answers["choice"] == "A", 1 - p_a)

    p_a = predict(whole, "disc-lm", best.reset_index())
    at_0, at_1 = (
        p_chosen(predict(given, "disc-lm", f.reset_index())) for f in (flexible, independent)
    )
    stretches = _early_and_late(answers["participant"], at_1, at_0)
    people = best["pi"].value_counts().reindex(np.array(pis, float), fill_value=0)
    findings.add("model_fits", own.reset_index(), condition=condition)
    findings.add("pi_distribution", people.rename("n").reset_index(), condition=condition)
    findings.add("early_late", stretches.reset_index(), condition=condition)
    findings.add("belief", _belief(trials, best), condition=condition)

    pairs = {
        EARLY: stretches[["early_pi_1", "early_pi_0"]],
        LATE: stretches[["late_pi_1", "late_pi_0"]],
        ACCURACY: own[["accuracy", "accuracy_pi_0"]],
    }
    if probabilistic and (trials["stimulus"] == UNCRITICAL).any():
        # §6.4.2: the choices predicted, without the uncritical stimulus. A tie counts half.
        both = pd.concat([p_chosen(p_a), at_0], axis="columns")[answers["stimulus"] != UNCRITICAL]
        hits = 0.5 + np.sign((both - 0.5).round(9)) / 2
        pairs[CRITICAL_ACCURACY] = hits.groupby(answers["participant"]).mean()
    pairs[SINGLE_FEATURE] = own[["fit", "fit_single_feature"]]
    for comparison, pair in pairs.items():
        with findings.attempt(f"test of {comparison}{where}"):
            test = paired(*pair.dropna().to_numpy(float).T)
            findings.add("model_tests", test, condition=condition, comparison=comparison)
    return p_a


def _fitted(trials: pd.DataFrame, model: str, **options: Any) -> pd.DataFrame:
    return fit(trials, model, **options).dropna(subset="mse").set_index("participant")


def _early_and_late(person: pd.Series, at_1: pd.Series, at_0: pd.Series) -> pd.DataFrame:
    """1 − MSE on the first and last scored trials, from each choice's chance at π = 1 and 0."""
    rows = person.groupby(person)
    enough = rows.transform("size") >= 2 * STRETCH
    stretches = {
        "early": enough & (rows.cumcount() < STRETCH),
        "late": enough & (rows.cumcount(ascending=False) < STRETCH),
    }
    closeness = 1 - (1 - pd.DataFrame({"pi_0": at_0, "pi_1": at_1})) ** 2
    means = [
        closeness[own].groupby(person).mean().add_prefix(f"{name}_")
        for name, own in stretches.items()
    ]
    return pd.concat(means, axis="columns")


def _belief(trials: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    """The belief in independence at each person's best π and δ: its mean and quartiles by trial."""
    position = (trials["phase"] == "learn").groupby(trials["participant"]).cumsum()
    early = trials[(position <= BELIEF_TRIALS) & trials["participant"].isin(best.index)]
    belief = predict(early, "disc-lm", best.reset_index(), trace="belief")
    by_trial = belief[early["phase"] == "learn"].groupby(position.rename("trial"))
    table = by_trial.agg(n="count", mean="mean")
    return table.assign(**{k: by_trial.quantile(q) for k, q in QUARTILES.items()}).reset_index()
