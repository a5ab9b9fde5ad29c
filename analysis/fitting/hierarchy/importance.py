"""For posteriors that exact chains cross slowly: z is summed out over importance samples."""

from dataclasses import dataclass

import numpy as np

from categorylab.analysis.fitting.hierarchy.chains import Groups
from categorylab.analysis.fitting.hierarchy.likelihood import Likelihood

TRIED, KEPT_POINTS = 16_000, 2000  # for each person, in each of two halves
KERNELS = 96
# Of a person's posterior so far. The wide kernels reach what the chains have yet to see.
WIDTHS = np.resize([0.3, 0.6, 0.6, 1.3], KERNELS)
WIDER = 1.3  # times the spreads so far, in choosing the points to keep


@dataclass(frozen=True)
class Points:
    groups: Groups
    z: np.ndarray  # (people, points, axes)
    middle: np.ndarray  # of z, from which single precision is enough
    features: np.ndarray  # (people, terms, points), in which a weighted log density is linear

    @classmethod
    def of(cls, groups: Groups, z: np.ndarray, log_weights: np.ndarray) -> "Points":
        middle = np.median(z, axis=(0, 1))
        log_weights = log_weights - log_weights.max(axis=1, keepdims=True)
        terms = np.concatenate([(z - middle) ** 2, z - middle, log_weights[..., None]], axis=2)
        return cls(groups, z, middle, np.ascontiguousarray(terms.mT, np.float32))

    def halved(self) -> "Points":
        half = self.z.shape[1] // 2
        return Points(self.groups, self.z[:, :half], self.middle, self.features[..., :half])

    def _weights(self, mu: np.ndarray, sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Shaped (people, draws, points), and the log of the factor taken out of each row."""
        mu = (mu - self.middle).swapaxes(0, 1)
        precision = np.broadcast_to(sigma**-2, mu.shape)
        slopes = np.concatenate([-precision / 2, mu * precision, np.ones_like(mu[..., :1])], axis=2)
        logs = slopes.astype(np.float32)[self.groups.of] @ self.features
        top = logs.max(axis=2, keepdims=True)
        logs -= top
        rest = (np.log(precision) - mu**2 * precision).sum(axis=2) / 2
        return np.exp(np.maximum(logs, -60, out=logs), out=logs), top[..., 0] + rest[self.groups.of]

    def terms(self, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """Each person's log marginal likelihood."""
        found = []
        for start in range(0, len(mu), 8):
            weights, factor = self._weights(mu[start : start + 8], sigma[start : start + 8])
            found.append((np.log(weights.sum(axis=2), dtype=float) + factor).T)
        return np.concatenate(found)

    def people(self, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """Each person's posterior over their points, given draws (draws, …) of the groups."""
        total = np.zeros(self.z.shape[:2])
        for draw in range(len(mu)):
            weights = self._weights(mu[draw, None], sigma[draw, None])[0][:, 0]
            total += weights / weights.sum(axis=1, keepdims=True)
        return total / len(mu)


def evenly(posterior: np.ndarray, size: int) -> np.ndarray:
    """For each person, places (people, size) that stand for their posterior."""
    levels = (np.arange(size) + 0.5) / size
    return np.array([np.searchsorted(p.cumsum(), levels * p.sum()) for p in posterior])


def sampled(
    likelihood: Likelihood, groups: Groups, seen: list[np.ndarray], chance: np.random.Generator
) -> Points:
    """From the states (draws, …) that exact chains have `seen`. The halves are independent."""
    mu, sigma, past = seen
    draws, rows = chance.integers(len(mu), size=100), np.arange(past.shape[1])[:, None]
    halves = []
    for _ in range(2):
        z, log_density = map(
            np.array, zip(*(_about(p, chance) for p in past.swapaxes(0, 1)), strict=True)
        )
        log_weights = likelihood(z.swapaxes(0, 1)).T - log_density
        posterior = Points.of(groups, z, log_weights).people(mu[draws], WIDER * sigma[draws])
        kept = rows, evenly(posterior, KEPT_POINTS)
        halves.append((z[kept], log_weights[kept] - np.log(posterior[kept])))
    return Points.of(groups, *(np.concatenate(part, axis=1) for part in zip(*halves, strict=True)))


def _about(past: np.ndarray, chance: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points from kernels on one person's draws, and their log density but for a constant."""
    k, mean = past.shape[1], past.mean(axis=0)
    root = np.linalg.cholesky(np.atleast_2d(np.cov(past.T)) + 1e-8 * np.eye(k))
    centres = np.linalg.solve(root, (past[chance.integers(len(past), size=KERNELS)] - mean).T).T
    own = chance.integers(KERNELS, size=TRIED)
    u = centres[own] + WIDTHS[own, None] * chance.normal(size=(TRIED, k))
    squares = (u**2).sum(axis=1, keepdims=True) - 2 * u @ centres.T + (centres**2).sum(axis=1)
    density = np.exp(np.maximum(squares / (-2 * WIDTHS**2), -60, dtype=np.float32)) @ WIDTHS**-k
    return mean + u @ root.T, np.log(density) - np.log(root.diagonal()).sum()
