"""The best parameters for each unit of an objective, and what is doubtful about them."""

from dataclasses import replace

import numpy as np

from categorylab.analysis.fitting.descent import Points, expand, inward
from categorylab.analysis.fitting.intervals import profile_intervals
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.search import cell_order, minimise
from categorylab.analysis.fitting.space import Space
from categorylab.analysis.models.parameters import GAMMA, LAPSE, NOISE

TIE = 1e-10
CHI_SQUARE_95 = 3.84
NOISES = np.geomspace(*NOISE.bounds, 400)

Flags = dict[str, np.ndarray]


def estimate(
    objective: Objective, space: Space, judge: Objective | None, intervals: bool = False
) -> dict[str, np.ndarray]:
    """Columns with one row a unit. If there is a `judge`, it chooses among the grid's cells."""
    n = objective.units
    found = _each_cell(objective, space, judge)
    losses = found.loss.reshape(n, -1)
    cell = (losses <= losses.min(axis=1, keepdims=True) + TIE).argmax(axis=1)
    best = found[np.arange(n) * losses.shape[1] + cell]
    values = space.values(cell[None], best.point[None])
    flags = {"not converged": ~best.converged}
    flags |= _grid_flags(space, losses, cell) | _search_flags(objective, space, best)
    if space.noise_apart:
        name = objective.model.rating_noise
        scan = replace(objective, likelihood=True)(values | {name: NOISES[:, None]})
        values[name] = NOISES[scan.argmin(axis=0)][None]
        flags[f"{name} on a bound"] = np.isin(values[name][0], NOISES[[0, -1]])
    measures = (judge or objective).measures(values)
    flags["choices at the likelihood floor"] = measures.pop("at_floor") > 0
    if intervals:
        ends, open_ended = profile_intervals(objective, space, found, values)
        measures, flags = measures | ends, flags | open_ended
    raised = np.array(list(flags.values())).T
    texts = np.array(list(flags))
    return {
        **{name: np.broadcast_to(values[name], (1, n))[0] for name in space.used},
        **measures,
        "n_parameters": np.full(n, space.n_parameters) - _trades_off(space, flags),
        "estimated": np.full(n, " ".join(space.estimated)),
        "flags": np.array(["; ".join(texts[row]) for row in raised], object),
    }


def _each_cell(objective: Objective, space: Space, judge: Objective | None) -> Points:
    """The best point for each unit and cell, in that order."""
    if space.searched:
        found = minimise(objective, space, cells_race=judge is None)
        if judge:
            found.loss = judge(space.values(found.cell[None], found.point[None]), found.unit)[0]
        return found
    order = cell_order(space)
    losses = (judge or objective)(space.values(order[:, None], np.empty(0)))[order.argsort()].T
    unit, cell = np.indices(losses.shape).reshape(2, -1)
    return replace(Points.at(unit, cell, np.empty((len(unit), 0))), loss=losses.ravel())


def _trades_off(space: Space, flags: Flags) -> np.ndarray | int:
    """Where the data fix only one steepness for `gamma` and, say, `specificity`, they count once.

    Otherwise the freedom that equal terms give to a model that is steep already would only cost it.
    """
    loose = {p.name: flags[f"{p.name} not identified"] for p in space.searched}
    steep = [p.name for p in space.searched if p.scale == "log" and p.frame and not p.role]
    if GAMMA not in space.searched or not steep:
        return 0
    return loose[GAMMA.name] & loose[steep[0]]


def _grid_flags(space: Space, losses: np.ndarray, cell: np.ndarray) -> Flags:
    """A gridded parameter is not identified if none of its values is rejected."""
    flags = {}
    by_axis = losses.T.reshape(*space.grid_shape, -1)
    for number, (name, axis) in enumerate(space.axes.items()):
        if len(axis) > 1:
            if space.parameters[name].scale != "category":
                flags[f"{name} on a bound"] = np.isin(space.grid[name][cell], axis[[0, -1]])
            profile = by_axis.min(axis=tuple(set(range(len(space.axes))) - {number}))
            flags[f"{name} not identified"] = 2 * np.ptp(profile, axis=0) < CHI_SQUARE_95
    return flags


def _search_flags(objective: Objective, space: Space, best: Points) -> Flags:
    """A searched parameter is not identified if its 95% interval reaches past its whole range."""
    if not (k := len(space.searched)):
        return {}
    information = expand(objective, space, best)[2]
    sizes, directions = np.linalg.eigh(information)
    each = np.eye(k + 1, k, -1)[:, None]
    # At a bound the loss can be flat although the data firmly reject the other end.
    losses = objective(space.values(best.cell[None], np.where(each, 1 - best.point, best.point)))
    flat = information.diagonal(axis1=1, axis2=2) < CHI_SQUARE_95
    one_sided = flat & (2 * (losses[1:] - losses[0]).T > CHI_SQUARE_95)
    flags = {}
    for name, (axis, place) in space.places(best.point + each * inward(best)).items():
        slopes = ((place[1:] - place[0]).T / inward(best))[:, None] @ directions
        variance = (slopes[:, 0] ** 2 / (sizes.clip(0) + 0.01)).sum(axis=1)
        on_bound = np.abs(place[0] - 0.5) > 0.5 - 1e-5
        loose = (CHI_SQUARE_95 * variance > 1) & ~(on_bound & one_sided[:, axis])
        # Having no lapses is nothing to doubt.
        flags[f"{name} on a bound"] = on_bound & ((name != LAPSE.name) | (place[0] > 0.5))
        flags[f"{name} not identified"] = loose
    return flags
