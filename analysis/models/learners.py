"""Models run forwards, for simulated participants: one trial by trial, or a crowd at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models import Batch, Model, get_model

CELLS_AT_ONCE = 300_000


class Learner:
    """One person. `parameters` holds every value in use, defaults included."""

    def __init__(
        self,
        model: str | Model,
        parameters: Mapping[str, float] | None,
        n_features: int,
        one_category: bool,
    ) -> None:
        self.model = get_model(model)
        self._values = self.model.values(parameters or {}, n_features)
        self.parameters = {name: float(value) for name, value in self._values.items()}
        self._one_category = one_category
        self._places: dict[tuple[float, ...], int] = {}
        self._stimuli = np.zeros((1, 1, n_features))
        self._shown = np.zeros((1, 0), np.intp)
        self._is_a = np.zeros((1, 0), bool)
        self._beliefs: dict[tuple[float, ...], float] = {}  # they hold until the next example
        self._checked: set[tuple[float, ...]] = set()
        _require_applicable(self.model, self._stimuli[0], one_category)

    def observe(self, x: Sequence[float], category: str) -> None:
        """Learn that the stimulus `x` belongs to "A" or "B"."""
        if category not in (("A",) if self._one_category else ("A", "B")):
            raise AnalysisError(f"{category!r} is not one of this learner's categories.")
        stimulus = self._stimulus(x)
        self._beliefs.clear()
        if stimulus not in self._places:
            self._places[stimulus] = len(self._places)
            self._stimuli = np.array([list(self._places)], float)
        self._shown = np.concatenate([self._shown, [[self._places[stimulus]]]], axis=1)
        self._is_a = np.concatenate([self._is_a, [[category == "A"]]], axis=1)

    def p_a(self, x: Sequence[float]) -> float:
        stimulus = self._stimulus(x)
        if stimulus not in self._beliefs:
            probe, seen = np.array([[stimulus]], float), np.array([[self._shown.size]])
            batch = Batch(probe, seen, self._stimuli, self._shown, self._is_a, self._one_category)
            self._beliefs[stimulus] = self.model.p_a(batch, self._values).item()
        return self._beliefs[stimulus]

    def _stimulus(self, x: Sequence[float]) -> tuple[float, ...]:
        stimulus = tuple(x)
        if stimulus not in self._checked:
            if len(stimulus) != self._stimuli.shape[2]:
                raise AnalysisError(f"{stimulus} does not have {self._stimuli.shape[2]} features.")
            _require_applicable(self.model, np.array([stimulus], float), self._one_category)
            self._checked.add(stimulus)
        return stimulus


def crowd_p_a(
    model: str | Model,
    parameters: Mapping[str, Any],
    examples: ArrayLike,
    is_a: ArrayLike,
    probes: ArrayLike,
    one_category: bool,
) -> np.ndarray:
    """P(A), shaped (people, probes), for people who study all their examples and are then tested.

    `examples` is (people, examples, features), `is_a` (people, examples) and `probes` (people,
    probes, features). Each may leave out the people axis if it is the same for all. A parameter is
    one number, or one for each person.
    """
    model = get_model(model)
    x, y = np.array(examples, float, ndmin=3), np.array(probes, float, ndmin=3)
    labels = np.array(is_a, bool, ndmin=2)
    if x.shape[2] != y.shape[2] or x.shape[1] != labels.shape[1]:
        raise AnalysisError(
            f"The shapes of examples {x.shape}, is_a {labels.shape} and probes {y.shape} disagree."
        )
    for stimuli in (x, y):
        _require_applicable(model, stimuli.reshape(-1, x.shape[2]), one_category)
    values = model.values(parameters, x.shape[2])
    values = {name: v.reshape(()) if v.size == 1 else v for name, v in values.items()}
    (people,) = np.broadcast_shapes(*(a.shape[:1] for a in (x, y, labels, *values.values())))
    x, y, labels = (np.broadcast_to(a, (people, *a.shape[1:])) for a in (x, y, labels))
    n = x.shape[1]
    shown, seen = np.broadcast_to(np.arange(n), labels.shape), np.broadcast_to(n, y.shape[:2])
    p = np.empty(y.shape[:2])
    step = max(1, CELLS_AT_ONCE // (y.shape[1] * n))
    for start in range(0, people, step):
        some = slice(start, start + step)
        batch = Batch(y[some], seen[some], x[some], shown[some], labels[some], one_category)
        own = {name: v[None, some] if v.ndim else v for name, v in values.items()}
        p[some] = model.p_a(batch, own)[0]
    return p


def _require_applicable(model: Model, x: np.ndarray, one_category: bool) -> None:
    if reason := model.objection(x, one_category):
        raise AnalysisError(f"{model.name} does not apply: {reason}.")
