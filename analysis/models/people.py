"""How simulated people turn a model's probabilities into responses. This is the only place.

Probabilities are shaped (people, trials, responses). Each trait is one number, or one a person
shaped (people, 1). The caller supplies the random numbers, so it decides what they depend on.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

TIE = 1e-9
# Response times are log-normal. Their median falls from a guess's to that of a certain answer.
UNSURE_MS, SURE_MS, CARELESS_MS, SPREAD_OF_TIMES = 1400, 650, 350, 0.3
SPREAD_OF_CONFIDENCE = 0.15


@dataclass(frozen=True)
class People:
    leaning: ArrayLike = 0  # added to the log odds of A
    careless: ArrayLike = False  # they guess throughout
    slip: ArrayLike = 0  # the chance that someone who maximises guesses instead
    noise: ArrayLike = 0  # the standard deviation of ratings
    slowness: ArrayLike = 1  # a factor on response times

    def believe(self, p: np.ndarray) -> np.ndarray:
        leaned = np.array(p)
        leaned[..., 0] *= np.exp(self.leaning)
        leaned /= leaned.sum(axis=-1, keepdims=True)
        return np.where(np.expand_dims(self.careless, -1), 1 / p.shape[-1], leaned)

    def chances(self, beliefs: np.ndarray, maximise: bool) -> np.ndarray:
        """Of each choice. To maximise is to take the likeliest, and to guess among ties."""
        if not maximise:
            return beliefs
        best = beliefs >= beliefs.max(axis=-1, keepdims=True) - 2 * TIE
        slip = np.expand_dims(self.slip, -1)
        return (1 - slip) * best / best.sum(axis=-1, keepdims=True) + slip / best.shape[-1]

    def choose(self, beliefs: np.ndarray, maximise: bool, uniform: np.ndarray) -> np.ndarray:
        """0 for A, 1 for B or not-A, and so on."""
        edges = self.chances(beliefs, maximise).cumsum(axis=-1)[..., :-1]
        return (uniform[..., None] >= edges).sum(axis=-1)

    def rate(self, beliefs: np.ndarray, scale: ArrayLike, normal: np.ndarray) -> np.ndarray:
        """The place on an ascending scale that is nearest to P(A) plus noise."""
        return _nearest(scale, beliefs[..., 0] + np.multiply(self.noise, normal))

    def confidence(
        self, beliefs: np.ndarray, choices: np.ndarray, scale: ArrayLike, normal: np.ndarray
    ) -> np.ndarray:
        """The place on a scale that is nearest to how far their choice beats a guess."""
        chosen = np.take_along_axis(beliefs, choices[..., None], axis=-1)[..., 0]
        return _nearest(scale, _beyond_guessing(chosen, beliefs) + SPREAD_OF_CONFIDENCE * normal)

    def times(self, beliefs: np.ndarray, normal: np.ndarray) -> np.ndarray:
        """In milliseconds."""
        sure = _beyond_guessing(beliefs.max(axis=-1), beliefs)
        median = np.where(self.careless, CARELESS_MS, UNSURE_MS + sure * (SURE_MS - UNSURE_MS))
        return (median * self.slowness * np.exp(SPREAD_OF_TIMES * normal)).round(1)


def _beyond_guessing(p: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    n = beliefs.shape[-1]
    return (p * n - 1) / (n - 1)


def _nearest(scale: ArrayLike, felt: np.ndarray) -> np.ndarray:
    points = np.asarray(scale, float)
    return np.searchsorted((points[1:] + points[:-1]) / 2, felt)
