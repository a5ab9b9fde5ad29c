"""How often 95% intervals hold the truth, and how often a difference is found where none is."""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.results import Result
from categorylab import fit, predict
from categorylab.analysis.parallel import Runner

STUDIES, PEOPLE, REPEATS = 200, 40, 8
TRUE_DIFFERENCE = 0.5  # in the logit of w1. The conditions never differ in specificity.
LEVELS = (0.1, 0.37, 0.63, 0.9)
FREE = ["specificity", "w1"]


def simulated(seed: int, difference: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A study of GCM people who differ, and their true values."""
    chance, second = np.random.default_rng(seed), np.arange(PEOPLE) % 2
    truth = pd.DataFrame(
        {
            "participant": [f"p{number:02}" for number in range(PEOPLE)],
            "condition": np.array(["a", "b"])[second],
            "specificity": 5 * np.exp(chance.normal(0, 0.4, PEOPLE)),
            "w1": expit(chance.normal(difference * second, 0.8)),
        }
    )
    tests = pd.DataFrame([(x1, x2) for x1 in LEVELS for x2 in LEVELS], columns=["x1", "x2"])
    examples = tests.iloc[[0, 2, 5, 8, 7, 10, 13, 15]].assign(category=list("AAAABBBB"))
    one = pd.concat([examples.assign(phase="study"), tests.assign(phase="test", choice="A")])
    trials = truth[["participant", "condition"]].merge(one, how="cross")
    p_a = predict(trials, "gcm", truth).dropna()
    chose_a = trials.loc[p_a.index].assign(count=chance.binomial(REPEATS, p_a))
    chose_b = chose_a.assign(choice="B", count=REPEATS - chose_a["count"])
    return pd.concat([trials.drop(p_a.index), chose_a, chose_b]), truth


def _study(seed: int) -> dict[str, float]:
    """Even seeds have no difference at all."""
    logging.disable(logging.WARNING)
    difference = TRUE_DIFFERENCE * (seed % 2)
    trials, truth = simulated(seed, difference)

    def held(fits: pd.DataFrame) -> float:
        return np.mean([truth[n].between(fits[f"{n}_low"], fits[f"{n}_high"]) for n in FREE])

    shrunken = fit(trials, "gcm", hierarchical=True, intervals=True, workers=1, seed=seed)
    rows = shrunken.group.query("quantity == 'difference'").set_index("parameter")
    found = {"person": held(shrunken), "unsettled": not rows["converged"].all()}
    if difference:
        real = np.array([0, difference])
        found["difference"] = np.mean((rows["low"] <= real) & (real <= rows["high"]))
        found["profile"] = held(fit(trials, "gcm", intervals=True, workers=1))
        return found
    found["factor"] = (rows["bayes_factor"] >= 3).any()
    return found | dict((rows["low"] > 0) | (rows["high"] < 0))


def run(studies: int = STUDIES) -> Iterator[Result]:
    shares = 100 * pd.DataFrame(Runner().map(_study, range(2 * studies))).astype(float).mean()
    for name, what in {
        "profile": "a person's profile interval",
        "person": "a person's hierarchical interval",
        "difference": "a group difference's interval",
    }.items():
        yield Result(f"The truth lies in {what}", shares[name], "%", 98, 92)
    null = f"Of {studies} null studies"
    yield Result(f"{null}, either Bayes factor is 3 or more", shares["factor"], "%", 7)
    for name in FREE:
        yield Result(f"{null}, the interval for {name} leaves out 0", shares[name], "%", 7)
    yield Result("Hierarchical fits that did not converge", shares["unsettled"], "%")
