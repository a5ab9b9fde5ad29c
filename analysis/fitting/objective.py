"""The loss of any parameter values, for each person or for a pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from categorylab.analysis.fitting.responses import Responses
from categorylab.analysis.models.base import Model
from categorylab.analysis.models.batch import Batch, slices
from categorylab.analysis.models.parameters import Values, of_candidates, of_people

CELLS_A_CALL = 300_000
UNUSABLE = 1e30  # the loss of predictions that are not numbers

# (responses, predictions, rating noise) -> sums over each person's responses, with people last
Measure = Callable[[Responses, np.ndarray, np.ndarray], Sequence[np.ndarray]]


@dataclass(frozen=True)
class Objective:
    """A unit gets its own parameters: it is each person of the one part, or the pool of all parts.

    Methods take values that are single numbers or shaped (candidates, units), with length 1 where
    they do not vary, and the `units` meant, which may repeat; by default all.
    """

    model: Model
    parts: list[tuple[Batch, Responses]]
    pooled: bool
    likelihood: bool
    spread: Callable = map  # runs a pool's parts, perhaps side by side

    @property
    def units(self) -> int:
        return 1 if self.pooled else len(self.parts[0][0].seen)

    def __call__(self, values: Values, units: np.ndarray | None = None) -> np.ndarray:
        """Shaped (candidates, units). Both losses are in log-likelihood units."""
        (total,) = self._sums(lambda *of: [self._total(*of)], values, units)
        return self._loss(total, units)

    def with_information(self, values: Values, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The losses, and the information (units, k, k) along the steps from candidate 0."""

        def measure(responses: Responses, p: np.ndarray, noise: np.ndarray) -> list[np.ndarray]:
            return [self._total(responses, p, noise), responses.information(p, noise).T]

        total, information = self._sums(measure, values, units, together=True)
        return self._loss(total, units), np.nan_to_num(information.T)

    def measures(self, values: Values) -> dict[str, np.ndarray]:
        """What is reported of one candidate, for each unit."""

        def measure(r: Responses, p: np.ndarray, noise: np.ndarray) -> list[np.ndarray]:
            return [r.squared_error(p), r.hits(p), r.log_likelihood(p, noise), r.at_floor(p)]

        n = self._n(None)
        error, hits, log_likelihood, at_floor = (s[0] for s in self._sums(measure, values, None))
        return {
            "n_trials": n,
            "mse": error / n,
            "accuracy": hits / n,
            "log_likelihood": log_likelihood,
            "at_floor": at_floor,
        }

    def _total(self, responses: Responses, p: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return responses.log_likelihood(p, noise) if self.likelihood else responses.squared_error(p)

    def _loss(self, total: np.ndarray, units: np.ndarray | None) -> np.ndarray:
        loss = -total
        if not self.likelihood:
            n = self._n(units)
            loss = n / 2 * np.log(total / n + 1e-12)
        return np.where(np.isfinite(loss), loss, UNUSABLE)

    def _n(self, units: np.ndarray | None) -> np.ndarray:
        n = np.concatenate([responses.n() for _, responses in self.parts])
        return n.sum(keepdims=True) if self.pooled else n if units is None else n[units]

    def _sums(
        self, measure: Measure, values: Values, units: np.ndarray | None, together: bool = False
    ) -> list[np.ndarray]:
        """The measure's sums for each unit. `together` keeps all candidates in one call."""
        if not self.pooled:
            return self._of_part(measure, values, units, together, self.parts[0])
        pools = []
        for unit in range(1 if units is None else len(units)):
            own = of_people(values, slice(unit, unit + 1))
            parts = list(
                self.spread(partial(self._of_part, measure, own, None, together), self.parts)
            )
            pools.append([each.sum(axis=-1, keepdims=True) for each in _joined(parts, -1)])
        return _joined(pools, -1)

    def _of_part(
        self,
        measure: Measure,
        values: Values,
        units: np.ndarray | None,
        together: bool,
        part: tuple[Batch, Responses],
    ) -> list[np.ndarray]:
        batch, responses = part
        people = np.arange(len(batch.seen)) if units is None else units
        candidates = max(len(value) if value.ndim else 1 for value in values.values())
        room = max(1, CELLS_A_CALL // responses.choices[0].size)
        # As many candidates as fit go into one call, since they share the work on the data.
        at_once = candidates if together else min(candidates, max(room, 100))
        columns = []
        for who in slices(len(people), room // at_once):
            everyone = units is None and who.stop - who.start >= len(people)
            some = batch if everyone else batch.take(people[who])
            theirs = responses if everyone else responses.take(people[who])
            own, rows = of_people(values, who), []
            for which in slices(candidates, at_once):
                block = of_candidates(own, which)
                with np.errstate(invalid="ignore"):
                    p = self.model.probabilities(some, block)
                    rows.append(measure(theirs, p, block[self.model.rating_noise][..., None]))
            columns.append(_joined(rows, 0))
        return _joined(columns, -1)


def _joined(pieces: Sequence[Sequence[np.ndarray]], axis: int) -> list[np.ndarray]:
    return [np.concatenate(each, axis) for each in zip(*pieces, strict=True)]
