"""Which parameters are fixed, on a grid or searched, and the unit cube that the search sees."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models.base import Model
from categorylab.analysis.models.parameters import (
    LAPSE,
    Extent,
    Parameter,
    Values,
    in_units,
    logistic,
    needs_met,
    weight_left,
    weight_sets,
)
from categorylab.analysis.models.plausible import on_grid

MAX_GRID = 20_000
MAX_GRID_WITH_SEARCH = 200


@dataclass(frozen=True)
class Options:
    """What the user asked of parameters. On `equal_terms`, lapses and scaling are free too."""

    fix: Mapping[str, float]
    free: Sequence[str]
    grid: Mapping[str, Sequence[float]]
    equal_terms: bool = False
    continuous: bool = False  # whether to search what a model would try on a grid of its own

    def check(self, models: Sequence[Model], n_features: int, n_categories: int) -> None:
        """Each name must be asked one thing, and be open to it in at least one model."""
        names = [*self.fix, *dict.fromkeys(self.free), *self.grid]
        known = [
            name
            for model in models
            for name in model.parameters_for(n_features, n_categories)
            if name not in model.pinned
        ]
        for name in names:
            if names.count(name) > 1:
                raise AnalysisError(
                    f"{name} can be fixed, freed or on a grid, but only one of them."
                )
            if name not in known:
                raise AnalysisError(
                    f"{name!r} is not a parameter that can be set in "
                    f"{' or '.join(model.name for model in models)}. "
                    f"Choose from: {', '.join(dict.fromkeys(known))}."
                )


class Space:
    """One model's parameters, for people with these numbers of categories, who may have `rated`.

    A setting of them is a cell of the grid and a point in the cube, which has an axis for each of
    `searched`. Those that act after the learner come first.
    """

    def __init__(
        self,
        model: Model,
        options: Options,
        extent: Extent,
        n_categories: np.ndarray,
        rated: bool,
        likelihood: bool,
    ) -> None:
        shape, self.extent = (len(extent.span), int(n_categories.max())), extent
        self._made_from = model, options, (extent, n_categories, rated, likelihood)
        self.parameters = model.parameters_for(*shape)
        has = needs_met(n_categories, rated)
        self.used = [name for name, p in self.parameters.items() if p.needs in has]
        given = {n: v for n, v in options.fix.items() if n in self.parameters} | dict(model.pinned)
        if "bias_a" in self.used and "bias" in (*given, *options.grid) and "bias" not in self.used:
            raise AnalysisError("Among more than two categories, set bias_a, bias_b and so on.")
        self.fixed = model.values(given, *shape)
        equal = [LAPSE.name, model.scaling] if options.equal_terms and model.scaling else []
        self.axes: dict[str, np.ndarray] = {}
        self.searched: list[Parameter] = []
        for p in (self.parameters[name] for name in self.used if name not in given):
            freed = p.name in options.free or (options.continuous and bool(p.grid))
            if p.name in options.grid or on_grid(p, freed):
                self.axes[p.name] = np.unique(p.check(options.grid.get(p.name, p.grid)))
            elif p.free or freed or p.name in equal or p.weight in options.free:
                self.searched.append(p)

        self.remainders: dict[str, str | None] = {}  # a weight that takes what one other leaves
        self.sets = [self._open(members, given) for members in weight_sets(self.parameters)]
        estimated = {*self.axes, *self.remainders, *(p.name for p in self.searched)}
        self.estimated = [name for name in self.used if name in estimated]
        if "bias_a" in estimated and len(set(n_categories.tolist())) > 1:
            raise AnalysisError(
                "People with different numbers of categories cannot share their biases. Pool "
                "each condition apart."
            )
        gridded = sum(len(axis) > 1 and self.parameters[n].counted for n, axis in self.axes.items())
        ties = sum(bool(names) and names[-1] not in self.remainders for names in self.sets)
        self.n_parameters = gridded + len(self.searched) - ties
        # Least squares says nothing of the ratings' noise, which is then found afterwards.
        noise = self.parameters[model.rating_noise]
        self.noise_apart = noise in self.searched and not likelihood
        self.searched = [p for p in self.searched if p != noise or likelihood]
        self.searched.sort(key=lambda parameter: parameter.role is None)
        self.grid_shape = tuple(len(axis) for axis in self.axes.values())
        self.grid = self._grid()

    def _open(self, members: list[Parameter], given: Mapping[str, float]) -> list[str]:
        """Settle how a set of weights is searched, and name those that share what is left."""
        if not any(p in self.searched or p.name in self.axes for p in members):
            return []
        rest = [p for p in members if p.name not in given and p.name not in self.axes]
        self.searched = [p for p in self.searched if p not in members]
        lowest = {name: np.abs(axis).min(initial=1) for name, axis in self.axes.items()} | {**given}
        if sum(lowest[p.name] ** p.power for p in members if p not in rest) > 1 - 1e-6:
            self.fixed |= {p.name: np.asarray(0.0) for p in rest}
            return []
        names = [p.name for p in rest]
        if 0 < len(rest) <= 2 and rest[0].power == 1:
            self.remainders[rest.pop().name] = names[0] if len(names) == 2 else None
        self.searched += rest
        return names

    def _grid(self) -> dict[str, np.ndarray]:
        """Every cell, ordered so that the first of any tie has the lowest values."""
        size, limit = math.prod(self.grid_shape), MAX_GRID
        if self.searched:
            limit = MAX_GRID_WITH_SEARCH
        if not 0 < size <= limit:
            where = " where other parameters are searched" if self.searched else ""
            raise AnalysisError(
                f"The grid over {' and '.join(self.axes)} has {size:,} points; it may have from 1 "
                f"to {limit:,}{where}. Freeing a parameter searches its whole range."
            )
        mesh = np.meshgrid(*self.axes.values(), indexing="ij")
        return {name: axis.ravel() for name, axis in zip(self.axes, mesh, strict=True)}

    def values(self, cells: np.ndarray, points: np.ndarray) -> dict[str, np.ndarray]:
        """Every parameter's value, from cells (candidates, units) and points (…, searched)."""
        known = self.fixed | {name: axis[cells] for name, axis in self.grid.items()}
        return in_units(self.parameters, known, self._relative(points), self.extent)

    def _relative(self, points: np.ndarray) -> dict[str, np.ndarray]:
        found = {p.name: from_unit(p, points[..., i]) for i, p in enumerate(self.searched)}
        rest = {n: 1 - found[o] if o else np.asarray(1.0) for n, o in self.remainders.items()}
        return found | rest

    def left_for(self, name: str, values: Values) -> np.ndarray:
        """What the weights that are held leave for those that are searched with this one."""
        p, sharing = self.parameters[name], next(names for names in self.sets if name in names)
        held = (n for n, q in self.parameters.items() if q.weight == p.weight and n not in sharing)
        return weight_left((values[n] for n in held), p.power, True)

    def holding(self, name: str) -> "Space":
        """The same, with this parameter on a grid, whose values the caller then sets."""
        model, options, data = self._made_from
        p = self.parameters[name]
        grid = {**options.grid, name: [0 if p.weight else p.bounds[0]]}
        return Space(model, replace(options, grid=grid), *data)

    def carried_to(self, other: "Space", points: np.ndarray) -> np.ndarray:
        """These points in the cube of a space that is `holding` one parameter."""
        place = {p.name: points[:, i] for i, p in enumerate(self.searched)}
        relative = self._relative(points)
        for last, first in other.remainders.items():
            if first and last not in self.remainders:
                place[first] = relative[first] / (relative[first] + relative[last] + 1e-300)
        return np.array([place[p.name] for p in other.searched]).reshape(-1, len(points)).T.copy()

    def apart(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The largest difference in any parameter's place. Weights in proportion are the same."""
        places = self.places(np.stack([points, others])).values()
        return np.max([np.abs(place[0] - place[1]) for _, place in places], axis=0)

    def places(self, points: np.ndarray) -> dict[str, tuple[int, np.ndarray]]:
        """For each parameter that the search moves: its axis, and its place from 0 to 1."""
        found = {p.name: (i, points[..., i]) for i, p in enumerate(self.searched)}
        relative = self._relative(points)
        for names in (names for names in self.sets if not set(names) <= set(self.remainders)):
            power = self.parameters[names[0]].power
            total = sum(relative[name] ** power for name in names) ** (1 / power) + 1e-300
            for name in names:
                share = relative[name] / total
                # A direction has no ends, so it is kept clear of them.
                place = share if power == 1 else 0.5 + 0.499 * share
                found[name] = (found[self.remainders.get(name) or name][0], place)
        return {name: found[name] for name in self.used if name in found}


def from_unit(parameter: Parameter, unit: np.ndarray) -> np.ndarray:
    low, high = parameter.bounds
    if parameter.scale == "log" and high > low:
        # A range that starts at 0 is about linear over its first thirtieth.
        growth = math.log(high / low if low > 0 else 30)
        unit = np.expm1(growth * unit) / math.expm1(growth)
    elif parameter.scale == "asinh":  # about linear near the middle, and logarithmic beyond
        unit = 0.5 + np.sinh(13 * (unit - 0.5)) / (2 * math.sinh(6.5))
    elif parameter.scale == "logit":
        ends = logistic(np.array([-20.0, 20.0]))
        unit = (logistic(40 * unit - 20) - ends[0]) / (ends[1] - ends[0])
    return np.minimum(low + (high - low) * unit, high)
