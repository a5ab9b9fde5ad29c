"""Running a learner that is a class: one instance a person, handed one stimulus at a time."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models.batch import Arrays, Batch
from categorylab.analysis.models.parameters import Values

REMEMBERED = 64


def run_stepwise(learner: type, name: str, batch: Batch, values: Values) -> np.ndarray:
    """Strengths shaped (responses, candidates, people, probes)."""
    people, probes, n_features = batch.probes.shape
    candidates = max((len(value) for value in values.values()), default=1)
    each = {n: np.broadcast_to(v[..., 0], (candidates, people)) for n, v in values.items()}
    strengths = np.ones((batch.n_responses, candidates, people, probes))
    for row, (steps, recent) in enumerate(zip(*batch.derived(_steps), strict=True)):
        for candidate in range(candidates):
            own = {n: value[candidate, row].item() for n, value in each.items()}
            # A fit comes back to its best values several times.
            if (key := tuple(own.values())) not in recent:
                if len(recent) == REMEMBERED:
                    del recent[next(iter(recent))]
                recent[key] = np.nan
                with running(name):
                    found = _session(learner(n_features, batch.n_categories, **own), steps)
                    recent[key] = checked(name, found, batch.n_responses).T
            strengths[:, candidate, row, : len(steps)] = recent[key]
    return strengths


def _session(person: Any, steps: list[tuple[list, np.ndarray]]) -> list[np.ndarray]:
    found = []
    for examples, probe in steps:
        for example in examples:
            person.learn(*example)
        # A copy, as the learner may go on to change what it gave.
        found.append(np.array(person.predict(probe)))
    return found


def _steps(batch: Batch) -> Arrays:
    """For each person: every probe, with the examples that came since the one before; and a place
    for their recent predictions.
    """
    steps = np.empty(len(batch.seen), object)
    for row, n in enumerate(batch.n_probes):
        labels, seen = batch.labels[row].tolist(), [0, *batch.seen[row, :n].tolist()]
        examples = list(zip(map(alone, batch.examples[row]), labels, strict=True))
        steps[row] = [
            (examples[before:now], alone(probe))
            for before, now, probe in zip(seen, seen[1:], batch.probes[row], strict=False)
        ]
    return steps, np.array([{} for _ in steps])


def alone(x: Any) -> np.ndarray:
    """A stimulus that is no view of other trials, and that a learner cannot change."""
    stimulus = np.array(x, float)
    stimulus.flags.writeable = False
    return stimulus


def checked(name: str, predictions: list[Any], n_responses: int) -> np.ndarray:
    """What a learner predicted, with NaN for what cannot be a strength."""
    if wrong := [each for each in predictions if each.shape != (n_responses,)]:
        raise AnalysisError(
            f"predict of {name} must give {n_responses} numbers, one for each response, not "
            f"{wrong[0]}."
        )
    found = np.array(predictions, float)
    return np.where(found >= 0, found, np.nan)


@contextmanager
def running(name: str) -> Iterator[None]:
    """Around a researcher's code. Arithmetic that fails at these values leaves no result."""
    try:
        with np.errstate(all="ignore"):
            yield
    except ArithmeticError:
        pass
    except AnalysisError:
        raise
    except Exception as error:
        raise AnalysisError(f"{name} failed: {described(error)}") from error


def described(error: Exception) -> str:
    """An error in a researcher's code, with their line."""
    frames = traceback.extract_tb(error.__traceback__)
    libraries = ("site-packages", "<frozen", str(Path(__file__).parent))
    own = [frame for frame in frames if not any(part in frame.filename for part in libraries)]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{where}"
