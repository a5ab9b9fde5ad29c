"""Many local searches in the unit cube at once, by trust-region quasi-Newton steps.

Curvature comes from the Fisher information, which one run of the model a parameter gives along
with the gradient. Near an optimum, BFGS updates correct it.
"""

from dataclasses import dataclass

import numpy as np

from categorylab.analysis.fitting.objective import UNUSABLE, Objective
from categorylab.analysis.fitting.space import Space

MAX_STEPS = 300
TOLERANCE = 1e-7
DIFFERENCE = 2e-7
HOPELESS = 3  # log-likelihood units behind, after ten more steps like the last
SAME_PLACE = 0.02


@dataclass
class Points:
    """Settings of the parameters, each for one unit and one cell of the grid."""

    unit: np.ndarray
    cell: np.ndarray
    point: np.ndarray
    loss: np.ndarray
    converged: np.ndarray  # it did not run out of steps
    at_rest: np.ndarray  # nor was it cut short

    @classmethod
    def at(cls, unit: np.ndarray, cell: np.ndarray, point: np.ndarray) -> "Points":
        return cls(unit, cell, point, np.full(len(unit), np.inf), *np.ones((2, len(unit)), bool))

    def __getitem__(self, which: np.ndarray) -> "Points":
        return Points(*(column[which] for column in vars(self).values()))

    def __add__(self, other: "Points") -> "Points":
        columns = zip(vars(self).values(), vars(other).values(), strict=True)
        return Points(*map(np.concatenate, columns))

    def leaders(self, by_cell: bool = False) -> np.ndarray:
        """For each point, which is the best of its unit, or of its unit and cell."""
        group = self.unit * (self.cell.max() + 1) + self.cell if by_cell else self.unit
        order = np.lexsort((self.loss, group))
        return order[np.searchsorted(group[order], group)]

    def firsts(self, by_cell: bool) -> np.ndarray:
        """The leaders, in the order of their units and cells."""
        found = np.unique(self.leaders(by_cell))
        return found[np.lexsort((self.cell[found], self.unit[found]))]

    def best(self, by_cell: bool = False) -> "Points":
        return self[self.firsts(by_cell)]


def inward(at: Points) -> np.ndarray:
    return np.where(at.point > 0.5, -DIFFERENCE, DIFFERENCE)


def expand(objective: Objective, space: Space, at: Points) -> list[np.ndarray]:
    """Loss, gradient and information, by finite differences that stay inside the cube."""
    k = at.point.shape[1]
    steps = inward(at)
    values = space.values(at.cell[None], at.point + np.eye(k + 1, k, -1)[:, None] * steps)
    losses, information = objective.with_information(values, at.unit)
    usable = losses.max(axis=0)[:, None] < UNUSABLE
    gradient = usable * (losses[1:] - losses[0]).T / steps
    return [losses[0], gradient, information / (steps[:, None] * steps[:, :, None])]


def descend(
    objective: Objective,
    space: Space,
    starts: Points,
    cells_race: bool,
    tolerance: float = TOLERANCE,
) -> Points:
    """A search stops early when it joins a better one, or falls hopelessly behind."""
    at = starts[np.arange(len(starts.unit))]
    at.loss, gradient, hessian = expand(objective, space, at)
    radius, last_gain = np.full(len(at.loss), 0.1), np.full(len(at.loss), np.inf)
    going = np.arange(len(at.loss))
    for _ in range(MAX_STEPS):
        step, promised = trust_step(at.point[going], gradient[going], hessian[going], radius[going])
        rival, twin = (at.leaders(by_cell)[going] for by_cell in (not cells_race, True))
        hope = HOPELESS + 10 * np.maximum(promised, last_gain[going])
        joined = space.apart(at.point[going], at.point[twin]) < SAME_PLACE
        on = (promised > tolerance) & (at.loss[going] - at.loss[rival] < hope)
        on &= ~joined | (twin == going)
        at.at_rest[going] = promised <= tolerance
        going, step, promised = going[on], step[on], promised[on]
        if not len(going):
            break
        proposed = at[going]
        proposed.point = (proposed.point + step).clip(0, 1)
        loss, slope, information = expand(objective, space, proposed)
        gain, length = at.loss[going] - loss, np.linalg.norm(step, axis=1)
        grown = np.maximum(radius[going], 2.5 * length * (gain > 0.6 * promised)).clip(max=1)
        radius[going] = np.where(gain > 0.1 * promised, grown, length / 3)
        moved = proposed.point - at.point[going]
        updated = _bfgs(hessian[going], moved, slope - gradient[going])
        afresh = (gain > 1) | ~(np.abs(updated).max(axis=(1, 2)) < 1e16)
        updated = np.where(afresh[:, None, None], information, updated)
        better = gain > 0
        kept = (at.point, at.loss, gradient, hessian, last_gain)
        for old, new in zip(kept, (proposed.point, loss, slope, updated, gain), strict=True):
            old[going[better]] = new[better]
    at.converged[going] = False
    return at


def _bfgs(hessian: np.ndarray, moved: np.ndarray, change: np.ndarray) -> np.ndarray:
    """With Powell's damping, which keeps the curvature positive."""
    expected = (hessian @ moved[..., None])[..., 0]
    before, now = ((moved * each).sum(axis=1, keepdims=True) for each in (expected, change))
    before = np.where(before > 1e-16, before, np.nan)  # too small a step to learn from
    share = 0.9 * before / np.maximum(before - now, 0.9 * before)
    change = expected + share * (change - expected)
    now = before + share * (now - before)
    added = change[:, None] * (change / now)[..., None]
    return hessian + added - expected[:, None] * (expected / before)[..., None]


def trust_step(
    points: np.ndarray, gradient: np.ndarray, hessian: np.ndarray, radius: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best step within the radius, along the faces that hold the point, and its likely gain."""
    movable = ~((points <= 0) & (gradient > 0) | (points >= 1) & (gradient < 0))
    step, promised = _within(gradient, hessian, radius, movable)
    # The curvature can turn a step out of the cube although the slope points into it.
    out = (points <= 0) & (step < 0) | (points >= 1) & (step > 0)
    if (again := out.any(axis=1)).any():
        arguments = (each[again] for each in (gradient, hessian, radius, movable & ~out))
        step[again], promised[again] = _within(*arguments)
    return step, promised


def _within(
    gradient: np.ndarray, hessian: np.ndarray, radius: np.ndarray, movable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    curvature, directions = np.linalg.eigh(hessian * movable[:, None] * movable[:, :, None])
    curvature = curvature.clip(1e-9)
    slope = np.einsum("rij,ri->rj", directions, gradient * movable)
    damping = (np.abs(slope) / radius[:, None] - curvature).max(axis=1, keepdims=True).clip(0)
    for _ in range(3):  # Newton's method on 1/length, as in Moré and Sorensen (1983)
        squares = (slope / (curvature + damping)) ** 2 + 1e-100
        length = np.sqrt(squares.sum(axis=1))
        rate = (squares / (curvature + damping)).sum(axis=1)
        damping += np.maximum(length**2 / rate * (length / radius - 1), 0)[:, None]
    step = -slope / (curvature + damping)
    promised = -(step * (slope + curvature * step / 2)).sum(axis=1)
    return np.einsum("rij,rj->ri", directions, step) * movable, promised
