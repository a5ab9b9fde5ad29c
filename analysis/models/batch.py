"""What a model is shown: several people's examples and the stimuli they were asked about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Batch:
    """Arrays with one row a person, padded to a common length.

    A probe is a stimulus that P(A) is wanted for. An example is a stimulus that came with its
    label. Probe j of person i may use only that person's first `seen[i, j]` examples; `counts`
    has the rule built in.
    """

    probes: np.ndarray  # (people, probes, features)
    seen: np.ndarray  # (people, probes), never decreasing along a row
    stimuli: np.ndarray  # (people, stimuli, features): what the examples looked like
    shown: np.ndarray  # (people, examples): each example's place in `stimuli`, in order
    is_a: np.ndarray  # (people, examples)
    one_category: bool

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each stimulus was labelled A, and B, before each probe.

        The shape is (2, people, probes, stimuli). The probes axis has length 1 where every
        example came before the first probe.
        """
        seen = self.seen[:, :1] if (self.seen[:, 0] == self.seen[:, -1]).all() else self.seen
        (people, probes), examples = seen.shape, self.shown.shape[1]
        person = np.arange(people)[:, None]
        # Rows are laid end to end, so that one search finds the first probe after each example.
        start = person * (examples + 1)
        first = np.searchsorted((start + seen).ravel(), start + np.arange(examples), "right")
        shape = (2, people, probes + 1, self.stimuli.shape[1])
        cell = (~self.is_a * people * (probes + 1) + first + person) * shape[3] + self.shown
        arrivals = np.bincount(cell.ravel(), minlength=2 * people * shape[2] * shape[3])
        return arrivals.reshape(shape)[:, :, :-1].cumsum(axis=2)

    def take(self, people: np.ndarray) -> "Batch":
        arrays = (self.probes, self.seen, self.stimuli, self.shown, self.is_a)
        probes, seen, stimuli, shown, is_a = (array[people] for array in arrays)
        return Batch(probes, seen, stimuli, shown, is_a, self.one_category)
