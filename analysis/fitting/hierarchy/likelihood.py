"""Everyone's log-likelihood at any z."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from categorylab.analysis.fitting.hierarchy.scales import Scales
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.plan import Plan
from categorylab.analysis.fitting.responses import Responses

AT_ONCE = 64  # candidates; with more, fewer people share the work of each
IMPOSSIBLE = -1e6  # for predictions that are not numbers; sums of it keep their precision

Spread = Callable[[Callable, list], Iterable]  # as `map`, perhaps side by side


@dataclass(frozen=True)
class Likelihood:
    scales: Scales
    objectives: list[Objective]  # people are numbered through these in turn
    spread: Spread = map

    @classmethod
    def of(cls, plan: Plan, who: np.ndarray) -> tuple["Likelihood", np.ndarray]:
        """For these people of the plan, and the order in which it has them."""
        chunks = list(plan.layout.chunks(plan.model, who))
        parts = [(chunk.batch(), Responses.of(chunk, plan.data.rows)) for chunk in chunks]
        objectives = [Objective(plan.model, [part], False, True) for part in parts]
        return cls(Scales.of(plan), objectives), np.concatenate([c.people for c in chunks])

    def __call__(self, z: np.ndarray) -> np.ndarray:
        """From (candidates, people or 1, axes) to (candidates, people).

        What has no scale, such as the feature of a rule, is averaged over within each person.
        """
        by_cell = self.by_cell(z)
        return np.logaddexp.reduce(by_cell, axis=0) - np.log(len(by_cell))

    def by_cell(self, z: np.ndarray) -> np.ndarray:
        ends = np.cumsum([objective.units for objective in self.objectives])
        own = np.split(z, ends[:-1], axis=1) if z.shape[1] > 1 else [z] * len(ends)
        jobs = list(zip(self.objectives, own, strict=True))
        return np.concatenate(list(self.spread(partial(_of_some, self.scales), jobs)), axis=2)


def _of_some(scales: Scales, job: tuple[Objective, np.ndarray]) -> np.ndarray:
    objective, z = job
    blocks = np.split(z, range(AT_ONCE, len(z), AT_ONCE))
    with np.errstate(all="ignore"):
        losses = [
            np.concatenate([objective(scales.values(block, cell)) for block in blocks])
            for cell in range(scales.cells)
        ]
    return np.maximum(-np.array(losses), IMPOSSIBLE)
