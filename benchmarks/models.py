"""The field's models: whole commands against plain NumPy loops, and on unfamiliar inputs."""

import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize

from benchmarks.results import SHARED_DATA, Result, best_of
from categorylab import probabilities
from categorylab.analysis.data.trials import prepare_trials
from categorylab.analysis.fitting import fit
from tests.analysis import plain_models as plain
from tests.analysis.model_data import gratings, respond
from tests.documents import blocks

BOUNDS = ["guessing", "bound-unidimensional", "bound-linear", "bound-conjunctive"]
AUTHORS_SCRIPT_S = 33


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        human = _human_data() if SHARED_DATA.exists() else [Result("Human data", None, "")]
        return [*human, *_long_sessions(), *_own_model(), *_forwards(), *_untuned()]


def _command(source: Path | str, options: str, repeats: int = 3) -> tuple[float, float]:
    """Seconds, and the most memory held, in GB."""
    line = [sys.executable, "-m", "categorylab", "fit", source, *options.split(), "-o", "out"]
    held = []

    def once() -> None:
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, line
        held.append(usage.ru_maxrss / 1e6)

    return best_of(once, repeats), max(held)


def _human_data() -> list[Result]:
    results = []
    crossley = SHARED_DATA / "crossley_two_categories_trials.csv"
    for what, path, options, loop, most in [
        (
            "alcove, Jarecki's Experiment 1",
            SHARED_DATA / "jarecki_exp1_trials.csv",
            "--model alcove",
            lambda x, labels: plain.alcove(x, labels, 2, 6, 2, 0.08, 0.1),
            16,
        ),
        (
            "gcm with lapse, Crossley's 19 people",
            crossley,
            "--model gcm --free lapse",
            lambda x, labels: plain.gcm(x, labels, 2, 6, np.array([0.7, 0.3])),
            25,
        ),
    ]:
        people = list(plain.sequences(pd.read_csv(path)))
        one_pass = best_of(lambda: [loop(x, labels) for x, labels, _ in people])  # noqa: B023
        seconds, _ = _command(path, options)
        note = f"{seconds:.2f} s; one pass: {one_pass:.3f} s"
        results.append(Result(f"{what}, command", seconds / one_pass, "passes", most, note=note))
    trials = pd.read_csv(crossley)
    seconds = best_of(partial(fit, trials, BOUNDS, score={"block": 3}))
    note = f"the authors' script: {AUTHORS_SCRIPT_S} s, on another machine"
    what = "Bounds and guessing, 19 people x 1 block"
    return [*results, Result(what, seconds, "s", AUTHORS_SCRIPT_S / 100, note=note)]


def _long_sessions() -> list[Result]:
    results = []
    for n, most in ((2000, 5), (5000, 30)):
        respond(gratings(1, n), "gcm", {"specificity": 8}).to_csv("long.csv", index=False)
        seconds, memory = _command("long.csv", "--model gcm", 1)
        results.append(Result(f"gcm, {n:,} trials that never repeat, command", seconds, "s", most))
    return [*results, Result("Its memory", memory, "GB", at_most=1)]


def _own_model() -> list[Result]:
    """The model of docs/models.md, beside the same class in a loop of scipy.optimize.minimize."""
    Path("my_lab.py").write_text(blocks("models.md", "python")[-1], encoding="utf-8")
    learner = runpy.run_path("my_lab.py")["Prototypes"]
    trials = respond(gratings(40, 300), "my_lab.py:MODEL", {"slope": 5, "lapse": 0.1})

    def loss(values, x, labels, choices):
        person, p = learner(2, 2, np.exp(values[0])), np.empty((len(x), 2))
        for t, (stimulus, label) in enumerate(zip(x, labels.tolist(), strict=True)):
            p[t] = person.predict(stimulus)
            person.learn(stimulus, label)
        p = p / p.sum(axis=1, keepdims=True)
        return -plain.log_likelihood(p + values[1] * (0.5 - p) if len(values) > 1 else p, choices)

    results = []
    for free in ([], ["lapse"]):
        start, bounds = [np.log(10), 0.05], [np.log([0.01, 100]), (0, 0.99)]
        start, bounds = start[: 1 + len(free)], bounds[: 1 + len(free)]

        def by_hand(start=start, bounds=bounds):
            for person in plain.sequences(trials):
                optimize.minimize(loss, start, person, "L-BFGS-B", bounds=bounds)

        theirs = best_of(by_hand, 2)
        ours = best_of(partial(fit, trials, "my_lab.py:MODEL", free=free), 2)
        what = f"A researcher's model{' with lapse' * len(free)}, 40 people x 300, speed-up"
        note = f"scipy from one start: {theirs:.1f} s"
        results.append(Result(what, theirs / ours, "x", at_least=1, note=note))
    return results


def _forwards() -> list[Result]:
    rng = np.random.default_rng(0)
    people = list(
        zip(rng.integers(2, size=(300, 400, 3)), rng.integers(2, size=(300, 400)), strict=True)
    )

    def each(model: str) -> None:
        for x, labels in people:
            probabilities(model, {}, x, labels, 2)

    return [
        Result(
            f"{model}, predicting 300 people x 400, one by one",
            best_of(partial(each, model)),
            "s",
            0.5,
        )
        for model in ("gcm", "prototype", "alcove", "rational", "disc-lm")
    ]


def _untuned() -> list[Result]:
    """Each model on its own simulated people. The base is 20 people x 200 trials, 2 features."""
    results = []
    for model in ("gcm", "prototype", "alcove", "rational", *BOUNDS[1:]):
        shapes = {
            "20 people x 200": (20, 200, 2, 2),
            "4 features": (20, 200, 4, 2),
            "4 categories": (20, 200, 2, 4),
            "1,000 people": (1000, 200, 2, 2),
            "2 people x 2,000": (2, 2000, 2, 2),
        }
        if model.startswith("bound"):
            del shapes["4 categories"]
        seconds = {}
        for what, shape in shapes.items():
            trials = gratings(*shape)
            if model == "rational":
                trials = prepare_trials(trials.round())
            seconds[what] = best_of(partial(fit, respond(trials, model, {}), model), 1)
        (what, base), *others = seconds.items()
        note = "; ".join(f"{name}: {s:.2g} s" for name, s in others)
        results.append(Result(f"{model}, {what}", base, "s", note=note))
    return results
