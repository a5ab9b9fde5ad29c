"""Draws from the hierarchical model, by the quickest method that proves accurate."""

from dataclasses import dataclass, field

import numpy as np

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.hierarchy.chains import (
    ENOUGH,
    KEPT,
    Chains,
    Groups,
    flat,
    least_worth,
)
from categorylab.analysis.fitting.hierarchy.diagnostics import r_hat, would_shift
from categorylab.analysis.fitting.hierarchy.exact import ExactChains
from categorylab.analysis.fitting.hierarchy.grid import NODES, Grid, blurs_people, located, some
from categorylab.analysis.fitting.hierarchy.importance import evenly, sampled
from categorylab.analysis.fitting.hierarchy.likelihood import Likelihood

FINER = (1, 1.5)  # grids that are tried in turn
MOST_CELLS = 40_000_000  # of all people
DRAWS_A_PERSON = 1000
USUAL_STEPS = 8 * KEPT
USUAL_PEOPLE = 100
USUAL_COUNT = 2 * KEPT  # of the steps that any method takes, for showing progress
TRIAL_STEPS = 200  # which show whether exact chains will do
MOST_SHIFT = 0.25  # in standard deviations, on half of the importance samples
FEWEST_POINTS = 100  # effective ones, for a person
PERSON_R_HAT = 1.1
TOO_COARSE = "the grid under each person's likelihood is too coarse"


@dataclass(frozen=True)
class Posterior:
    mu: np.ndarray  # (draws, chains, conditions, axes)
    sigma: np.ndarray  # (draws, chains, axes)
    z: np.ndarray  # (draws, people, axes)
    unsettled: np.ndarray  # people whose own estimate is not to be trusted
    method: str
    doubts: list[str] = field(default_factory=list)


def posterior(
    likelihood: Likelihood,
    groups: Groups,
    start: np.ndarray,
    seed: int,
    steps: int | None,
    affordable: int,
) -> Posterior:
    """`steps` asks for exact chains of at most that length, or with 0 for grids alone.

    Otherwise grids come first. Exact chains follow if those fail and `affordable` steps are enough.
    Where those are slow to mix and to run, importance samples replace them, if they prove accurate.
    """
    chance, k = np.random.default_rng(seed), start.shape[1]
    sizes = grid_sizes(*start.shape)
    if steps == 0:
        if not sizes:
            raise AnalysisError(f"A grid over {k} parameters is too large. Leave out `steps=0`.")
        sizes = sizes[: 1 if k > 2 else None]  # a finer cube would take too long
        return on_a_grid(likelihood, groups, start, chance, sizes, 2 * KEPT)
    if sizes and steps is None:
        found = on_a_grid(likelihood, groups, start, chance, sizes, USUAL_STEPS)
        if affordable < KEPT or not (found.doubts or found.unsettled.any()):
            return found
        start = np.median(found.z, axis=0)
    # A large study may take longer, since any other method would too.
    asked = steps or 0
    steps = asked or min(affordable * max(1, len(start) // USUAL_PEOPLE), USUAL_STEPS)
    likelihood.tally.expect(USUAL_COUNT)
    chains = ExactChains(likelihood, groups, start, chance)
    chains.warm_up(30, 50, 80, max(140, asked // 16))
    if not asked:
        draws = chains.run(TRIAL_STEPS)
        chains.learn(*map(flat, draws))
        if least_worth(*draws[:2]) * max(steps, KEPT) / TRIAL_STEPS < ENOUGH:
            if steps >= USUAL_STEPS / 2:  # importance samples do badly where people hardly differ
                chains.warm_up(TRIAL_STEPS, 2 * TRIAL_STEPS)
            elif not (found := by_importance(likelihood, groups, draws, chance)).doubts:
                return found
    mu, sigma, z = chains.sample(steps, persist=bool(asked))
    apart = r_hat(z.reshape(*z.shape[:2], -1)).reshape(start.shape).max(axis=1)
    return Posterior(mu, sigma, flat(z), ~(apart < PERSON_R_HAT), "exact")


def by_importance(
    likelihood: Likelihood, groups: Groups, seen: list[np.ndarray], chance: np.random.Generator
) -> Posterior:
    likelihood.tally.expect(USUAL_COUNT)
    points = sampled(likelihood, groups, list(map(flat, seen)), chance)
    chains = Chains(groups, points.terms, seen[0][-1], seen[1][-1], chance, likelihood.tally)
    chains.learn(*map(flat, seen[:2]))
    chains.warm_up(50, 100, 150)
    mu, sigma = chains.sample(2 * KEPT)
    few = some([mu, sigma])
    uneven = would_shift(
        few[0], few[1], points.halved().terms(*few) - points.terms(*few), MOST_SHIFT
    )
    people = points.people(*few)
    z = points.z[np.arange(len(people)), evenly(people, DRAWS_A_PERSON).T]
    # Copies of one point count as one.
    same = [np.unique(own[:, 0], return_inverse=True)[1] for own in points.z]
    worth = np.array(
        [1 / (np.bincount(*each) ** 2).sum() for each in zip(same, people, strict=True)]
    )
    doubts = ["the importance weights are too uneven"] * uneven
    return Posterior(mu, sigma, z, worth < FEWEST_POINTS, "importance", doubts)


def grid_sizes(people: int, axes: int) -> list[int]:
    """Nodes along an axis, of each grid to try. They are odd, so every other spans the range."""
    sizes = [int(factor * NODES[axes]) | 1 for factor in FINER if axes in NODES]
    return [size for size in sizes if people * size**axes <= MOST_CELLS]


def on_a_grid(
    likelihood: Likelihood,
    groups: Groups,
    start: np.ndarray,
    chance: np.random.Generator,
    sizes: list[int],
    steps: int,
) -> Posterior:
    likelihood.tally.expect(USUAL_COUNT)
    grid, people, draws = located(likelihood, groups, start, chance)
    for size in sizes:
        grid = Grid.of(likelihood, grid.zoomed(people, size))
        chains = grid.chains(groups, [part[-1] for part in draws], chance, likelihood.tally)
        chains.learn(*map(flat, draws))
        chains.warm_up(40, 100)
        draws = chains.sample(steps)
        people = grid.people(groups, *some(draws))
        coarse, blurred = grid.too_coarse(groups, *some(draws)), blurs_people(people)
        if not coarse and not blurred.any():
            break
    z = grid.draw(people, DRAWS_A_PERSON, chance)
    return Posterior(draws[0], draws[1], z, blurred, "grid", [TOO_COARSE] * coarse)
