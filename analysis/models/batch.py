"""Several people's sequences of trials, as the arrays that a model is run on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

NO_LABEL = -1

Arrays = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Batch:
    """One row a person. A short row is padded with its own last entry.

    A probe is a stimulus that a prediction is wanted for. An example is a stimulus that came with
    its label. Probe j of person i comes after that person's first `seen[i, j]` examples.
    """

    probes: np.ndarray  # (people, probes, features)
    seen: np.ndarray  # (people, probes), never decreasing along a row
    n_probes: np.ndarray  # (people,), without the padding
    examples: np.ndarray  # (people, examples, features)
    labels: np.ndarray  # (people, examples): 0 for A, 1 for B, …
    n_categories: int
    _whole: "tuple[Batch, np.ndarray] | None" = None
    _derived: dict[Callable, Arrays] = field(default_factory=dict)

    @classmethod
    def of(cls, x: np.ndarray, labels: np.ndarray, asked: np.ndarray, n_categories: int) -> "Batch":
        """From trials shaped (people, trials): the stimulus, the label shown after it or NO_LABEL,
        and whether a prediction is wanted.
        """
        person, taught = np.arange(len(x))[:, None], labels != NO_LABEL
        earlier = taught.cumsum(axis=1) - taught
        probe, n_probes = _places(asked)
        seen = earlier[person, probe]
        example, _ = _places(taught & (earlier < seen[:, -1:]))
        known = np.maximum(labels[person, example], 0)
        return cls(x[person, probe], seen, n_probes, x[person, example], known, n_categories)

    @property
    def n_responses(self) -> int:
        """With one category there are still two answers: A and not-A."""
        return max(self.n_categories, 2)

    def take(self, people: np.ndarray) -> "Batch":
        arrays = (self.probes, self.seen, self.n_probes, self.examples, self.labels)
        probes, seen, n_probes, examples, labels = (array[people] for array in arrays)
        return Batch(probes, seen, n_probes, examples, labels, self.n_categories, (self, people))

    def derived(self, make: Callable[["Batch"], Arrays]) -> Arrays:
        """`make(self)`, worked out once for a whole fit. Each array has a row a person."""
        if make not in self._derived:
            if self._whole:
                whole, people = self._whole
                self._derived[make] = tuple(array[people] for array in whole.derived(make))
            else:
                self._derived[make] = make(self)
        return self._derived[make]

    def members(self) -> np.ndarray:
        """Which examples belong to each category: (people, categories, examples)."""
        return self.labels[:, None] == np.arange(self.n_categories)[:, None]

    def so_far(self, values: np.ndarray, how: np.ufunc = np.add, start: float = 0) -> np.ndarray:
        """Values (people, …, examples), accumulated up to each probe: (people, …, probes)."""
        running = np.full((*values.shape[:-1], values.shape[-1] + 1), start)
        running[..., 1:] = values
        how.accumulate(running, axis=-1, out=running)
        found = running[np.arange(len(values))[:, None], ..., self.seen]
        return np.ascontiguousarray(found.transpose(0, *range(2, found.ndim), 1))


def _places(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places that are true in each row, padded with the last, and how many there are."""
    n = mask.sum(axis=1)
    places = np.argsort(~mask, axis=1, kind="stable")[:, : max(n.max(), 1)]
    return np.maximum.accumulate(places * (np.arange(places.shape[1]) < n[:, None]), axis=1), n


def category_sizes(batch: Batch) -> Arrays:
    """Each category's number of examples before each probe: (people, categories, probes)."""
    return (batch.so_far(batch.members()),)


def distinct_examples(batch: Batch) -> Arrays:
    return distinct(batch.examples)


def distinct(x: np.ndarray) -> Arrays:
    """The distinct rows of each person's (people, rows, features), and each row's place there."""
    person, features = np.arange(len(x))[:, None], x.transpose(2, 0, 1)
    # Any key will do that brings equal stimuli together, and one sorts far faster than several.
    order = np.asarray(sum(f * np.exp(d / 7.1) for d, f in enumerate(features))).argsort(axis=1)
    ordered = x[person, order]
    number = np.zeros_like(order)
    number[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=2).cumsum(axis=1)
    stimuli = np.repeat(ordered[:, :1], number.max() + 1, axis=1)
    stimuli[person, number] = ordered
    places = np.empty_like(order)
    places[person, order] = number
    return stimuli, places


def stimulus_counts(batch: Batch) -> Arrays:
    """How often each distinct stimulus had each label: (people, categories, stimuli, probes)."""
    stimuli, places = batch.derived(distinct_examples)
    (people, probes), n = batch.seen.shape, places.shape[1]
    person, shape = np.arange(people)[:, None], (people, batch.n_categories, stimuli.shape[1])
    # Rows are laid end to end, so that one search finds the first probe after each example.
    start = person * (n + 1)
    first = np.searchsorted((start + batch.seen).ravel(), start + np.arange(n), "right")
    kind = (person * shape[1] + batch.labels) * shape[2] + places
    cell = kind * (probes + 1) + first - person * probes
    arrivals = np.bincount(cell.ravel(), minlength=math.prod(shape) * (probes + 1))
    return (arrivals.reshape(*shape, -1)[..., :-1].cumsum(axis=3, dtype=float),)


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + max(step, 1)) for start in range(0, length, max(step, 1))]
