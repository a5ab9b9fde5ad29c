"""The best point of the unit cube, for each unit and each cell of the grid.

A fixed set of points is screened, and local searches start from the best of its local minima. A
second round starts from a scan through the best point.
"""

import math
from functools import cache

import numpy as np

from categorylab.analysis.fitting.descent import Points, descend
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.space import Space

FLAT = 1e-3
SCAN = np.linspace(0, 1, 13)
# Ways of responding to try at each screened point, as places in the cube. They cost little.
MANNERS = {"scaling": (0.45, 0.2, 0.7, 0.9, 0.8), "lapse": (0.25, 0.25, 0.25, 0.25, 0.7)}
USUAL = {"noise": 0.6, "bias": 0.5}


def minimise(objective: Objective, space: Space, cells_race: bool) -> Points:
    """If the cells race, only those that could win are searched to the end."""
    found = descend(objective, space, _screened(objective, space), cells_race)
    if len(space.searched) > 1:
        starts = _scanned(objective, space, found.best(by_cell=not cells_race))
        if len(starts.unit):
            found += descend(objective, space, starts, cells_race)
    return found.best(by_cell=True)


def _screened(objective: Objective, space: Space) -> Points:
    """For each unit and cell, the best screened points that beat their neighbours."""
    roles = [parameter.role for parameter in space.searched if parameter.role]
    k, cells = len(space.searched) - len(roles), math.prod(space.grid_shape)
    ways = [MANNERS.get(role) or [USUAL[role]] * 5 for role in roles]
    manners = np.unique(np.transpose(ways), axis=0) if roles else np.empty((1, 0))
    screen, neighbours = _screen(k, (1, 13, 49)[k] if k < 3 else min(30 * k, 300))
    points = np.hstack([np.tile(manners, (len(screen), 1)), screen.repeat(len(manners), axis=0)])
    order = cell_order(space)
    values = space.values(order.repeat(len(points))[:, None], np.tile(points, (cells, 1))[:, None])
    losses = objective(values).reshape(cells, len(screen), len(manners), -1)
    manner, ranked = losses.argmin(axis=2), losses.min(axis=2).argsort(axis=1, kind="stable")
    rank = ranked.argsort(axis=1)
    # In several dimensions two optima can share a valley, so the very best points start anyway.
    promising = (rank < rank[:, neighbours].min(axis=2, initial=len(screen))) | (rank < k)
    promising = np.take_along_axis(promising, ranked, axis=1)
    cell, place, unit = (promising & (promising.cumsum(axis=1) <= min(2 * k + 1, 9))).nonzero()
    chosen = ranked[cell, place, unit]
    return Points.at(unit, order[cell], points[chosen * len(manners) + manner[cell, chosen, unit]])


def cell_order(space: Space) -> np.ndarray:
    """Neighbours in this order share their last parameter, which is DISC-LM's costly one."""
    return np.arange(math.prod(space.grid_shape)).reshape(space.grid_shape).T.ravel()


@cache
def _screen(k: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spread points, some on the cube's faces, where optima often lie; and their nearest."""
    if k == 0:
        points = np.empty((1, 0))
    elif k <= 2:
        axes = np.meshgrid(*[np.linspace(0, 1, round(size ** (1 / k)))] * k)
        points = np.stack(axes, axis=-1).reshape(-1, k)
    else:
        root = 2.0  # of x^(k+1) = x + 1, whose powers give a low-discrepancy sequence
        for _ in range(50):
            root = (1 + root) ** (1 / (k + 1))
        points = (0.5 + np.arange(size)[:, None] / root ** np.arange(1, k + 1)) % 1
        points = (1.1 * points - 0.05).clip(0, 1)
    distance = ((points[:, None] - points) ** 2).sum(axis=-1)
    return points, distance.argsort(axis=1, kind="stable")[:, 1 : 2 * k + 1]


def _scanned(objective: Objective, space: Space, best: Points) -> Points:
    """Starts along each axis through the best point: other dips, and the edges of a plateau."""
    k = best.point.shape[1]
    scan = np.where(np.eye(k, dtype=bool)[:, None, None], SCAN[:, None, None], best.point)
    values = space.values(best.cell[None], scan.reshape(-1, *best.point.shape))
    rise = objective(values, best.unit).reshape(scan.shape[:3]) - best.loss
    sides = np.pad(rise, ((0, 0), (1, 1), (0, 0)), constant_values=np.inf)
    lower_side = np.minimum(sides[:, :-2], sides[:, 2:])
    dip = (rise < lower_side - FLAT) | (rise < -FLAT) & (rise <= lower_side)
    edge = (rise > FLAT) & (lower_side <= FLAT)
    elsewhere = np.abs(scan - best.point).sum(axis=-1) > SCAN[1]
    axis, place, which = ((dip | edge) & (elsewhere | (rise < -FLAT)) & (rise < 20)).nonzero()
    return Points.at(best.unit[which], best.cell[which], scan[axis, place, which])
