"""How far predictions are from responses."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from categorylab.analysis.fitting.batching import Chunk
from categorylab.analysis.models import Batch, Model
from categorylab.analysis.models.base import NOISE, Values

FLOOR = 1e-6  # no choice is less likely than this
TIE = 1e-9  # a prediction this near .5 favours neither answer
CELLS_A_CALL = 1_000_000

Totals = dict[str, np.ndarray]


@dataclass(frozen=True)
class Responses:
    """Sums over the responses to each probe, each shaped (people, probes)."""

    a: np.ndarray
    not_a: np.ndarray
    ratings: np.ndarray
    rating_sum: np.ndarray
    rating_squares: np.ndarray
    lean: np.ndarray  # responses on A's side of .5, less those on the other

    @staticmethod
    def by_row(trials: pd.DataFrame) -> np.ndarray:
        """What each row adds to each field."""
        a = trials["choice"].isin(["A"]).to_numpy(float)
        not_a = trials["choice"].notna().to_numpy() - a
        rated = trials["rating"].notna().to_numpy()
        rating = trials["rating"].fillna(0).to_numpy(float)
        lean = a - not_a + rated * np.sign(rating - 0.5)
        return np.stack([a, not_a, rated, rating, rating**2, lean]) * trials["count"].to_numpy(
            float
        )

    @classmethod
    def of(cls, chunk: Chunk, by_row: np.ndarray) -> "Responses":
        seen = chunk.batch.seen
        sums = (np.bincount(chunk.slots, field, seen.size) for field in by_row[:, chunk.rows])
        return cls(*(field.reshape(seen.shape) for field in sums))

    def take(self, people: np.ndarray) -> "Responses":
        return Responses(*(getattr(self, field.name)[people] for field in fields(self)))

    def totals(self, p: np.ndarray, likelihood: bool) -> Totals:
        """Sums over probes, for predictions shaped (candidates, people, probes)."""
        zero = np.zeros(p.shape[:2])
        totals = {
            "n": zero + (self.a + self.not_a + self.ratings).sum(axis=1),
            "n_ratings": zero + self.ratings.sum(axis=1),
            "rating_error": zero,
            "choice_error": zero,
            "choice_log_likelihood": zero,
        }
        if self.ratings.any():
            totals["rating_error"] = _error(p, self.ratings, self.rating_sum, self.rating_squares)
        if not likelihood:
            totals["choice_error"] = _error(p, self.a + self.not_a, self.a, self.a)
        elif self.a.any() or self.not_a.any():
            p = _floored(p)
            log_likelihood = _dot(np.log(p), self.a) + _dot(np.log(1 - p), self.not_a)
            totals["choice_log_likelihood"] = log_likelihood
        return totals


def _floored(p: np.ndarray) -> np.ndarray:
    return FLOOR + (1 - 2 * FLOOR) * p


def _dot(p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("kpq,pq->kp", p, weights)


def _error(p: np.ndarray, n: np.ndarray, total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    mean = total / np.where(n > 0, n, 1)
    return _dot((p - mean) ** 2, n) + np.maximum(squares - total * mean, 0).sum(axis=1)


@dataclass(frozen=True)
class Objective:
    """The loss of each unit that gets its own parameters: each person in one batch, or a pool.

    Values are single numbers, or are shaped (candidates, units) or (candidates, 1).
    """

    model: Model
    parts: list[tuple[Batch, Responses]]
    pooled: bool
    likelihood: bool
    fits_noise: bool  # the rating noise has a closed form, so it is never searched for

    @property
    def units(self) -> int:
        return 1 if self.pooled else len(self.parts[0][0].seen)

    def __call__(self, values: Values, units: np.ndarray | None = None) -> np.ndarray:
        """The loss of these units, which may repeat, or of all.

        Both kinds are in log-likelihood units, so that one tolerance serves.
        """
        units = np.arange(self.units) if units is None else units
        shapes = [(1, len(units)), *(value.shape for value in values.values())]
        shape: tuple[int, ...] = np.broadcast_shapes(*shapes)
        if self.pooled:
            values = {n: v.reshape(-1, 1) if v.ndim else v for n, v in values.items()}
        losses: np.ndarray = np.empty((shape[0] * shape[1], 1) if self.pooled else shape)
        cells = max(
            (batch.seen.size if self.pooled else batch.seen.shape[1])
            * self.model.width(batch.stimuli.shape[1], batch.shown.shape[1])
            for batch, _ in self.parts
        )
        # As many candidates as fit go into one call, since they share the work on the data.
        candidates = min(len(losses), max(1, CELLS_A_CALL // cells))
        people = max(1, CELLS_A_CALL // (cells * candidates))
        for columns in _slices(losses.shape[1], people):
            some = self if self.pooled else self._take(units[columns])
            own = {n: v[:, columns] if v.ndim and v.shape[1] > 1 else v for n, v in values.items()}
            for rows in _slices(len(losses), candidates):
                block = {n: v[rows] if v.ndim else v for n, v in own.items()}
                losses[rows, columns] = some._loss(block)
        return np.nan_to_num(losses, nan=1e30).reshape(shape)

    def _take(self, people: np.ndarray) -> "Objective":
        return replace(self, parts=[(b.take(people), r.take(people)) for b, r in self.parts])

    def _loss(self, values: Values) -> np.ndarray:
        totals = self._add([r.totals(p, self.likelihood) for p, r in self._predictions(values)])
        if self.likelihood:
            return -self._log_likelihood(totals, values)
        return totals["n"] / 2 * np.log(_mse(totals) + 1e-12)

    def measures(self, values: Values) -> Totals:
        """What is reported of one candidate, for each unit."""
        parts = []
        for p, responses in self._predictions(values):
            part = responses.totals(p, True)
            part["choice_error"] = responses.totals(p, False)["choice_error"]
            part["lean"] = _dot(np.sign(p - 0.5) * (np.abs(p - 0.5) > TIE), responses.lean)
            part["at_floor"] = _dot(p < FLOOR, responses.a) + _dot(p > 1 - FLOOR, responses.not_a)
            parts.append(part)
        totals = self._add(parts)
        measures = {
            "n_trials": totals["n"],
            "mse": _mse(totals),
            "accuracy": 0.5 + totals["lean"] / totals["n"] / 2,
            "log_likelihood": self._log_likelihood(totals, values),
            "noise": self._noise(totals, values),
            "at_floor": totals["at_floor"],
        }
        return {name: np.broadcast_to(v, (1, self.units))[0] for name, v in measures.items()}

    def information(self, values: Values, steps: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Fisher information (units, k, k), from an estimate and k candidates a step away."""
        information = np.zeros((self.units, len(steps), len(steps)))
        for p, responses in self._predictions(values):
            slopes, centre = (p[1:] - p[0]) / steps[..., None], _floored(p[0])
            choices = (responses.a + responses.not_a) / (centre * (1 - centre))
            precision = choices + responses.ratings / noise[:, None] ** 2
            each = np.einsum("ipq,jpq->pij", slopes * precision, slopes)
            information += each.sum(axis=0) if self.pooled else each
        return information

    def _predictions(self, values: Values) -> Iterator[tuple[np.ndarray, Responses]]:
        return ((self.model.p_a(batch, values), responses) for batch, responses in self.parts)

    def _add(self, parts: list[Totals]) -> Totals:
        if not self.pooled:
            return parts[0]
        return {n: np.hstack([part[n] for part in parts]).sum(1, keepdims=True) for n in parts[0]}

    def _noise(self, totals: Totals, values: Values) -> np.ndarray:
        if not self.fits_noise:
            return values["noise"]
        spread = np.sqrt(totals["rating_error"] / np.maximum(totals["n_ratings"], 1))
        return spread.clip(*NOISE.bounds)

    def _log_likelihood(self, totals: Totals, values: Values) -> np.ndarray:
        variance = self._noise(totals, values) ** 2
        ratings = totals["n_ratings"] * np.log(2 * np.pi * variance)
        return totals["choice_log_likelihood"] - (ratings + totals["rating_error"] / variance) / 2


def _mse(totals: Totals) -> np.ndarray:
    return (totals["choice_error"] + totals["rating_error"]) / totals["n"]


def _slices(length: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, length, step))
