"""Everyone's log-likelihood at any z."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from categorylab.analysis.fitting.hierarchy.scales import Scales
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.plan import Plan
from categorylab.analysis.fitting.responses import Responses
from categorylab.analysis.models.batch import slices
from categorylab.analysis.models.parameters import Values, of_people
from categorylab.analysis.parallel import Tally

AT_ONCE = 64  # candidates; with more, fewer people share the work of each
IMPOSSIBLE = -1e6  # for predictions that are not numbers; sums of it keep their precision

Spread = Callable[[Callable, list], Iterable]  # as `map`, perhaps side by side


@dataclass(frozen=True)
class Likelihood:
    scales: Scales
    objectives: list[Objective]  # people are numbered through these in turn
    spread: Spread = map
    tally: Tally = field(default_factory=Tally)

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
        some, scales = slices(len(z), AT_ONCE), self.scales
        ends = list(accumulate((objective.units for objective in self.objectives), initial=0))
        found = np.empty((scales.cells, len(z), ends[-1]))
        # A chain counts its own steps.
        for block in self.tally.over(some, len(some)) if len(some) > 1 else some:
            with np.errstate(all="ignore"):
                cells = [scales.values(z[block], cell) for cell in range(scales.cells)]
            jobs = [
                (objective, [of_people(values, slice(*who)) for values in cells])
                for objective, who in zip(self.objectives, pairwise(ends), strict=True)
            ]
            found[:, block] = np.dstack(list(self.spread(_losses, jobs)))
        return np.maximum(-found, IMPOSSIBLE)


def _losses(job: tuple[Objective, Sequence[Values]]) -> np.ndarray:
    objective, cells = job
    with np.errstate(all="ignore"):
        return np.array([objective(values) for values in cells])
