"""Bounded multi-start minimisation of many independent problems at once.

Every problem lives in the unit cube. A fixed set of points is screened, the best of its local
minima become starts, and all starts of all problems take trust-region Newton steps together.
With several parameters, a second round starts from a scan through the best point.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

# (points shaped (candidates, problems or 1, k), which problems or None for all) -> losses
Losses = Callable[[np.ndarray, np.ndarray | None], np.ndarray]

MAX_STEPS = 300
TOLERANCE = 1e-8
FLAT = 1e-3
DIFFERENCE = 5e-5


def minimise(losses: Losses, screen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each problem: the best point, its loss, and whether the search there converged."""
    screened = losses(screen[:, None], None)
    start, problem = _starts(screen, screened)
    found = _best(problem, *_descend(losses, screen[start], problem))
    if screen.shape[1] == 1:
        return found
    starts, problem = _second_starts(losses, found[0], found[1])
    if not len(problem):
        return found
    both = map(np.concatenate, zip(found, _descend(losses, starts, problem), strict=True))
    return _best(np.append(np.arange(len(found[0])), problem), *both)


def _best(
    problem: np.ndarray, points: np.ndarray, loss: np.ndarray, converged: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ranked = np.lexsort((loss, problem))
    best = ranked[np.unique(problem[ranked], return_index=True)[1]]
    return points[best], loss[best], converged[best]


def _second_starts(
    losses: Losses, points: np.ndarray, loss: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Starts along each axis through the best point: other dips, and the edges of a plateau."""
    k, line = points.shape[1], screening_points(1)
    scan = np.where(np.eye(k, dtype=bool)[:, None, None], line[:, None], points)
    rise = losses(scan.reshape(-1, *points.shape), None).reshape(scan.shape[:3]) - loss
    sides = np.pad(rise, ((0, 0), (1, 1), (0, 0)), constant_values=np.inf)
    lower_side = np.minimum(sides[:, :-2], sides[:, 2:])
    dip = (rise < lower_side - FLAT) | (rise < -FLAT) & (rise <= lower_side)
    edge = (rise > FLAT) & (lower_side <= FLAT)
    elsewhere = np.abs(scan - points).sum(axis=-1) > line[1]
    axis, place, problem = ((dip | edge) & (elsewhere | (rise < -FLAT)) & (rise < 20)).nonzero()
    return scan[axis, place, problem], problem


@cache
def screening_points(k: int) -> np.ndarray:
    """Evenly spread points, some of them on the faces of the cube, where optima often lie."""
    if k <= 2:
        axes = np.meshgrid(*[np.linspace(0, 1, 25 if k == 1 else 13)] * k)
        return np.stack(axes, axis=-1).reshape(-1, k)
    root = 2.0  # of x^(k+1) = x + 1, whose powers give a low-discrepancy sequence
    for _ in range(50):
        root = (1 + root) ** (1 / (k + 1))
    points = (0.5 + np.arange(min(100 * k, 600))[:, None] / root ** np.arange(1, k + 1)) % 1
    return (1.1 * points - 0.05).clip(0, 1)


def _starts(screen: np.ndarray, screened: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a screened point and a problem: the best points that beat their neighbours."""
    k = screen.shape[1]
    distance = ((screen[:, None] - screen) ** 2).sum(axis=-1)
    neighbours = distance.argsort(axis=1, kind="stable")[:, 1 : 2 * k + 1]
    order = screened.argsort(axis=0, kind="stable")
    rank = order.argsort(axis=0)
    # In several dimensions two optima can share a valley, so the very best points start anyway.
    promising = (rank < rank[neighbours].min(axis=1)) | (rank < k)
    promising = np.take_along_axis(promising, order, axis=0)
    place, problem = (promising & (promising.cumsum(axis=0) <= 3 * min(k, 4))).nonzero()
    return order[place, problem], problem


def _descend(
    losses: Losses, points: np.ndarray, problem: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    loss, gradient, hessian = _expand(losses, points, problem)
    radius = np.full(len(points), 0.1)
    going = np.arange(len(points))
    for _ in range(MAX_STEPS):
        step, promised = _step(points[going], gradient[going], hessian[going], radius[going])
        worthwhile = promised > TOLERANCE
        going, step, promised = going[worthwhile], step[worthwhile], promised[worthwhile]
        if not len(going):
            break
        proposed = (points[going] + step).clip(0, 1)
        expansion = _expand(losses, proposed, problem[going])
        gain, length = loss[going] - expansion[0], np.linalg.norm(step, axis=1)
        radius[going] = np.select(
            [gain > 0.6 * promised, gain > 0.1 * promised],
            [np.maximum(radius[going], 2.5 * length).clip(max=1), radius[going]],
            length / 3,
        )
        better = gain > 0
        for kept, new in zip(
            (points, loss, gradient, hessian), (proposed, *expansion), strict=True
        ):
            kept[going[better]] = new[better]
    return points, loss, ~np.isin(np.arange(len(points)), going)


def _expand(
    losses: Losses, points: np.ndarray, problem: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Loss, gradient and Hessian by finite differences that stay inside the cube."""
    k = points.shape[1]
    near = np.where(points > 0.5, -DIFFERENCE, DIFFERENCE)
    far = np.where(np.abs(points - 0.5) > 0.5 - DIFFERENCE, 2 * near, -near)
    axes, (i, j) = np.eye(k)[:, None], np.triu_indices(k, 1)
    offsets = [0 * points[None], axes * near, axes * far, (axes[i] + axes[j]) * near]
    found = losses(points + np.concatenate(offsets), problem).T
    rise_near, rise_far, rise_both = np.split(found[:, 1:] - found[:, :1], [k, 2 * k], axis=1)
    curvature = 2 * (rise_far / far - rise_near / near) / (far - near)
    hessian = curvature[:, None] * np.eye(k)
    mixed = (rise_both - rise_near[:, i] - rise_near[:, j]) / (near[:, i] * near[:, j])
    hessian[:, i, j] = hessian[:, j, i] = mixed
    return found[:, 0].copy(), rise_near / near - curvature * near / 2, hessian


def _step(
    points: np.ndarray, gradient: np.ndarray, hessian: np.ndarray, radius: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best step within the radius, along the faces that hold the point, and its likely gain."""
    movable = ~((points <= 0) & (gradient > 0) | (points >= 1) & (gradient < 0))
    curvature, directions = np.linalg.eigh(hessian * movable[:, None] * movable[:, :, None])
    curvature = curvature.clip(1e-12)
    slope = np.einsum("rij,ri->rj", directions, gradient * movable)
    damping = (np.abs(slope) / radius[:, None] - curvature).max(axis=1, keepdims=True).clip(0)
    for _ in range(4):  # Newton's method on 1/length, as in Moré and Sorensen (1983)
        squares = (slope / (curvature + damping)) ** 2 + 1e-100
        length = np.sqrt(squares.sum(axis=1))
        rate = (squares / (curvature + damping)).sum(axis=1)
        damping += (length**2 / rate * (length / radius - 1)).clip(0)[:, None]
    step = -slope / (curvature + damping)
    promised = -(step * (slope + curvature * step / 2)).sum(axis=1)
    return np.einsum("rij,rj->ri", directions, step) * movable, promised
