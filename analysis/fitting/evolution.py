"""Differential evolution (Storn & Price, 1997), where kinks, jumps and peaks mislead a gradient.

Every unit draws the same fixed random numbers, so its result depends on its own data alone.
"""

import numpy as np

from categorylab.analysis.fitting.descent import SAME_PLACE, Points, descend
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.space import Space

# Each round starts afresh with this population, for at most this many generations.
ROUNDS = ((20, 15), (48, 40), (80, 50), (128, 60))
SCREEN = 6  # random points for each place in a population
POLISHED = 2
SAME = 0.02  # log-likelihood units
NEAR, CROWD = 5, 5  # so many peaks within so many units of the best are a crowd
JOINED = 0.2  # for a search that was stopped on its way to the same point


def evolve(objective: Objective, space: Space, found: Points, by_cell: bool) -> Points:
    """Better points than those found so far, for each unit or for each unit and cell.

    Rounds go on until one finds nothing better, and two searches have ended at the best point.
    Otherwise it has not converged.
    """
    leaders = found.leaders(by_cell)
    joined = space.apart(found.point, found.point[leaders]) < SAME_PLACE
    behind = found.loss - found.loss[leaders]
    level = behind < np.where(joined, JOINED, SAME)
    first = found.firsts(by_cell)
    best, reached = found[first], np.bincount(leaders, level)[first]
    # Among many peaks of like height, agreement may be luck, and more of it is asked for.
    peaks = np.unique([leaders, behind.round(1)], axis=1)
    crowded = np.bincount(peaks[0].astype(int), peaks[1] < NEAR)[first] >= CROWD
    going, reached = np.arange(len(first)), np.where(crowded, 1, reached)
    for size, generations in ROUNDS:
        starts = _fittest_after(generations, size, objective, space, best[going])
        new = descend(objective, space, starts, cells_race=False).best(by_cell=True)
        gain = best.loss[going] - new.loss
        reached[going] = np.where(gain > SAME, 1, reached[going] + (gain > -SAME))
        better = going[gain > 0]
        best.point[better], best.loss[better] = new.point[gain > 0], new.loss[gain > 0]
        if not len(going := going[reached[going] < 2 + crowded[going]]):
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
