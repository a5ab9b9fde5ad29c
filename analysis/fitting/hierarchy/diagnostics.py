"""What draws are worth, and the density that they imply. Draws are (draws, chains, quantities)."""

import numpy as np

BANDWIDTHS = np.geomspace(0.12, 1, 12)  # in standard deviations
FEWEST_SHARED = 0.2  # the effective share of the draws that suit two approximations
NEAR_ZERO = 60  # effective draws that a density must rest on


def _halves(draws: np.ndarray) -> np.ndarray:
    """Normal scores of the ranks, with each chain split in two (Vehtari et al., 2021)."""
    from scipy.special import ndtri

    n = len(draws) // 2
    split = np.concatenate([draws[:n], draws[n : 2 * n]], axis=1)
    every = split.reshape(-1, split.shape[2])
    # Ties, as of a probability that rounds to 1, must not be ranked by their time.
    shuffled = np.random.default_rng(0).permutation(len(every))
    ranks = shuffled[every[shuffled].argsort(axis=0, kind="stable")].argsort(axis=0)
    return ndtri((ranks + 5 / 8) / (len(ranks) + 1 / 4)).reshape(split.shape)


def _variances(halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within the chains, and in all."""
    within = halves.var(axis=0, ddof=1).mean(axis=0)
    return within, within * (1 - 1 / len(halves)) + halves.mean(axis=0).var(axis=0, ddof=1)


def r_hat(draws: np.ndarray) -> np.ndarray:
    within, total = _variances(_halves(draws))
    return np.sqrt(total / within)


def effective_size(draws: np.ndarray) -> np.ndarray:
    """The bulk effective sample size, by Geyer's initial monotone sequence."""
    halves = _halves(draws)
    (n, chains, _), (within, total) = halves.shape, _variances(halves)
    power = np.abs(np.fft.rfft(halves - halves.mean(axis=0), 2 * n, axis=0)) ** 2
    correlation = 1 - (within - np.fft.irfft(power.mean(axis=1), axis=0)[:n] / n) / total
    pairs = np.minimum.accumulate(correlation[: n - 1 : 2] + correlation[1::2], axis=0).clip(0)
    return n * chains / np.maximum(2 * pairs.sum(axis=0) - 1, 1)


def reported(mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """The means (…, conditions, axes), their differences and the spreads, along one last axis."""
    parts = mu, mu[..., 1:, :] - mu[..., :1, :], sigma[..., None, :]
    return np.concatenate(parts, axis=-2).reshape(*sigma.shape[:-1], -1)


def would_shift(mu: np.ndarray, sigma: np.ndarray, change: np.ndarray, most: float) -> bool:
    """Whether this change (draws, people) in log-likelihood moves an estimate by `most` SDs."""
    logs = change.sum(axis=1)
    weights = np.exp(logs - logs.max())
    every = reported(mu, sigma)
    shift = (np.average(every, 0, weights) - every.mean(axis=0)) / every.std(axis=0)
    shared = weights.mean() ** 2 / (weights**2).mean()
    return not (np.abs(shift).max() < most and shared > FEWEST_SHARED)


def log10_bayes_factor(
    difference: np.ndarray, spread: np.ndarray, prior_sd: float, worth: float
) -> float:
    """For a difference against none: the Savage–Dickey ratio of the densities at 0.

    The posterior's is a kernel estimate that keeps the draws' variance. The further out 0 lies, the
    wider the kernel, up to a normal whose mean and variance follow the `spread` between people.
    `worth` is the draws' effective number.
    """

    def line(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.polyval(np.polyfit(x, y, 1), x)

    difference, spread = difference.ravel(), spread.ravel()
    mean = line(spread, difference)
    squares = (difference - mean) ** 2
    sd = np.sqrt(line(spread**2, squares).clip(squares.mean() / 10))
    for width in BANDWIDTHS:
        centres = mean + np.sqrt(max(1 - width**2, 0)) * (difference - mean)
        logs = -0.5 * (centres / (width * sd)) ** 2 - np.log(width * sd)
        weights = np.exp(logs - logs.max())
        if worth * weights.mean() ** 2 / (weights**2).mean() >= NEAR_ZERO:
            break
    return float((-np.log(prior_sd) - logs.max() - np.log(weights.mean())) / np.log(10))
