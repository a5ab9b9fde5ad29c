"""The Bayes factors that a hierarchical fit gives for one parameter, on people from a pool.

Everyone's likelihood is worked out once, on one grid. Each study then runs short chains of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from categorylab.analysis.data.factors import difference_name
from categorylab.analysis.data.trials import prepare_trials
from categorylab.analysis.fitting.batching import People
from categorylab.analysis.fitting.hierarchy.chains import Groups, flat
from categorylab.analysis.fitting.hierarchy.diagnostics import effective_size, log10_bayes_factor
from categorylab.analysis.fitting.hierarchy.grid import NODES, Grid, located
from categorylab.analysis.fitting.hierarchy.group_fits import FEWEST_PEOPLE, on_all_cores
from categorylab.analysis.fitting.hierarchy.likelihood import Likelihood
from categorylab.analysis.fitting.hierarchy.posterior import grid_sizes
from categorylab.analysis.fitting.hierarchy.scales import Scales
from categorylab.analysis.fitting.plan import Plan
from categorylab.analysis.fitting.space import Options
from categorylab.analysis.models import Model
from categorylab.analysis.parallel import Runner, Tally
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.messages import in_condition
from categorylab.experiment_server.simulation.generators import generators
from categorylab.experiment_server.simulation.pool import Pool
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.replication import Evidence, Sample
from categorylab.experiment_server.simulation.sessions import seed_for

KIND = "parameter"
CHAINS, WARM_UP, STEPS = 16, (12, 16), 50
LOCATED_ON = 20  # people a condition, so that the grid suits small studies too


@dataclass(frozen=True)
class ParameterTest:
    name: str
    model: str
    pairs: list[tuple[int, int]]
    scales: Scales
    grid: Grid
    rows: np.ndarray  # (people, conditions): the place in the grid, or −1 if not fitted
    start: list[np.ndarray]  # draws (draws, …) of the means and spreads
    differs: dict[tuple[str, str], bool]
    seed: int

    def run(self, sample: Sample) -> Iterator[Evidence]:
        rows = self.rows[sample.who, sample.condition]
        kept = sample.included & (rows >= 0)
        present, of = np.unique(sample.condition[kept], return_inverse=True)
        axis, means = self.scales.names.index(self.name), {}
        if len(of) >= FEWEST_PEOPLE and len(present) > 1:
            chance = np.random.default_rng([self.seed, *rows[kept]])
            groups = Groups(of, self.scales.centre, self.scales.prior_sd)
            mu, sigma = self.start[0][:, present], self.start[1]
            first = chance.integers(len(mu), size=CHAINS)
            grid = Grid(self.grid.nodes, self.grid.likelihood[rows[kept]])
            chains = grid.chains(groups, (mu[first], sigma[first]), chance, Tally())
            chains.learn(mu, sigma)
            chains.warm_up(*WARM_UP)
            mu, sigma = (part[..., axis] for part in chains.run(STEPS))
            means = {c: mu[..., i] * self.scales.axes[axis].unit for i, c in enumerate(present)}
        for (a, b), (_, comparison) in zip(self.pairs, self.differs, strict=True):
            middle = evidence = np.nan
            if a in means and b in means:
                draws, prior_sd = means[b] - means[a], self.scales.difference_sd[axis]
                middle, (worth,) = float(np.median(draws)), effective_size(draws[..., None])
                evidence = log10_bayes_factor(draws, sigma, prior_sd, worth)
            compared = int(np.isin(sample.condition[kept], (a, b)).sum())
            yield Evidence(KIND, comparison, self.model, compared, middle, evidence)

    def in_words(self) -> str:
        kind = self.scales.axes[self.scales.names.index(self.name)].kind
        return (
            f"Differences in {self.name} are on the {kind} scale, from a hierarchical fit of "
            f"{self.model} with {', '.join(self.scales.space.estimated)} free."
        )


def planned_fit(trials: pd.DataFrame, name: str, model: Model, population: Population) -> Plan:
    """What is set for everyone and not usually fitted is known. What differs is free."""
    trials = prepare_trials(trials)
    usual = People(trials)
    (own,) = generators([model], population.settings, [name], usual.x, usual.categories.n.max())
    plan = Plan.usual(trials, own.as_fitted(), Options({}, list(own.free), {}))
    names = Scales.of(plan).names if len(plan.fitted) else []
    if name not in names:
        raise UserError(
            f"{name} is not estimated here. `parameter=` can be: {', '.join(names) or 'none'}."
        )
    if len(names) not in NODES:
        raise UserError(
            f"`parameter=` takes models with up to {max(NODES)} free parameters, and this one has "
            f'{len(names)}: {", ".join(names)}. Hold some, as in `model="alcove:phi=2"`.'
        )
    return plan


def parameter_test(
    plan: Plan,
    name: str,
    pool: Pool,
    population: Population,
    origins: Sequence[int],
    seed: int,
    runner: Runner,
) -> ParameterTest:
    """`plan` is for the pool's trials. Each condition's people come from that of its `origins`."""
    conditions, scales = list(pool.sessions["condition"].unique()), Scales.of(plan)
    person, place = np.divmod(plan.data.people.names.astype(int).to_numpy(), len(conditions))
    bearing = {
        place[who]
        for job in plan.jobs
        if name in job.space.estimated
        for who in job.chunks[0].people
    }
    pairs = list(combinations([c for c, origin in enumerate(origins) if origin in bearing], 2))
    if not pairs:
        raise UserError(f"No two conditions have included people on whom {name} has a bearing.")
    if not (sizes := grid_sizes(len(plan.fitted), len(scales.names))):
        raise UserError("The pool is too large for `parameter=`. Ask for fewer `replications=`.")

    chance, present = np.random.default_rng(seed_for(seed)), np.unique(place[plan.fitted])
    few = [plan.fitted[place[plan.fitted] == c][:LOCATED_ON] for c in present]
    likelihood, order = Likelihood.of(plan, np.concatenate(few))
    groups = Groups(np.searchsorted(present, place[order]), scales.centre, scales.prior_sd)
    with on_all_cores(likelihood, runner.stage(0, 2)) as spread:
        coarse, people, draws = located(
            spread, groups, np.tile(scales.centre, (len(order), 1)), chance
        )
    likelihood, order = Likelihood.of(plan, plan.fitted)
    with on_all_cores(likelihood, runner.stage(1, 2)) as spread:
        grid = Grid.of(spread, coarse.zoomed(people, sizes[0]))
    rows = np.full((pool.sessions["person"].max(), len(conditions)), -1)
    rows[person[order], place[order]] = np.arange(len(order))
    mu, sigma = map(flat, draws)
    mu = mu[:, np.searchsorted(present, origins).clip(max=len(present) - 1)]

    settings = [in_condition(population.settings, conditions[origin]) for origin in origins]
    # One weight of a set moves with the others.
    weight = scales.parameters[name].weight
    linked = [
        n for n, p in scales.parameters.items() if n == name or (weight and p.weight == weight)
    ]
    truth = [[own.get(n, scales.parameters[n].default) for n in linked] for own in settings]
    differs = {
        (KIND, f"{name}: {difference_name(conditions[a], conditions[b])}"): truth[a] != truth[b]
        for a, b in pairs
    }
    own = rows[:, list(origins)]
    return ParameterTest(
        name, plan.model.name, pairs, scales, grid, own, [mu, sigma], differs, seed_for(seed)
    )
