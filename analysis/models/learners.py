"""Models run forwards, for simulated people: over a planned sequence, or trial by trial."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models.base import Model, Vectorised, for_batch
from categorylab.analysis.models.batch import NO_LABEL, Batch, distinct_examples, slices
from categorylab.analysis.models.parameters import LETTERS, Values
from categorylab.analysis.models.registry import get_model
from categorylab.analysis.models.stepwise import alone, checked, running

TRIALS_AT_ONCE = 30_000


def probabilities(
    model: str | Model,
    parameters: Mapping[str, Any],
    x: ArrayLike,
    labels: ArrayLike,
    n_categories: int,
    asked: ArrayLike = True,
) -> np.ndarray:
    """Each category's probability before each trial's feedback, shaped (trials, categories).

    `x` is (trials, features). `labels` holds the category shown on each trial (0 for A, 1 for B, …)
    or −1 for none. Trials that are not `asked` give NaN. With one category the columns are A and
    not-A. For many people at once, give any of these arrays or parameters a leading axis of people;
    the result then has it too.
    """
    model, x, labels = get_model(model), np.asarray(x, float), np.asarray(labels, np.intp)
    if x.ndim < 2 or x.shape[-2:-1] != labels.shape[-1:]:
        raise AnalysisError(f"The shapes of x {x.shape} and labels {labels.shape} disagree.")
    if not x.size or not np.isfinite(x).all():
        raise AnalysisError("x must hold at least one trial, and a number for every feature.")
    if labels.min() < NO_LABEL or labels.max() >= n_categories:
        raise AnalysisError(f"Labels run from 0 to {n_categories - 1}, or are −1 for none.")
    trials, n_features = x.shape[-2:]
    model.require(x.reshape(-1, n_features), n_categories)
    values, asked = model.values(parameters, n_features, n_categories), np.asarray(asked, bool)
    sequences = np.broadcast_shapes(x.shape[:-2], labels.shape[:-1], asked.shape[:-1])
    people = np.broadcast_shapes(sequences, *(value.shape for value in values.values()))
    n, n_sequences = (shape[0] if shape else 1 for shape in (people, sequences))
    x = np.broadcast_to(x, (n_sequences, trials, n_features))
    labels, asked = (np.broadcast_to(each, (n_sequences, trials)) for each in (labels, asked))
    p = np.full((n, trials, max(n_categories, 2)), np.nan)
    for some in slices(n if asked.any() else 0, TRIALS_AT_ONCE // trials):
        # People who share one sequence are so many candidate values for it.
        rows, shape = (some, (1, -1)) if n_sequences > 1 else (slice(None), (-1, 1))
        batch = Batch.of(x[rows], labels[rows], asked[rows], n_categories)
        own = {k: (v[some] if v.size > 1 else v).reshape(shape) for k, v in values.items()}
        found = _numbers(model, model.probabilities(batch, own))
        real = np.arange(found.shape[3]) < batch.n_probes[:, None]
        into = p[some].reshape(-1, *asked[rows].shape, len(found))
        into[:, asked[rows]] = np.moveaxis(found, 0, -1)[:, real]
    return p if people else p[0]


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
    x, y = np.array(examples, float, ndmin=3), np.array(probes, float, ndmin=3)
    shown = 1 - np.array(is_a, bool, ndmin=2)
    if x.shape[2] != y.shape[2] or x.shape[1] != shown.shape[1]:
        raise AnalysisError(
            f"The shapes of examples {x.shape}, is_a {shown.shape} and probes {y.shape} disagree."
        )
    people = max(len(x), len(y))
    both = np.hstack([np.broadcast_to(each, (people, *each.shape[1:])) for each in (x, y)])
    labels = np.pad(shown, ((0, 0), (0, y.shape[1])), constant_values=NO_LABEL)
    p = probabilities(model, parameters, both, labels, 2 - one_category, labels[0] == NO_LABEL)
    return p[:, x.shape[1] :, 0]


class Learner:
    """One person, trial by trial. `parameters` holds every value in use, defaults included."""

    def __init__(
        self,
        model: str | Model,
        parameters: Mapping[str, float] | None,
        n_features: int,
        one_category: bool = False,
        n_categories: int = 2,
    ) -> None:
        self.model, self.n_categories = get_model(model), 1 if one_category else n_categories
        self._values: Values = self.model.values(parameters or {}, n_features, self.n_categories)
        self.parameters = {name: float(value) for name, value in self._values.items()}
        # As in a batch, whose rows are padded so that none is empty.
        self._examples, self._seen = np.zeros((1, 1, n_features)), 0
        self._stimuli, self._kinds = self._examples, dict[tuple[float, ...], int]()
        self._labels_and_kinds = np.zeros((2, 1, 1), np.intp)
        self._checked: dict[tuple[float, ...], np.ndarray] = {}
        self._known: dict[tuple[float, ...], np.ndarray] = {}  # they hold until the next example
        self.model.require(self._examples[0], self.n_categories)
        self._person: Any = None
        if not isinstance(self.model.learner, Vectorised):
            own = {n: value for n, value in self.parameters.items() if n not in self.model.roles}
            with running(self.model.name):
                self._person = self.model.learner(n_features, self.n_categories, **own)
            if self._person is None:
                raise AnalysisError(f"{self.model.name} cannot start at these values.")

    def observe(self, x: Sequence[float], category: str) -> None:
        """Learn that the stimulus `x` belongs to "A", "B", …"""
        if category not in list(LETTERS[: self.n_categories]):
            raise AnalysisError(f"{category!r} is not one of this learner's categories.")
        stimulus, label = self._stimulus(x), LETTERS.index(category)
        self._known.clear()
        if self._person is not None:
            with running(self.model.name):
                self._person.learn(stimulus, label)
            return
        new, kind = stimulus[None, None], self._kinds.get(tuple(x))
        if kind is None:
            kind = self._kinds[tuple(x)] = len(self._kinds)
            self._stimuli = np.concatenate([self._stimuli[:, :kind], new], axis=1)
        self._examples = np.concatenate([self._examples[:, : self._seen], new], axis=1)
        earlier = self._labels_and_kinds[..., : self._seen]
        self._labels_and_kinds = np.concatenate([earlier, [[[label]], [[kind]]]], axis=2)
        self._seen += 1

    def probabilities(self, x: Sequence[float]) -> np.ndarray:
        """Of A, B, …; or of A and not-A."""
        if (key := tuple(x)) not in self._known:
            self._known[key] = self._predict(self._stimulus(x))
        return self._known[key].copy()

    def _predict(self, stimulus: np.ndarray) -> np.ndarray:
        model, n = self.model, max(self.n_categories, 2)
        if self._person is None:
            labels, kinds = self._labels_and_kinds
            probe = stimulus[None, None], np.array([[self._seen]]), np.array([1])
            known: dict = {distinct_examples: (self._stimuli, kinds)}
            batch = Batch(*probe, self._examples, labels, self.n_categories, None, known)
            return _numbers(model, model.probabilities(batch, self._values)).ravel()
        strengths = np.full((n, 1, 1, 1), np.nan)
        with running(model.name):
            predicted = np.array(self._person.predict(stimulus))
            strengths[:, 0, 0, 0] = checked(model.name, [predicted], n)[0]
        p = model.respond(strengths, for_batch(self._values), self.n_categories)
        return _numbers(model, p).ravel()

    def p_a(self, x: Sequence[float]) -> float:
        """The probability of answering A to the stimulus `x`."""
        return self.probabilities(x)[0].item()

    def _stimulus(self, x: Sequence[float]) -> np.ndarray:
        if (key := tuple(x)) not in self._checked:
            if len(key) != (n_features := self._examples.shape[2]):
                raise AnalysisError(f"{key} does not have {n_features} features.")
            self.model.require(np.array([key], float), self.n_categories)
            self._checked[key] = alone(key)
        return self._checked[key]


def _numbers(model: Model, p: np.ndarray) -> np.ndarray:
    if np.isnan(p).any():
        raise AnalysisError(f"The predictions of {model.name} are not numbers at these values.")
    return p
