"""The best point of the unit cube, for each unit and each cell of the grid.

A fixed set of points is screened, and local searches start from the best of its local minima. A
second round starts from a scan through the best point, or from an evolution if the loss is rough.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from categorylab.analysis.fitting.descent import Points, descend, expand, trust_step
from categorylab.analysis.fitting.evolution import evolve
from categorylab.analysis.fitting.objective import UNUSABLE, Objective
from categorylab.analysis.fitting.space import Space
from categorylab.analysis.models.parameters import LAPSE


class Effort(NamedTuple):
    points: tuple[int, int, int]  # screened in one dimension, in two, and for each of more
    starts: int  # for each dimension
    spared: int = 0  # of the very best points that start anyway, one a dimension
    margin: float = 0  # of the cube, which the screen leaves out


SPARING = Effort((5, 16, 14), starts=1, spared=1, margin=0.05)
ORDINARY = Effort((13, 49, 30), starts=2)
THOROUGH = Effort((100, 196, 90), starts=5)
FLAT = 1e-3
SCAN = np.linspace(0, 1, 13)
# Five ways of responding to try at each screened point, as places in the cube. They cost little.
MANNERS = {
    "scaling": (0.2, 0.45, 0.7, 0.9, 0.8),
    "lapse": (0.25, 0.25, 0.25, 0.25, 0.7),
    "noise": (0.6,) * 5,
    "bias": (0.5,) * 5,
}


def minimise(objective: Objective, space: Space, cells_race: bool) -> Points:
    """If the cells race, only those that could win are searched to the end."""
    smooth, by_cell = objective.model.smooth, not cells_race
    if isinstance(smooth, str):
        smooth = LAPSE not in space.searched
    if all(parameter.role for parameter in space.searched):
        smooth = True

    def search(effort: Effort, units: np.ndarray | None = None) -> Points:
        return descend(objective, space, _screened(objective, space, effort, units), cells_race)

    if smooth:
        found = search(ORDINARY)
        if len((starts := _scanned(objective, space, found.best(by_cell))).unit):
            found += descend(objective, space, starts, cells_race)
        return found.best(by_cell=True)
    found, rough = search(SPARING if smooth is None else THOROUGH), np.arange(objective.units)
    if smooth is None:
        # A researcher's learner is slow to run, so it gets more points only as it proves rough.
        for effort, peaks in ((ORDINARY, 2), (THOROUGH, 3)):
            rough = _rough_units(objective, space, found[np.isin(found.unit, rough)], peaks)
            if not len(rough):
                return found.best(by_cell=True)
            found += search(effort, rough)
    evolved = evolve(objective, space, found[np.isin(found.unit, rough)], by_cell)
    return (evolved + found).best(by_cell=True)


def _rough_units(objective: Objective, space: Space, found: Points, peaks: int) -> np.ndarray:
    """Those whose best search ended on a slope or a terrace, or who have this many peaks."""
    best = found.best()
    _, gradient, information = expand(objective, space, best)
    _, promised = trust_step(best.point, gradient, information, np.full(len(gradient), 0.05))
    moved = [axis for axis, parameter in enumerate(space.searched) if not parameter.role]
    on_a_terrace = (information[:, moved, moved] == 0).any(axis=1)
    behind = found.loss - found.loss[found.leaders(by_cell=True)]
    ended = found.at_rest & (behind < 30) & (found.cell == found.cell[found.leaders()])
    ends = np.unique([found.unit[ended], behind[ended].round(1)], axis=1)[0].astype(int)
    many = np.bincount(ends, minlength=objective.units)[best.unit] >= peaks
    return best.unit[(promised > 0.01) | on_a_terrace | many | (best.loss >= UNUSABLE)]


def _screened(
    objective: Objective, space: Space, effort: Effort, units: np.ndarray | None = None
) -> Points:
    """For each unit and cell, the best screened points that beat their neighbours."""
    roles = [parameter.role for parameter in space.searched if parameter.role]
    k, cells = len(space.searched) - len(roles), math.prod(space.grid_shape)
    manners = np.unique([MANNERS[role] for role in roles], axis=1).T if roles else np.empty((1, 0))
    screen, neighbours = _screen(
        k, effort.points[k - 1] if k < 3 else effort.points[2] * min(k, 10)
    )
    # Most of a criterion's range lies far outside the stimuli.
    margin = np.array([0.43 if p.scale == "asinh" else effort.margin for p in space.searched])
    screen = margin[len(roles) :] + (1 - 2 * margin[len(roles) :]) * screen
    points = np.hstack([np.tile(manners, (len(screen), 1)), screen.repeat(len(manners), axis=0)])
    order = cell_order(space)
    values = space.values(order.repeat(len(points))[:, None], np.tile(points, (cells, 1))[:, None])
    losses = objective(values, units).reshape(cells, len(screen), len(manners), -1)
    manner, ranked = losses.argmin(axis=2), losses.min(axis=2).argsort(axis=1, kind="stable")
    rank = ranked.argsort(axis=1)
    # In several dimensions two optima can share a valley, so the very best points start anyway.
    promising = (rank < rank[:, neighbours].min(axis=2, initial=len(screen))) | (
        rank < k - effort.spared
    )
    promising = np.take_along_axis(promising, ranked, axis=1)
    most = math.ceil((effort.starts * min(k, 4) + 1) / math.sqrt(cells))
    cell, place, unit = (promising & (promising.cumsum(axis=1) <= most)).nonzero()
    chosen = ranked[cell, place, unit]
    starts = points[chosen * len(manners) + manner[cell, chosen, unit]]
    return Points.at(unit if units is None else units[unit], order[cell], starts)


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
    if (k := best.point.shape[1]) == 1:  # the screen was such a scan
        return best[best.unit < 0]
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
