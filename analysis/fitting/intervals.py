"""95% profile-likelihood intervals: how far a parameter can go while the others make up for it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from categorylab.analysis.fitting.descent import Points, descend
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.space import Space, from_unit
from categorylab.analysis.models.parameters import Parameter

DROP = 3.841459 / 2  # in log-likelihood
TOLERANCE = 1e-4  # of a search, which is only set against that drop
RUNGS = 6  # from the estimate to each end of the range
HALVINGS = 7
SCREENED = 24  # other starts, in case the best values of the rest jump
PLACES = np.linspace(0, 1, 4001)


def profile_intervals(
    objective: Objective, space: Space, found: Points, values: Mapping[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Columns and flags. `found` is the best point for each unit and cell, `values` the best."""
    n, columns, flags = objective.units, dict[str, np.ndarray](), {}
    least = found.loss.reshape(n, -1).min(axis=1)
    rivals = found[found.loss <= least[found.unit] + DROP]
    moving = space.places(found.point[:1])
    for name in space.estimated:
        parameter = space.parameters[name]
        if name in space.axes and len(space.axes[name]) > 1 and parameter.scale != "category":
            reached = np.stack([space.grid[name][rivals.cell]] * 2)
            at_end = reached == space.axes[name][[0, -1], None]
        elif name in moving:
            reached, at_end = _ends(objective, space, parameter, rivals, least[rivals.unit])
        else:
            continue
        low, high = np.full((2, n), np.broadcast_to(values[name], (1, n)), float)
        np.minimum.at(low, rivals.unit, reached[0])
        np.maximum.at(high, rivals.unit, reached[1])
        columns |= {f"{name}_low": low, f"{name}_high": high}
        for side, which in zip(("lower", "upper"), at_end, strict=True):
            flag = f"{name} interval reaches the {side} end of its range"
            flags[flag] = np.isin(np.arange(n), rivals.unit[which])
    return columns, flags


@dataclass
class _Profile:
    """Many searches over the other parameters, each with a held value of its own."""

    objective: Objective
    rest: Space
    name: str
    unit: np.ndarray
    held: dict[str, np.ndarray]  # the values on a grid

    def best(self, value: np.ndarray, start: np.ndarray, which: np.ndarray) -> Points:
        """For the searches `which`. Each is given a cell of its own."""
        rest, unit, cell = self.rest, self.unit[which], np.arange(len(which))
        rest.grid = {name: own[which] for name, own in self.held.items()} | {self.name: value}
        at = Points.at(unit, cell, start)
        if not start.shape[1]:
            at.loss = self.objective(rest.values(cell[None], start[None]), unit)[0]
            return at
        others = np.random.default_rng(0).random((SCREENED, 1, start.shape[1]))
        losses = self.objective(rest.values(cell[None], others), unit)
        at += Points.at(unit, cell, others[losses.argmin(axis=0), 0])
        found = descend(self.objective, rest, at, False, TOLERANCE).best(by_cell=True)
        return found[found.cell.argsort()]


def _ends(
    objective: Objective, space: Space, parameter: Parameter, at: Points, least: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value (2, points) that fit well enough, and if that is the end."""
    n, name = len(at.unit), parameter.name
    at, limit = at + at, np.tile(least, 2) + DROP
    values = space.values(at.cell, at.point)
    origin, size = parameter.origin_and_unit(values, space.extent)
    if parameter.weight:
        size = space.left_for(name, values) ** (1 / parameter.power)
    rest = space.holding(name)
    held = {other: axis[at.cell] for other, axis in space.grid.items()}
    profile = _Profile(objective, rest, name, at.unit, held)

    def value_at(place: np.ndarray) -> np.ndarray:
        return origin + size * from_unit(parameter, place)

    first = np.interp((values[name] - origin) / size, from_unit(parameter, PLACES), PLACES)
    end = np.repeat([0.0, 1.0], n)
    # The outermost place that fits, and the nearest beyond it that does not.
    inside, outside = first.copy(), np.full(2 * n, np.nan)
    inner, outer = at.loss.copy(), np.full(2 * n, np.inf)
    start = space.carried_to(rest, at.point)

    def attempt(place: np.ndarray, begin: np.ndarray, which: np.ndarray, closing: bool) -> Points:
        found = profile.best(value_at(place)[which], begin[which], which)
        fits = found.loss <= limit[which]
        good = which[fits]
        inside[good], inner[good], start[good] = place[good], found.loss[fits], found.point[fits]
        if not closing:
            outside[good] = np.nan
        nearest = ~fits & (closing | np.isnan(outside[which]))
        outside[which[nearest]], outer[which[nearest]] = place[which[nearest]], found.loss[nearest]
        return found

    begin = start.copy()
    for rung in (np.arange(1, RUNGS + 1) / RUNGS) ** 2:
        begin = attempt(first + rung * (end - first), begin, np.arange(2 * n), False).point
    at_end = np.isnan(outside)
    outside[at_end] = inside[at_end] = end[at_end]
    for _ in range(HALVINGS * (not at_end.all())):
        attempt((inside + outside) / 2, start, np.flatnonzero(~at_end), True)
    share = np.where(at_end, 0, (limit - inner) / np.maximum(outer - inner, 1e-12))
    return value_at(inside + share * (outside - inside)).reshape(2, n), at_end.reshape(2, n)
