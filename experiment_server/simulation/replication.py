"""Running a generalization study once: recruit, exclude, and compute the Bayes factors."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, count
from typing import NamedTuple

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.bayes_factors import MODELS, bayes_factors
from categorylab.analysis.stats.gradient_contrasts import ALL_CONDITIONS
from categorylab.analysis.stats.gradients import in_order
from categorylab.experiment_server.sessions.assignment import Cell, least_filled
from categorylab.experiment_server.simulation.samplers import Sampler
from categorylab.experiment_server.simulation.sessions import seed_for


class Comparison(NamedTuple):
    response_type: str
    name: str  # as in bayes_factors.csv
    members: tuple[int, ...]  # places among the conditions


class Sample(NamedTuple):
    """Everyone who started, in the order of their arrival."""

    condition: np.ndarray
    means: np.ndarray
    finished: np.ndarray
    included: np.ndarray


def comparisons(response_types: dict[str, str]) -> list[Comparison]:
    """Those that `contrast` makes, given each condition's response type."""
    places, found = list(response_types), []
    for kind in sorted(set(response_types.values())):
        names = in_order(pd.Series([name for name in places if response_types[name] == kind]))
        groups = {ALL_CONDITIONS: tuple(names)} if len(names) > 2 else {}
        groups |= {f"{b} vs {a}": (a, b) for a, b in combinations(names, 2)}
        found += [Comparison(kind, name, tuple(map(places.index, g))) for name, g in groups.items()]
    return found


@dataclass(frozen=True)
class Experiment:
    cells: Sequence[Cell]  # empty, one a condition
    samplers: Sequence[Sampler]
    comparisons: Sequence[Comparison]
    sizes: Sequence[int]
    prior_scale: float
    seed: int

    def recruit(self, replication: int) -> Sample:
        """As the server assigns: whoever is excluded or leaves frees their place."""
        cells = {cell.condition: cell for cell in self.cells}
        places = {name: place for place, name in enumerate(cells)}
        queues = [self._queue(replication, place) for place in places.values()]
        first, people = seed_for(self.seed, replication), []
        for number in range(max(self.sizes)):
            name = least_filled(list(cells.values()), first + number)
            means, finished, included = next(queues[places[name]])
            people.append((places[name], means, finished, included))
            if included:
                cells[name] = replace(cells[name], usable=cells[name].usable + 1)
        return Sample(*map(np.array, zip(*people, strict=True)))

    def _queue(self, replication: int, place: int) -> Iterator[tuple[np.ndarray, bool, bool]]:
        sampler = self.samplers[place]
        for block in count():
            people = sampler.draw(seed_for(self.seed, replication, place, block), sampler.at_once)
            yield from zip(people.means, people.finished, people.included, strict=True)

    def run(self, replications: range) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each Bayes factor, and one for each replication's conditions."""
        factors, conditions = [], list[dict[str, object]]()
        for replication in replications:
            sample = self.recruit(replication)
            for n in self.sizes:
                # A smaller study is the start of a larger one, which also smooths the curve.
                start = Sample(*(column[:n] for column in sample))
                labels = {"replication": replication + 1, "n": n}
                for comparison in self.comparisons:
                    factors += [labels | row for row in self._analyse(start, comparison)]
            conditions += self._describe(sample)
        return pd.DataFrame(factors), pd.DataFrame(conditions)

    def _analyse(self, sample: Sample, comparison: Comparison) -> Iterator[dict[str, object]]:
        kept = sample.included & np.isin(sample.condition, comparison.members)
        kept &= ~np.isnan(sample.means).all(axis=1)
        means, groups = sample.means[kept], sample.condition[kept]
        log_bf, difference = dict.fromkeys(MODELS, np.nan), np.nan
        if len(np.unique(groups)) == len(comparison.members):
            with suppress(AnalysisError):  # too few people, or no noise: counted as not computed
                found = bayes_factors(means, groups, scale=self.prior_scale)
                log_bf = {model: factor.log_bf for model, factor in found.items()}
            if len(comparison.members) == 2:
                earlier, later = (np.nanmean(means[groups == g]) for g in comparison.members)
                difference = later - earlier
        for model in MODELS:
            yield {
                "response_type": comparison.response_type,
                "comparison": comparison.name,
                "model": model,
                "included": int(sample.included.sum()),
                "compared": len(means),
                "difference": difference,
                "log10_bf": log_bf[model] / np.log(10),
            }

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
