"""The Bayes factors that `contrast` gives for test responses along one feature."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.bayes_factors import MODELS, bayes_factors
from categorylab.analysis.stats.critical_range import critical_range
from categorylab.analysis.stats.gradients import DECIMALS
from categorylab.analysis.stats.mixed_model import MAX_CELLS, MAX_VALUES
from categorylab.analysis.stats.result import ALL_CONDITIONS, MOST_CONDITIONS
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.replication import Evidence, Sample
from categorylab.experiment_server.simulation.samplers import sampler_for
from categorylab.experiment_server.study.settings import Condition, Study

TWINS = 64


class Comparison(NamedTuple):
    response_type: str
    name: str  # as in bayes_factors.csv
    members: tuple[int, ...]  # places among the conditions
    prior_scale: float

    def run(self, sample: Sample) -> Iterator[Evidence]:
        kept = sample.included & np.isin(sample.condition, self.members)
        kept &= ~np.isnan(sample.means).all(axis=1)
        means, groups = sample.means[kept], sample.condition[kept]
        log_bf, difference = dict.fromkeys(MODELS, np.nan), np.nan
        if len(np.unique(groups)) == len(self.members):
            with suppress(AnalysisError):  # too few people, or no noise: counted as not computed
                found = bayes_factors(means, groups, scale=self.prior_scale)
                log_bf = {model: factor.log_bf for model, factor in found.items()}
            if len(self.members) == 2:
                earlier, later = (np.nanmean(means[groups == g]) for g in self.members)
                difference = later - earlier
        for model in MODELS:
            log10_bf = log_bf[model] / np.log(10)
            yield Evidence(self.response_type, self.name, model, len(means), difference, log10_bf)


def comparisons(response_types: dict[str, str], prior_scale: float) -> list[Comparison]:
    """Those that `contrast` makes, given each condition's response type."""
    places, found = list(response_types), []
    for kind in sorted(set(response_types.values())):
        names = in_order(pd.Series([name for name in places if response_types[name] == kind]))
        groups = {ALL_CONDITIONS: tuple(names)} if len(names) > 2 else {}
        groups |= {f"{b} vs {a}": (a, b) for a, b in combinations(names, 2)}
        found += [
            Comparison(kind, name, tuple(map(places.index, g)), prior_scale)
            for name, g in groups.items()
        ]
    return found


def critical_values(
    trials: pd.DataFrame,
    asked: tuple[float, float] | None,
    compared: list[Comparison],
    notes: list[str],
) -> np.ndarray:
    """Also refuses a design that `contrast` would refuse."""
    if not compared:
        raise UserError(
            "Bayes factors compare conditions, and this study has no two open conditions with the "
            "same response type."
        )
    x = np.unique(trials.loc[trials["phase"] == "test", "x1"].round(DECIMALS))
    low, high = critical_range(trials, asked, notes)
    values = x[(x >= low) & (x <= high)]
    widest = max(len(comparison.members) for comparison in compared)
    if widest > MOST_CONDITIONS:
        raise UserError(f"At most {MOST_CONDITIONS} conditions can be compared, not {widest}.")
    most = min(MAX_VALUES, MAX_CELLS // widest)
    if not 2 <= len(values) <= most:
        raise UserError(
            f"Bayes factors need 2 to {most} test values in the critical range, and {low:g} to "
            f"{high:g} holds {len(values)}. Choose another with `critical_range=`."
        )
    return values


def truth(
    study: Study,
    sources: list[Condition],
    population: Population,
    values: np.ndarray,
    compared: list[Comparison],
) -> dict[tuple[str, str], bool]:
    """Conditions differ if the same people, put into each of them, would believe differently."""
    careful = replace(population, careless=float(population.careless == 1), dropout=0)
    samplers = [sampler_for(study, source, careful, values, 0) for source in sources]
    beliefs = np.array([sampler.draw(0, TWINS).beliefs for sampler in samplers])
    return {
        (kind, name): bool((np.ptp(beliefs[list(members)], axis=0) > 1e-9).any())
        for kind, name, members, _ in compared
    }
