"""The best parameters for each unit of an objective, and what is doubtful about them."""

from functools import partial

import numpy as np

from categorylab.analysis.fitting.losses import Objective
from categorylab.analysis.fitting.search import minimise
from categorylab.analysis.fitting.space import Space
from categorylab.analysis.models.base import NOISE, Values

TIE = 1e-10
CHI_SQUARE_95 = 3.84

Flags = dict[str, np.ndarray]


def estimate(objective: Objective, space: Space, judge: Objective | None) -> dict[str, np.ndarray]:
    """Columns with one row a unit. If there is a `judge`, it chooses among the grid's points."""
    judge = judge or objective
    points, losses, converged = _explore(objective, judge, space)
    best = (losses <= losses.min(axis=0) + TIE).argmax(axis=0)
    unit = np.arange(objective.units)
    on_grid = {name: axis[best][None] for name, axis in space.grid.items()}
    point = points[best, unit]
    values = space.values(on_grid, point[None])
    measures = judge.measures(values)
    values["noise"] = measures.pop("noise")
    flags = {"not converged": ~converged[best, unit]}
    flags |= _grid_flags(space, losses, best)
    flags |= _search_flags(objective, space, on_grid, point, values["noise"])
    if space.fits_noise:
        flags["noise on a bound"] = np.isin(values["noise"], NOISE.bounds)
    flags["choices at the likelihood floor"] = measures.pop("at_floor") > 0
    raised = np.array(list(flags.values())).T
    texts = np.array(list(flags))
    return {
        **{name: np.broadcast_to(values[name], (1, len(unit)))[0] for name in space.used},
        **measures,
        "n_parameters": np.full(len(unit), space.n_parameters),
        "estimated": np.full(len(unit), " ".join(space.estimated)),
        "flags": np.array(["; ".join(texts[row]) for row in raised], object),
    }


def _explore(
    objective: Objective, judge: Objective, space: Space
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each grid point and unit: the best point of the search, its loss and its convergence."""
    size = int(np.prod(space.grid_shape))
    if not space.searched:
        # Neighbours in this order share their last parameter, which is DISC-LM's costly one.
        order = np.arange(size).reshape(space.grid_shape).T.ravel()
        on_grid = {name: axis[order, None] for name, axis in space.grid.items()}
        losses = judge(space.values(on_grid, np.empty(0)))[order.argsort()]
        return np.empty((*losses.shape, 0)), losses, np.ones(losses.shape, bool)
    found = []
    for index in range(size):
        on_grid = {name: np.asarray(axis[index]) for name, axis in space.grid.items()}
        point, loss, done = minimise(partial(_losses, objective, space, on_grid), space.screen())
        if judge is not objective:
            loss = judge(space.values(on_grid, point[None]))[0]
        found.append((point, loss, done))
    points, losses, converged = map(np.stack, zip(*found, strict=True))
    return points, losses, converged


def _losses(
    objective: Objective,
    space: Space,
    on_grid: Values,
    points: np.ndarray,
    units: np.ndarray | None,
) -> np.ndarray:
    return objective(space.values(on_grid, points), units) + space.penalty(points)


def _grid_flags(space: Space, losses: np.ndarray, best: np.ndarray) -> Flags:
    """A gridded parameter is not identified if none of its values is rejected."""
    flags = {}
    by_axis = losses.reshape(*space.grid_shape, -1)
    for number, (name, axis) in enumerate(space.axes.items()):
        if len(axis) > 1:
            if space.parameters[name].scale != "category":
                flags[f"{name} on a bound"] = np.isin(space.grid[name][best], axis[[0, -1]])
            profile = by_axis.min(axis=tuple(set(range(len(space.axes))) - {number}))
            flags[f"{name} not identified"] = 2 * np.ptp(profile, axis=0) < CHI_SQUARE_95
    return flags


def _search_flags(
    objective: Objective, space: Space, on_grid: Values, point: np.ndarray, noise: np.ndarray
) -> Flags:
    """A searched parameter is not identified if its 95% interval reaches past its whole range."""
    if not space.searched:
        return {}
    k = len(space.searched)
    steps = np.where(point > 0.5, -1e-6, 1e-6)
    stepped = point + np.eye(k + 1, k, -1)[:, None] * steps
    information = objective.information(space.values(on_grid, stepped), steps.T, noise)
    # The weights' total is known. The small ridge keeps a flat direction invertible.
    information += 1e6 * np.outer(space.shares, space.shares) + 0.01 * np.eye(k)
    sizes, directions = np.linalg.eigh(np.nan_to_num(information))
    variance = (directions**2 / sizes.clip(0.01)[:, None]).sum(axis=2)
    on_bound = np.abs(point - 0.5) > 0.5 - 1e-5
    # At a bound the loss can be flat although the data firmly reject the other end.
    opposite = np.where(np.eye(k + 1, k, -1, bool)[:, None], 1 - point, point)
    losses = objective(space.values(on_grid, opposite))
    flat = information.diagonal(axis1=1, axis2=2) < CHI_SQUARE_95
    one_sided = on_bound & flat & (2 * (losses[1:] - losses[0]).T > CHI_SQUARE_95)
    loose = (CHI_SQUARE_95 * variance > 1) & ~one_sided
    flags = {}
    for column, parameter in enumerate(space.searched):
        flags[f"{parameter.name} on a bound"] = on_bound[:, column]
        flags[f"{parameter.name} not identified"] = loose[:, column]
    return flags
