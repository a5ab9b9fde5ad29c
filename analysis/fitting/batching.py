"""From a trial table to the padded batches that models take."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import feature_columns
from categorylab.analysis.fitting.categories import taught_one_category
from categorylab.analysis.models import Batch, Model

MAX_FEATURES = 20
MAX_CELLS_A_PERSON = 25_000_000
CELLS_A_BATCH = 100_000


@dataclass(frozen=True)
class Chunk:
    """A batch and its origin: table row `rows[i]` is the probe at flat index `slots[i]`."""

    batch: Batch
    people: np.ndarray
    rows: np.ndarray
    slots: np.ndarray


class Layout:
    """The wanted rows of a canonical table, as probes. People are numbered in table order.

    Rows with the same person, stimulus and history share a probe, so repeated tests cost nothing.
    """

    def __init__(self, trials: pd.DataFrame, wanted: np.ndarray) -> None:
        columns = feature_columns(trials)
        self.x = trials[columns].to_numpy(float)
        self.person, self.names = pd.factorize(trials["participant"])
        self.everyone = _Runs(self.person, len(self.names))
        stimulus = trials.groupby(columns, sort=False).ngroup().to_numpy()
        kinds = stimulus.max() + 1

        labelled = (trials["category"].notna() & (trials["phase"] != "test")).to_numpy()
        earlier = labelled.cumsum() - labelled
        history = earlier + self.person  # changes with each example and each person
        self.seen = earlier - earlier[self.everyone.start][self.person]
        self.is_a = trials["category"].isin(["A"]).to_numpy()

        self.rows = np.flatnonzero(wanted)
        self.probe_rows, self.probe_of = _distinct(history * kinds + stimulus, self.rows)
        self.probes = _Runs(self.person[self.probe_rows], len(self.names))
        self.wanted = _Runs(self.person[self.rows], len(self.names))

        needed = np.zeros(len(self.names), int)
        np.maximum.at(needed, self.person[self.rows], self.seen[self.rows])
        self.example_rows = np.flatnonzero(labelled & (self.seen < needed[self.person]))
        self.examples = _Runs(self.person[self.example_rows], len(self.names))
        keys = self.person * kinds + stimulus
        self.stimulus_rows, self.stimulus_of = _distinct(keys, self.example_rows)
        self.stimuli = _Runs(self.person[self.stimulus_rows], len(self.names))

        self.one_category = taught_one_category(trials, self.person)

    def any(self, mask: pd.Series | np.ndarray) -> np.ndarray:
        """Which people have a row in the mask."""
        return np.bincount(self.person[np.asarray(mask)], minlength=len(self.names)) > 0

    def objections(self, model: Model) -> np.ndarray:
        """For each person, why the model cannot be run, or ""."""
        if self.x.shape[1] > MAX_FEATURES:
            reasons = [f"the limit is {MAX_FEATURES} features, and there are {self.x.shape[1]}"]
            return np.array(reasons * len(self.names), object)
        own = np.split(self.x, self.everyone.start[1:])
        found = np.array(list(map(model.objection, own, self.one_category.tolist())), object)
        found[(found == "") & (self.probes.size * self._width(model) > MAX_CELLS_A_PERSON)] = (
            f"the limit is {MAX_CELLS_A_PERSON:,} pairs of a trial and an earlier example a person"
        )
        return found

    def chunks(self, model: Model, people: np.ndarray) -> Iterator[Chunk]:
        """These people in batches of one kind of task and of like size, to keep padding small."""
        probes, width = self.probes.size, self._width(model)
        for one_category in (False, True):
            alike = people[(self.one_category[people] == one_category) & (probes[people] > 0)]
            alike = alike[np.lexsort((width[alike], probes[alike]))]
            while len(alike):
                some = alike[:CELLS_A_BATCH]
                padded = probes[some] * np.maximum.accumulate(width[some])
                padded = padded * np.arange(1, len(some) + 1)
                waste = padded - (probes[some] * width[some]).cumsum()
                too_many = (padded > CELLS_A_BATCH) | (waste > CELLS_A_BATCH / 5)
                size = max(1, too_many.argmax()) if too_many.any() else len(some)
                yield self._chunk(alike[:size], one_category)
                alike = alike[size:]

    def _width(self, model: Model) -> np.ndarray:
        own = model.width(self.stimuli.size, self.examples.size)
        return np.maximum(np.maximum(self.stimuli.size, own), 1)

    def _chunk(self, people: np.ndarray, one_category: bool) -> Chunk:
        probes = self.probe_rows[self.probes.padded(people)]
        examples = self.examples.padded(people)
        stimuli = self.x[self.stimulus_rows[self.stimuli.padded(people)]]
        if not examples.size:
            stimuli = self.x[probes[:, :1]]
        shown = self.stimulus_of[examples] - self.stimuli.start[people, None]
        batch = Batch(
            self.x[probes],
            self.seen[probes],
            stimuli,
            shown.clip(0, stimuli.shape[1] - 1),
            self.is_a[self.example_rows[examples]],
            one_category,
        )
        member, wanted = self.wanted.flat(people)
        probe = self.probe_of[wanted] - self.probes.start[people][member]
        return Chunk(batch, people, self.rows[wanted], member * probes.shape[1] + probe)


class _Runs:
    """Where each person's entries lie in an array that is sorted by person."""

    def __init__(self, person: np.ndarray, people: int) -> None:
        self.size = np.bincount(person, minlength=people)
        self.start = self.size.cumsum() - self.size

    def padded(self, people: np.ndarray) -> np.ndarray:
        """Indices with one row a person; a short row repeats its last."""
        size = self.size[people, None]
        return (self.start[people, None] + np.minimum(np.arange(size.max()), size - 1)).clip(0)

    def flat(self, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For all these people's entries: the person's place in `people`, and the index."""
        size = self.size[people]
        member = np.repeat(np.arange(len(people)), size)
        return member, np.arange(size.sum()) + (self.start[people] - size.cumsum() + size)[member]


def _distinct(keys: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One of `rows` for each distinct key, in key order, and each row's place among those."""
    _, first, place = np.unique(keys[rows], return_index=True, return_inverse=True)
    return rows[first], place
