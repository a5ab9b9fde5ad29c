"""Running a study once: recruit, exclude, and compute the Bayes factors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from categorylab.experiment_server.sessions.assignment import Cell, least_filled
from categorylab.experiment_server.simulation.samplers import Sampler
from categorylab.experiment_server.simulation.sessions import seed_for


class Sample(NamedTuple):
    """Everyone who started, in the order of their arrival."""

    condition: np.ndarray
    means: np.ndarray
    finished: np.ndarray
    included: np.ndarray
    who: np.ndarray


class Evidence(NamedTuple):
    response_type: str
    comparison: str
    model: str
    compared: int
    difference: float
    log10_bf: float  # NaN with too few people, or no noise


class Test(Protocol):
    def run(self, sample: Sample) -> Iterator[Evidence]: ...


@dataclass(frozen=True)
class Experiment:
    cells: Sequence[Cell]  # empty, one a condition
    samplers: Sequence[Sampler]
    tests: Sequence[Test]
    sizes: Sequence[int]
    seed: int

    def recruit(self, replication: int) -> Sample:
        """As the server assigns: whoever is excluded or leaves frees their place."""
        cells = {cell.condition: cell for cell in self.cells}
        places = {name: place for place, name in enumerate(cells)}
        queues = [self._queue(replication, place) for place in places.values()]
        first, people = seed_for(self.seed, replication), []
        for number in range(max(self.sizes)):
            name = least_filled(list(cells.values()), first + number)
            means, _, finished, included, who = next(queues[places[name]])
            people.append((places[name], means, finished, included, who))
            if included:
                cells[name] = replace(cells[name], usable=cells[name].usable + 1)
        return Sample(*map(np.array, zip(*people, strict=True)))

    def _queue(self, replication: int, place: int) -> Iterator[tuple]:
        sampler = self.samplers[place]
        for block in count():
            people = sampler.draw(seed_for(self.seed, replication, place, block), sampler.at_once)
            yield from zip(*people, strict=True)

    def run(self, replications: range) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each Bayes factor, and one for each replication's conditions."""
        factors, conditions = list[tuple](), list[dict[str, object]]()
        for replication in replications:
            sample = self.recruit(replication)
            for n in self.sizes:
                # A smaller study is the start of a larger one, which also smooths the curve.
                start = Sample(*(column[:n] for column in sample))
                labels = replication + 1, n, int(start.included.sum())
                factors += [(*labels, *row) for test in self.tests for row in test.run(start)]
            conditions += self._describe(sample)
        columns = ["replication", "n", "included", *Evidence._fields]
        return pd.DataFrame(factors, columns=columns), pd.DataFrame(conditions)

    def _describe(self, sample: Sample) -> Iterator[dict[str, object]]:
        """Sums, which add up over replications."""
        answered = sample.included & ~np.isnan(sample.means).all(axis=1)
        for place, cell in enumerate(self.cells):
            own = sample.condition == place
            overall = np.nanmean(sample.means[own & answered], axis=1)
            yield {
                "condition": cell.condition,
                "started": own.sum(),
                "finished": (own & sample.finished).sum(),
                "included": (own & sample.included).sum(),
                "answered": len(overall),
                "sum": overall.sum(),
                "squares": overall @ overall,
            }
