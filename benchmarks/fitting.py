"""Model fitting, beside a plain scipy loop over participants."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize

from benchmarks.results import SHARED_DATA, Result, best_of
from categorylab.analysis.data.trials import prepare_trials
from categorylab.analysis.fitting import fit, predict
from categorylab.analysis.models.learners import Learner, crowd_p_a

TWELVE = np.arange(21, 44, 2) / 100
B = np.array([0.73, 0.77, 0.85, 0.87])
TESTS = np.arange(5, 100, 5) / 100
PAPER_WINDOW = {"skip_first": 1, "skip_last": 200}


def run() -> list[Result]:
    return [*_jarecki(), *_line_studies(), *_scaling(), *_simulation()]


def _jarecki() -> list[Result]:
    path = SHARED_DATA / "jarecki_exp1_trials.csv"
    results = []
    for model, limit in (("disc-lm", 0.25), ("gcm-single-feature", 0.2)):
        seconds = None
        if path.exists():
            seconds = best_of(partial(fit, pd.read_csv(path), model, **PAPER_WINDOW))
        results.append(Result(f"{model}, Jarecki's Experiment 1", seconds, "s", at_most=limit))
    return results


def _line_studies() -> list[Result]:
    results = []
    for model in ("gcm", "bayesian"):
        for task, b in (("two categories", B), ("one category", B[:0])):
            trials = _lines(500, model, b)
            ours = best_of(partial(fit, trials, model))
            loop = best_of(partial(_scipy_loop, trials, model), repeats=1)
            what = f"{model}, 500 people, {task}"
            results += [
                Result(what, ours, "s", at_most=2),
                Result(
                    f"{what}, speed-up", loop / ours, "x", at_least=5, note=f"scipy: {loop:.1f} s"
                ),
            ]
    return results


def _scaling() -> list[Result]:
    usual = _plankton(300, 380)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trials.csv"
        usual.to_csv(path, index=False)
        arguments = ["fit", path, "--model", "disc-lm", "-o", folder]
        command = [sys.executable, "-m", "categorylab", *arguments]
        whole = best_of(lambda: subprocess.run(command, check=True, capture_output=True))
    small, many, long = (
        best_of(partial(fit, trials, "disc-lm"))
        for trials in (_plankton(30, 380), usual, _plankton(30, 3800))
    )
    return [
        Result("disc-lm command, 300 people x 380 scored trials", whole, "s", at_most=2.5),
        Result("disc-lm, time for 10x the people", many / small, "x", at_most=12),
        Result("disc-lm, time for 10x the trials", long / small, "x", at_most=12),
    ]


def _simulation() -> list[Result]:
    trials = _plankton(1, 1000)
    stream = list(
        zip(trials[["x1", "x2", "x3"]].to_numpy().tolist(), trials["category"], strict=True)
    )

    def learn() -> None:
        learner = Learner("disc-lm", {}, 3, False)
        for x, category in stream:
            learner.p_a(x)
            learner.observe(x, category)

    results = [Result("disc-lm learner, one trial", best_of(learn), "ms", at_most=1)]
    examples, values = np.append(TWELVE, B)[:, None], np.linspace(0.1, 1, 200_000)
    for model, name in (("gcm", "specificity"), ("bayesian", "theta")):
        work = partial(
            crowd_p_a, model, {name: values}, examples, np.arange(16) < 12, TESTS[:, None], False
        )
        results.append(Result(f"{model}, 200,000 people x 19 values", best_of(work, 1), "s"))
    return results


def _lines(people: int, model: str, b: np.ndarray) -> pd.DataFrame:
    """Simulated forced choices, half after four examples of A and half after twelve."""
    rng, rows = np.random.default_rng(0), []
    for person in range(people):
        a = TWELVE if person % 2 else [0.21, 0.43, *rng.choice(TWELVE[1:-1], 2, replace=False)]
        rows += [(person, x, "A", None) for x in a] + [(person, x, "B", None) for x in b]
        rows += [(person, x, None, "A") for x in rng.permutation(np.tile(TESTS, 4))]
    trials = prepare_trials(pd.DataFrame(rows, columns=["participant", "x1", "category", "choice"]))
    truth = pd.DataFrame({"participant": range(people), "theta": rng.random(people)})
    truth = truth.assign(
        specificity=rng.uniform(3, 25, people), threshold=rng.uniform(0.02, 1, people)
    )
    chose_a = rng.random(len(trials)) < predict(trials, model, truth)
    choice = np.where(chose_a, "A", "B" if len(b) else "not-A")
    return trials.assign(choice=np.where(trials["phase"] == "test", choice, None))


def _plankton(people: int, trials: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    stimuli = np.array([[1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]])
    drawn = rng.choice(5, people * trials, p=[0.39, 0.11, 0.11, 0.11, 0.28])
    table = pd.DataFrame(stimuli[drawn], columns=["x1", "x2", "x3"]).assign(
        participant=np.repeat(np.arange(people), trials),
        category=np.array(list("ABBBA"))[drawn],
        choice=rng.choice(["A", "B"], len(drawn)),
    )
    return prepare_trials(table)


def _scipy_loop(trials: pd.DataFrame, model: str) -> None:
    """What a researcher would write: NumPy for one person, and L-BFGS-B from three starts."""
    for _, own in trials.groupby("participant"):
        x = own["x1"].to_numpy()
        a, b = (x[own["category"] == label] for label in "AB")
        tests = (own["phase"] == "test").to_numpy()
        data = (
            _gcm if model == "gcm" else _bayesian,
            a,
            b,
            x[tests],
            (own["choice"] == "A").to_numpy()[tests],
        )
        bounds = (
            [(0, 1)] if model == "bayesian" else [(-6.9, 6.9), (-13.8, 6.9)][: 1 if len(b) else 2]
        )
        for share in (0.25, 0.5, 0.75):
            start = [low + share * (high - low) for low, high in bounds]
            optimize.minimize(_negative_log_likelihood, start, data, "L-BFGS-B", bounds=bounds)


def _negative_log_likelihood(values, p_a, a, b, y, chose_a) -> float:
    p = p_a(values, a, b, y).clip(1e-6, 1 - 1e-6)
    return -np.log(np.where(chose_a, p, 1 - p)).sum()


def _gcm(logs: np.ndarray, a: np.ndarray, b: np.ndarray, y: np.ndarray) -> np.ndarray:
    def strength(examples: np.ndarray) -> np.ndarray:
        return np.exp(-np.exp(logs[0]) * np.abs(y[:, None] - examples)).sum(axis=1)

    own = strength(a)
    return own / (own + (strength(b) if len(b) else np.exp(logs[1])))


NODES, WEIGHTS = np.polynomial.legendre.leggauss(64)


def _bayesian(values: np.ndarray, a: np.ndarray, b: np.ndarray, y: np.ndarray) -> np.ndarray:
    def generalization(examples: np.ndarray) -> np.ndarray:
        probes = np.append(y, examples[0])[:, None]
        low, high = np.minimum(probes, examples.min()), np.maximum(probes, examples.max())
        slack = 1 - (high - low)
        size = 1 - slack * (NODES + 1) / 2
        placements = np.minimum(
            np.minimum(size - (high - low), 1 - size), np.minimum(low, 1 - high)
        )
        mass = (slack * placements * (1 - values[0] + values[0] / size) ** len(examples)) @ WEIGHTS
        return mass[:-1] / mass[-1]

    own = generalization(a)
    return own / (own + generalization(b)) if len(b) else own
