"""Each library call that is no command's body, on a study of the usual size and on ten times it."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import categorylab as cl
from benchmarks.results import Result, at_two_sizes, best_of
from tests.studies import built_in


def _drawn(plot: Callable[[], Figure]) -> Callable[[], None]:
    return lambda: plot().savefig(io.BytesIO(), format="png")


def _at(people: int) -> Iterator[tuple[str, float]]:
    built_in("five-four", conditions=[{"name": name, "quota": people} for name in ("one", "two")])
    tables = []
    for study in ("five-four", "gratings", "plankton-deterministic"):
        cl.simulate(study, people, seed=1)
        tables.append(cl.keep_included(cl.load_study(study, simulated=True)[0])[0])
    trials, gratings, plankton = tables
    trials.to_csv("trials.csv", index=False)
    Path("ids.txt").write_text("".join(f"{n:024x}\n" for n in range(100 * people)))
    models = ["gcm", "prototype"]
    fits = cl.fit(trials, models)
    compared = cl.compare(fits)
    bounds = cl.fit(gratings, ["bound-linear", "bound-unidimensional"])
    group = cl.fit(plankton, "disc-lm", hierarchical=True)
    chance = np.random.default_rng(0)
    x, labels = chance.random((people, 200, 2)), chance.integers(2, size=(people, 200))
    calls = {
        "load_study": lambda: cl.load_study("five-four", simulated=True),
        "load_source": lambda: cl.load_source("five-four", simulated=True),
        "read_trials": lambda: cl.read_trials("trials.csv"),
        "read_ids": lambda: cl.read_ids("ids.txt"),
        "prepare_trials": lambda: cl.prepare_trials(trials),
        "keep_included": lambda: cl.keep_included(trials),
        "predict": lambda: cl.predict(trials, "gcm", fits),
        "prediction_table": lambda: cl.prediction_table(trials, models, fits),
        "belief": lambda: cl.belief(plankton, 0.9, 2),
        "probabilities": lambda: cl.probabilities("gcm", {}, x, labels, 2),
        "crowd_p_a": lambda: cl.crowd_p_a("gcm", {}, x[:, :12], labels[:, :12], x[:, 12:], False),
        "learning_curves": lambda: cl.learning_curves(learners=people),
        "compare": lambda: cl.compare(fits),
        "best_models": lambda: cl.best_models(fits),
        "summarise": lambda: cl.summarise(compared, "condition"),
        "plot_comparison": _drawn(lambda: cl.plot_comparison(fits)),
        "plot_group": _drawn(lambda: cl.plot_group(group)),
        "plot_bounds": _drawn(lambda: cl.plot_bounds(gratings, bounds)),
    }
    for name, call in calls.items():
        yield f"`cl.{name}`", best_of(call, 2)


def run() -> Iterator[Result]:
    return at_two_sizes(_at)
