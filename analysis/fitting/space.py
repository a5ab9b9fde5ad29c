"""Which parameters are fixed, on a grid or searched, and the unit cube that the search sees."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.search import screening_points
from categorylab.analysis.models import Model, Parameter
from categorylab.analysis.models.base import NOISE, logistic, weight_left

MAX_GRID = 20_000
MAX_GRID_WITH_SEARCH = 200


@dataclass(frozen=True)
class Options:
    """What the user asked of parameters."""

    fix: Mapping[str, float]
    free: Sequence[str]
    grid: Mapping[str, Sequence[float]]

    def check(self, models: Sequence[Model], n_features: int) -> None:
        """Each name must be asked one thing, and be open to it in at least one model."""
        names = [*self.fix, *dict.fromkeys(self.free), *self.grid]
        known = [n for m in models for n in m.parameters_for(n_features) if n not in m.pinned]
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
    """The parameters of one model, for people whose data has the given `traits`."""

    def __init__(self, model: Model, n_features: int, options: Options, traits: set[str]) -> None:
        self.parameters = model.parameters_for(n_features)
        self.used = [n for n, p in self.parameters.items() if p.needs in (None, *traits)]
        given = {n: v for n, v in options.fix.items() if n in self.parameters} | dict(model.pinned)
        self.fixed = model.values(given, n_features)
        self.axes: dict[str, np.ndarray] = {}
        self.searched: list[Parameter] = []
        for name in self.used:
            parameter = self.parameters[name]
            freed = name in options.free and parameter.scale != "category"
            if name in given:
                continue
            if name in options.grid or (parameter.grid and not freed):
                self.axes[name] = np.unique(parameter.check(options.grid.get(name, parameter.grid)))
            elif freed or parameter.free:
                self.searched.append(parameter)
        self.weights = [name for name, p in self.parameters.items() if p.weight]
        taken = sum(float(self.fixed[name]) for name in self.weights if name in given)
        taken += sum(self.axes[name].min(initial=1) for name in self.weights if name in self.axes)
        if taken > 1 - 1e-6:  # the other weights have nothing to share
            self.fixed |= {p.name: np.asarray(0.0) for p in self.searched if p.weight}
            self.searched = [parameter for parameter in self.searched if not parameter.weight]
        self.estimated = [
            n for n in self.used if n in self.axes or self.parameters[n] in self.searched
        ]
        self.fits_noise = NOISE in self.searched
        self.searched = [parameter for parameter in self.searched if parameter != NOISE]
        self.open_weights = [p.name for p in self.searched if p.weight]
        if len(self.open_weights) == 1:  # it takes what the others leave
            self.searched = [parameter for parameter in self.searched if not parameter.weight]
        self.shares = np.array([parameter.weight for parameter in self.searched], bool)
        self.grid_shape = tuple(len(axis) for axis in self.axes.values())
        self.grid = self._grid()

    def _grid(self) -> dict[str, np.ndarray]:
        """Every point, ordered so that the first of any tie has the lowest values."""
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

    @property
    def n_parameters(self) -> int:
        gridded = sum(size > 1 for size in self.grid_shape)
        return int(gridded + len(self.searched) - self.shares.any() + self.fits_noise)

    def screen(self) -> np.ndarray:
        points = screening_points(len(self.searched)).copy()
        if self.shares.any():
            points[:, self.shares] = self._proportions(points)
            return np.unique(points.round(12), axis=0)
        return points

    def values(
        self, on_grid: Mapping[str, np.ndarray], points: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Every parameter's value, from grid values and points shaped (…, searched)."""
        values = self.fixed | dict(on_grid)
        for column, parameter in enumerate(self.searched):
            values[parameter.name] = _from_unit(parameter, points[..., column])
        if self.weights:
            others = (values[name] for name in self.weights if name not in self.open_weights)
            left = weight_left(others, bool(self.open_weights))
            shares = np.moveaxis(self._proportions(points), -1, 0) if self.shares.any() else [1]
            values |= {n: left * share for n, share in zip(self.open_weights, shares, strict=False)}
        return values

    def _proportions(self, points: np.ndarray) -> np.ndarray:
        raw = points[..., self.shares]
        raw = raw + (raw.sum(axis=-1, keepdims=True) == 0)
        return raw / raw.sum(axis=-1, keepdims=True)

    def penalty(self, points: np.ndarray) -> np.ndarray | float:
        """Weights are searched as proportions, so this settles their otherwise arbitrary total."""
        return 10 * (points[..., self.shares].sum(axis=-1) - 1) ** 2 if self.shares.any() else 0.0


def _from_unit(parameter: Parameter, unit: np.ndarray) -> np.ndarray:
    low, high = parameter.bounds
    if parameter.scale == "log":
        # A range that starts at 0 is about linear over its first thirtieth.
        growth = math.log(high / low if low > 0 else 30)
        unit = np.expm1(growth * unit) / math.expm1(growth)
    elif parameter.scale == "logit":
        ends = logistic(np.array([-20.0, 20.0]))
        unit = (logistic(40 * unit - 20) - ends[0]) / (ends[1] - ends[0])
    return (low + (high - low) * unit).clip(low, high)
