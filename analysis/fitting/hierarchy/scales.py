"""Each free parameter on an unbounded scale z, with the prior of its group mean."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from categorylab.analysis.fitting.plan import Plan
from categorylab.analysis.fitting.space import Space
from categorylab.analysis.models.parameters import Parameter, logistic

PRIOR_SD = {"log": 3.0}  # and otherwise
USUAL_PRIOR_SD = 1.5
REACH = 10  # past this far from the prior's centre, a likelihood is taken to be level
# People hold DISC-LM's pi at .999999, and at 1. The usual priors all but forbid that, and another
# parameter would then seem to differ in its place. So there z counts this many logits.
WIDE_UNIT = 6


class Axis(NamedTuple):
    name: str
    kind: str  # log, logit, log-ratio, direction or linear
    centre: float
    low: float
    high: float
    unit: float = 1


class Scales:
    """The last axis of z follows `axes`, where those that act after the learner come last."""

    def __init__(self, space: Space) -> None:
        self.space, self.parameters = space, space.parameters
        self.sets = [names for names in space.sets if len(names) > 1]
        weights = {name for names in space.sets for name in names}
        axes = [self._axis(p) for p in reversed(space.searched) if p.name not in weights]
        for names in self.sets:
            if self.parameters[names[0]].power == 2:
                axes += [Axis(name, "direction", 0, -REACH, REACH) for name in names]
            else:
                kind = "logit" if len(names) == 2 else "log-ratio"
                axes += [Axis(name, kind, 0, -REACH, REACH) for name in names[:-1]]
        self.axes = sorted(axes, key=lambda axis: bool(self.parameters[axis.name].role))
        self.names = [axis.name for axis in self.axes]
        self.centre = np.array([axis.centre for axis in self.axes], float)
        self.prior_sd = np.array([PRIOR_SD.get(a.kind, USUAL_PRIOR_SD) for a in self.axes])
        self.difference_sd = 2**0.5 * self.prior_sd * [axis.unit for axis in self.axes]
        self.cells = math.prod(space.grid_shape)

    @classmethod
    def of(cls, plan: Plan) -> "Scales":
        """What is free for anyone whom the plan fits."""
        data, options = plan.data, replace(plan.options, continuous=True)
        rated = any(plan.model.rating_noise in job.space.used for job in plan.jobs)
        n_categories = data.people.categories.n[plan.fitted]
        return cls(Space(plan.model, options, data.extent, n_categories, rated, True))

    def _axis(self, p: Parameter) -> Axis:
        low, high = p.limits or p.bounds
        if p.scale == "asinh":
            return Axis(p.name, "linear", 0, -REACH, REACH)
        if p.scale != "log" or (low == 0 and high <= 1):
            wide = p.scale == "logit" and not p.role
            return Axis(p.name, "logit", 0, -REACH, REACH, WIDE_UNIT if wide else 1)
        # The default and the bounds are for features from 0 to 1.
        unit = float(p.origin_and_unit(self.space.fixed, self.space.extent)[1])
        centre = math.log(unit * (p.default or p.bounds[1] / 50))
        low, high = (end * (1 if p.limits else unit) for end in (low, high))
        lowest = max(math.log(low + 1e-300), centre - REACH)
        return Axis(p.name, "log", centre, lowest, min(math.log(high), centre + REACH))

    def values(self, z: np.ndarray, cell: np.ndarray | int = 0) -> dict[str, np.ndarray]:
        """Every parameter's value. `cell` picks among the values of those on a grid."""
        values = self.space.fixed | {n: np.asarray(v[cell]) for n, v in self.space.grid.items()}
        own = {name: z[..., i] for i, name in enumerate(self.names)}
        for names in filter(None, self.space.sets):
            first, left = self.parameters[names[0]], self.space.left_for(names[0], values)
            shares = [own.get(name, np.asarray(float(first.power == 2))) for name in names]
            if first.power == 1:
                shares = [np.exp(share.clip(-300, 300)) for share in shares]
            total = sum(share**first.power for share in shares) + 1e-300
            size = (left / total) ** (1 / first.power)
            values |= {name: share * size for name, share in zip(names, shares, strict=True)}
        for axis in self.axes:
            p, at = self.parameters[axis.name], own[axis.name] * axis.unit
            if axis.kind == "log":
                values[p.name] = np.exp(at.clip(axis.low, axis.high))
            elif not p.weight:
                origin, unit = p.origin_and_unit(values, self.space.extent)
                low, high = p.bounds
                place = at if axis.kind == "linear" else low + (high - low) * logistic(at)
                values[p.name] = origin + unit * place
        return values

    def roughly(self, given: Mapping[str, np.ndarray]) -> np.ndarray:
        """z near these people's values and clear of the ends, to start from."""
        columns, values = [], {**self.space.fixed, **given}
        last = {name: names[-1] for names in self.sets for name in names}
        for axis in self.axes:
            p, value = self.parameters[axis.name], values[axis.name]
            origin, unit = p.origin_and_unit(values, self.space.extent)
            if axis.kind == "direction":
                z = 2 * value
            elif p.weight:
                z = np.log((value + 0.02) / (values[last[p.name]] + 0.02))
            elif axis.kind == "log":
                z = np.log(value + 1e-300).clip(axis.centre - 5, axis.centre + 3)
            elif axis.kind == "linear":
                z = ((value - origin) / unit).clip(-1, 1)
            else:
                place = ((value - origin) / unit - p.bounds[0]) / np.ptp(p.bounds)
                z = np.log((place.clip(0, 1) + 0.02) / (1.02 - place.clip(0, 1)))
            columns.append(np.where(np.isfinite(z), z / axis.unit, axis.centre))
        return np.stack(columns, axis=-1)
