"""People's choices and ratings, and how well predictions account for them."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from categorylab.analysis.fitting.batching import Chunk, People, Runs

FLOOR = 1e-6  # no choice is less likely than this
TIE = 1e-9  # predictions this close favour neither answer
MOST_STEPS = 100
CONTINUOUS = 1e-3  # the step of ratings that lie on no coarser scale


class Rows(NamedTuple):
    """The responses on each row of a canonical table."""

    choice: np.ndarray  # −1 for none
    rating: np.ndarray
    step: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, trials: pd.DataFrame, people: People) -> "Rows":
        rating, step = trials["rating"].to_numpy(float), np.zeros(len(trials))
        rated = ~np.isnan(rating)
        step[rated] = trials[rated].groupby("condition")["rating"].transform(scale_step)
        return cls(people.categories.response, rating, step, trials["count"].to_numpy(float))


def scale_step(ratings: pd.Series) -> float:
    """The widest step that divides 0 to 1 and holds these ratings, as they were written down."""
    steps = np.arange(1, MOST_STEPS + 1)
    nearest = ratings.unique()[:1000, None] * steps
    off = (np.abs(nearest - nearest.round()) / steps).max(axis=0)
    holds = off < np.where(steps <= 12, 0.0051, 0.00051)  # 1/6 may stand as .17, and 1/15 as .067
    return 1 / steps[holds.argmax()] if holds.any() else CONTINUOUS


@dataclass(frozen=True)
class Responses:
    """Methods take predictions shaped (responses, candidates, people, probes)."""

    choices: np.ndarray  # (people, responses, probes): how many
    # The ratings, each (people, ratings). Padding has the weight 0.
    probe: np.ndarray
    rating: np.ndarray
    step: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, chunk: Chunk, rows: Rows) -> "Responses":
        choice, rating, step, weight = (column[chunk.rows] for column in rows)
        (member, probe), n = chunk.slots, len(chunk.people)
        choices = np.zeros((n, max(chunk.n_categories, 2), probe.max() + 1))
        np.add.at(choices, (member, choice, probe), weight * (choice >= 0))
        rated = ~np.isnan(rating)
        _, place, _ = Runs(member[rated], n).flat(np.arange(n))
        padded = np.zeros((4, n, place.max(initial=-1) + 1))
        padded[:, member[rated], place] = [a[rated] for a in (probe, rating, step, weight)]
        return cls(choices, padded[0].astype(np.intp), *padded[1:])

    def take(self, people: np.ndarray) -> "Responses":
        return Responses(*(getattr(self, field.name)[people] for field in fields(self)))

    def n(self) -> np.ndarray:
        return self.choices.sum(axis=(1, 2)) + self.weight.sum(axis=1)

    def log_likelihood(self, p: np.ndarray, noise: np.ndarray) -> np.ndarray:
        total = np.zeros(p.shape[1:3])
        if self.choices.any():
            floored = _floored(p)
            total += self._over_choices(np.log(floored, out=floored))
        if self.rating.size:
            total += self._over_ratings(self._log_masses(p, noise))
        return total

    def squared_error(self, p: np.ndarray) -> np.ndarray:
        """Half the Brier score, which between two categories is the squared error of P(A)."""
        n = self.choices.sum(axis=1)
        squares = np.einsum("kcpq,kcpq,pq->cp", p, p, n) + n.sum(axis=1)
        of_choices = np.maximum(squares / 2 - self._over_choices(p), 0)
        return of_choices + self._over_ratings((self._p_a(p) - self.rating) ** 2)

    def hits(self, p: np.ndarray) -> np.ndarray:
        """Responses on the side that the model favours. A tie is shared."""
        best = p > p.max(axis=0) - 2 * TIE
        lean = self._p_a(p) - 0.5
        agrees = np.sign(lean) * (np.abs(lean) > TIE) * np.sign(self.rating - 0.5)
        return self._over_choices(best / best.sum(axis=0)) + self._over_ratings((1 + agrees) / 2)

    def at_floor(self, p: np.ndarray) -> np.ndarray:
        return self._over_choices(1.0 * (p < FLOOR))

    def information(self, p: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Fisher information (people, k, k), along the steps from candidate 0 to the k others."""
        changes = []
        if self.choices.any():
            roots = np.sqrt(_floored(p))
            changes += list((roots[:, 1:] - roots[:, :1]) * 2 * np.sqrt(self.choices.sum(axis=1)))
        if self.rating.size:
            # As for Gaussian noise that has been rounded, which is near enough to steer by.
            p_a, noise = self._p_a(p), np.broadcast_to(noise, (*p.shape[1:3], 1))
            spread = np.sqrt(noise**2 + self.step**2 / 12)
            weight = np.sqrt(self.weight) / spread[0]
            changes += [(p_a[1:] - p_a[0]) * weight, (spread[1:] - spread[0]) * weight * 2**0.5]
        if not changes:
            return np.zeros((p.shape[2], p.shape[1] - 1, p.shape[1] - 1))
        return sum(c.swapaxes(0, 1) @ c.transpose(1, 2, 0) for c in changes)  # type: ignore[return-value]

    def _log_masses(self, p: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """A rating is P(A) plus Gaussian noise, rounded to the scale and cut off at its ends."""
        from scipy.special import ndtr

        p_a, half = self._p_a(p), self.step / 2
        low = np.where(self.rating < half, -np.inf, self.rating - half)
        high = np.where(self.rating > 1 - half, np.inf, self.rating + half)
        # Mirrored into the lower tail, where small masses keep their precision.
        side = np.where(self.rating > p_a, -1, 1) / noise
        return np.log(np.abs(ndtr((high - p_a) * side) - ndtr((low - p_a) * side)) + 1e-300)

    def _p_a(self, p: np.ndarray) -> np.ndarray:
        return p[0][:, np.arange(len(self.probe))[:, None], self.probe]

    def _over_choices(self, values: np.ndarray) -> np.ndarray:
        return np.einsum("kcpq,pkq->cp", values, self.choices)

    def _over_ratings(self, values: np.ndarray) -> np.ndarray:
        return np.einsum("cpr,pr->cp", values, self.weight)


def _floored(p: np.ndarray) -> np.ndarray:
    floored = p * (1 - len(p) * FLOOR)
    floored += FLOOR
    return floored
