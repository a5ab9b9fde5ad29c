"""Small simulated trial tables for the tests of models and fitting."""

from itertools import pairwise

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import LETTERS, prepare_trials
from categorylab.analysis.fitting import predict

FOUR = [0.21, 0.29, 0.37, 0.43]
TWELVE = [value / 100 for value in range(21, 44, 2)]
B = [0.73, 0.77, 0.85, 0.87]
TESTS = [value / 100 for value in range(5, 100, 5)]


def lines(a=FOUR, b=B, tests=TESTS, people=("p",), condition="c", rated=False):
    """People who study and are then tested. The responses are placeholders."""
    one = pd.DataFrame(
        {
            "phase": ["study"] * (len(a) + len(b)) + ["test"] * len(tests),
            "x1": [*a, *b, *tests],
            "category": ["A"] * len(a) + ["B"] * len(b) + [None] * len(tests),
        }
    )
    one["rating" if rated else "choice"] = [None] * (len(a) + len(b)) + [
        0.5 if rated else "A"
    ] * len(tests)
    one["trial"] = one.index + 1
    table = pd.DataFrame({"participant": list(people), "condition": condition})
    return prepare_trials(table.merge(one, how="cross"))


def plankton(people=1, trials=60, seed=0):
    """The deterministic environment of Jarecki et al., with random choices."""
    rng = np.random.default_rng(seed)
    stimuli = np.array([[1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]])
    drawn = rng.choice(5, people * trials, p=[0.39, 0.11, 0.11, 0.11, 0.28])
    return prepare_trials(
        pd.DataFrame(stimuli[drawn], columns=["x1", "x2", "x3"]).assign(
            participant=np.repeat(names(people), trials),
            trial=np.tile(np.arange(1, trials + 1), people),
            phase="learn",
            category=np.array(list("ABBBA"))[drawn],
            choice=rng.choice(["A", "B"], len(drawn)),
        )
    )


def gratings(people=1, trials=100, n_features=2, n_categories=2, seed=0):
    """Stimuli that never repeat, in bands along the diagonal, with random choices."""
    rng = np.random.default_rng(seed)
    x, letters = rng.random((people * trials, n_features)), np.array(LETTERS[:n_categories])
    band = x.sum(axis=1).argsort().argsort() * n_categories // len(x)
    return prepare_trials(
        pd.DataFrame(x, columns=[f"x{d + 1}" for d in range(n_features)]).assign(
            participant=np.repeat(names(people), trials),
            category=letters[band],
            choice=rng.choice(letters, len(x)),
        )
    )


def names(n, prefix="p"):
    return [f"{prefix}{number:04}" for number in range(n)]


def respond(trials, model, parameters, seed=0, noise=0.05):
    """The table with its responses replaced by draws from a model."""
    rng = np.random.default_rng([seed, 1])
    p = predict(trials, model, parameters)
    taught_b = (trials["category"] == "B").groupby(trials["participant"]).transform("any")
    draw, below = rng.random(len(p)), p
    choice = np.where(draw < p, "A", np.where(taught_b, "B", "not-A"))
    for before, letter in pairwise(LETTERS[1 : trials["category"].nunique()]):
        below = below + predict(trials, model, parameters, f"p_{before.lower()}")
        choice = np.where(draw >= below, letter, choice)
    rating = (p + rng.normal(0, noise, len(p))).clip(0, 1)
    return trials.assign(
        choice=np.where(trials["choice"].notna(), choice, None),
        rating=rating.where(trials["rating"].notna()),
    )


def curve(model, parameters, a=FOUR, b=B, tests=TESTS):
    return predict(lines(a, b, tests), model, parameters).dropna().to_numpy()
