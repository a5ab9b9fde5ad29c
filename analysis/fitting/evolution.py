"""Differential evolution (Storn & Price, 1997), where kinks, jumps and peaks mislead a gradient.

Every unit draws the same fixed random numbers, so its result depends on its own data alone.
"""

import numpy as np

from categorylab.analysis.fitting.descent import Points, descend
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.space import Space

# Each round starts afresh with this population, for at most this many generations.
ROUNDS = ((20, 15), (48, 40), (80, 50), (128, 60))
SCREEN = 6  # random points for each place in a population
POLISHED = 2
SAME = 0.02  # log-likelihood units


def evolve(objective: Objective, space: Space, best: Points) -> Points:
    """Better points for these units, in the cells that they have.

    Rounds go on until independent searches agree on the optimum. Otherwise it has not converged.
    """
    best = best[np.arange(len(best.unit))]
    going, reached = np.arange(len(best.unit)), np.ones(len(best.unit))
    for number, (size, generations) in enumerate(ROUNDS):
        starts = _fittest_after(generations, size, objective, space, best[going])
        found = descend(objective, space, starts, cells_race=False).best(by_cell=True)
        gain = best.loss[going] - found.loss
        reached[going] = np.where(gain > SAME, 1, reached[going] + (gain > -SAME))
        better = going[gain > 0]
        best.point[better], best.loss[better] = found.point[gain > 0], found.loss[gain > 0]
        # Once searches have disagreed, one agreement may be luck.
        if not len(going := going[reached[going] < (3 if number else 2)]):
            break
    best.converged = reached > 1
    return best


def _fittest_after(
    generations: int,
    size: int,
    objective: Objective,
    space: Space,
    of: Points,
) -> Points:
    def losses(points: np.ndarray, which: np.ndarray) -> np.ndarray:
        return objective(space.values(of.cell[which][None], points), of.unit[which])

    (n, k), chance = of.point.shape, np.random.default_rng(size)
    going = np.arange(n)
    points = np.repeat((1.1 * chance.random((SCREEN * size, 1, k)) - 0.05).clip(0, 1), n, axis=1)
    points, loss = _fittest(points, losses(points, going), size)
    for left in range(generations, 0, -1):
        # Each moves toward a leader, and along the gap between two others. Leaders grow fewer.
        leaders = chance.integers(max(2, size * left // generations // 2), size=size)
        one, other = chance.permutation(size), chance.permutation(size)
        reach = chance.uniform(0.3, 1, (size, 1, 1)) * (chance.random((size, 1, k)) < 0.9)
        own = points[:, going]
        tried = (own + reach * (own[leaders] - own + own[one] - own[other])).clip(0, 1)
        found = losses(tried, going)
        kept = np.where((found <= loss[:, going])[..., None], tried, own)
        points[:, going], loss[:, going] = _fittest(kept, np.minimum(found, loss[:, going]), size)
        if not len(going := going[loss[size // 2, going] - loss[0, going] > SAME]):
            break
    unit, cell = np.tile(of.unit, POLISHED), np.tile(of.cell, POLISHED)
    return Points.at(unit, cell, points[:POLISHED].reshape(-1, k))


def _fittest(points: np.ndarray, loss: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    order, unit = loss.argsort(axis=0, kind="stable")[:size], np.arange(loss.shape[1])
    return points[order, unit], loss[order, unit]
