"""From a trial table to groups of people whom a model is run on together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import keep_included, require_features
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.categories import Categories
from categorylab.analysis.models.base import Model, Vectorised
from categorylab.analysis.models.batch import NO_LABEL, Batch

# Work is counted in numbers that a vectorised model computes, at one set of values.
MAX_WORK_A_PERSON = 100_000_000
WORK_A_CHUNK = 200_000
WORK_A_PROBE = 8  # to turn strengths into a likelihood
WORK_A_PYTHON_STEP = 1000


@dataclass(frozen=True)
class Chunk:
    """Some people's trials, a row each. Table row `rows[i]` is the probe at `slots[i]`."""

    x: np.ndarray
    labels: np.ndarray
    asked: np.ndarray
    n_categories: int
    people: np.ndarray
    rows: np.ndarray
    slots: tuple[np.ndarray, np.ndarray]  # the place in `people`, and among that person's probes

    def batch(self) -> Batch:
        return Batch.of(self.x, self.labels, self.asked, self.n_categories)


def to_fit(trials: pd.DataFrame) -> pd.DataFrame:
    """The included people's rows, as a canonical table."""
    trials, left_out = keep_included(trials)
    if trials.empty:
        raise AnalysisError(f"There is nobody to fit. {left_out}")
    return trials


class People:
    """A canonical table as arrays. People are numbered in table order."""

    def __init__(self, trials: pd.DataFrame) -> None:
        columns = require_features(trials)
        self.x = trials[columns].to_numpy(float)
        self.person, self.names = pd.factorize(trials["participant"])
        self.first_rows = Runs(self.person, len(self.names)).start
        self.categories = Categories(trials, self.person)
        self.stimulus = trials.groupby(columns, sort=False).ngroup().to_numpy()

    def count(self, rows: pd.Series | np.ndarray) -> np.ndarray:
        """How many of these rows, or of the rows in this mask, each person has."""
        return np.bincount(self.person[np.asarray(rows)], minlength=len(self.names))

    def why_not(self, model: Model) -> np.ndarray:
        """For each person, why the model does not apply, or ""."""
        n = self.categories.n
        if not any(model.why_not(self.x, each) for each in np.unique(n)):
            return np.full(len(n), "", object)
        own = np.split(self.x, self.first_rows[1:])
        return np.array(list(map(model.why_not, own, n.tolist())), object)


class Layout:
    """The wanted rows as probes, among the examples that come before them.

    Rows with the same person, stimulus and history share a probe, so repeated tests cost nothing.
    """

    def __init__(self, people: People, wanted: np.ndarray) -> None:
        self.people, person, n = people, people.person, len(people.names)
        labelled, kinds = people.categories.label != NO_LABEL, people.stimulus.max() + 1
        history = labelled.cumsum() - labelled + person  # changes with each example and person
        self.rows = np.flatnonzero(wanted)
        keys = (history * kinds + people.stimulus)[self.rows]
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        self.asked = np.zeros(len(person), bool)
        self.asked[self.rows[first]] = True
        self.probes = people.count(self.asked)
        earlier_people = (self.probes.cumsum() - self.probes)[person[self.rows]]
        self.probe_of = self.asked.cumsum()[self.rows[first][same]] - 1 - earlier_people

        last = np.full(n, -1)
        last[person[self.asked]] = np.flatnonzero(self.asked)
        examples = labelled & (np.arange(len(person)) < last[person])
        self.examples = people.count(examples)
        distinct = pd.unique((person * kinds + people.stimulus)[examples])
        self.stimuli = np.bincount(distinct // kinds, minlength=n)
        self.steps = np.flatnonzero(examples | self.asked)
        self.step_runs, self.row_runs = Runs(person[self.steps], n), Runs(person[self.rows], n)

    def work(self, model: Model) -> np.ndarray:
        """For each person."""
        if isinstance(model.learner, Vectorised):
            return self.probes * (model.learner.cost(self.stimuli, self.examples) + WORK_A_PROBE)
        return (self.probes + self.examples) * WORK_A_PYTHON_STEP

    def why_not(self, model: Model) -> np.ndarray:
        reasons = self.people.why_not(model)
        if isinstance(model.learner, Vectorised):
            reasons[(reasons == "") & (self.work(model) > 1.01 * MAX_WORK_A_PERSON)] = (
                f"the limit is {MAX_WORK_A_PERSON:,} pairs of a trial and an example a person"
            )
        return reasons

    def chunks(self, model: Model, people: np.ndarray) -> Iterator[Chunk]:
        """These people, in groups with one number of categories and of like size."""
        work, n_categories = self.work(model), self.people.categories.n
        people = people[self.probes[people] > 0]
        for n in np.unique(n_categories[people]).tolist():
            alike = people[n_categories[people] == n]
            alike = alike[np.argsort(work[alike], kind="stable")]
            while len(alike):
                some = work[alike[:WORK_A_CHUNK]]
                padded = some * np.arange(1, len(some) + 1)
                too_many = (padded > WORK_A_CHUNK) | (padded - some.cumsum() > WORK_A_CHUNK / 8)
                size = max(1, too_many.argmax()) if too_many.any() else len(some)
                yield self._chunk(alike[:size], n)
                alike = alike[size:]

    def _chunk(self, people: np.ndarray, n_categories: int) -> Chunk:
        member, place, step = self.step_runs.flat(people)
        steps, real = (np.zeros((len(people), place.max() + 1), kind) for kind in (np.intp, bool))
        steps[member, place], real[member, place] = self.steps[step], True
        labels = np.where(real, self.people.categories.label[steps], NO_LABEL)
        member, _, wanted = self.row_runs.flat(people)
        rows, slots = self.rows[wanted], (member, self.probe_of[wanted])
        x, asked = self.people.x[steps], real & self.asked[steps]
        return Chunk(x, labels, asked, n_categories, people, rows, slots)


class Runs:
    """Where each person's entries lie in an array that is sorted by person."""

    def __init__(self, person: np.ndarray, people: int) -> None:
        self.size = np.bincount(person, minlength=people)
        self.start = self.size.cumsum() - self.size

    def flat(self, people: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each of these people's entries: whose it is, its place among theirs, its index."""
        size = self.size[people]
        member = np.repeat(np.arange(len(people)), size)
        place = np.arange(size.sum()) - (size.cumsum() - size)[member]
        return member, place, place + self.start[people][member]
