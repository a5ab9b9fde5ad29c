"""The search of Jarecki, Meder and Nelson (2018, §3.1) for a telling environment.

An environment has a row for each stimulus that occurs: binary features `x1` … `xD`, its frequency
`p`, and `p_a`, the probability that it is an A. The search moves among rounded values only, so
that what it returns is what it scored.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import feature_columns
from categorylab.analysis.errors import AnalysisError

MAX_FEATURES = 5
# Frequencies are whole numbers of 1/P_STEPS, and class probabilities of 1/P_A_STEPS.
P_STEPS, P_A_STEPS = 1000, 100
CHAINS, STEPS, CULLS = 256, 2400, 8
TIE = 1e-9


def separation(environment: pd.DataFrame) -> float:
    """Σ P(s)² (P(A|s) − P_cci(A|s))² over the stimuli whose more likely class the two dispute."""
    x, p, p_a = _checked(environment)
    return float(_separation(p, p_a, _under_independence(x, p, p_a)))


def under_independence(environment: pd.DataFrame) -> pd.Series:
    """P(A|s) for a learner who knows the environment, but takes the features to be independent."""
    return pd.Series(_under_independence(*_checked(environment)), environment.index, name="p_a_cci")


def search_environment(
    n_features: int = 3,
    max_class_probability: float | None = None,
    seed: int = 0,
    *,
    min_frequency: float = 0.05,
    margin: float = 0.02,
) -> pd.DataFrame:
    """The environment with the highest `separation` that a search by annealing finds.

    No class is likelier than `max_class_probability`, and no stimulus that occurs is rarer than
    `min_frequency`. Both `p_a` and the probability under independence stay `margin` away from .5,
    so that no disagreement hangs on a near tie.
    """
    space = _Space.within(n_features, max_class_probability, min_frequency, margin)
    if seed < 0:
        raise AnalysisError(f"The seed must be 0 or more, not {seed}.")
    counts, chances, score = _anneal(space, np.random.default_rng(seed))
    if score <= 0:
        raise AnalysisError(
            "Within these limits the search found no environment in which assuming independence "
            "picks another class. Allow more certain classes, rarer stimuli or a smaller margin."
        )
    # Recoded so that the most frequent stimulus is all ones and mostly A, as in the paper.
    commonest = counts.argmax()
    x = (space.x == space.x[commonest]).astype(int)
    chances = chances if 2 * chances[commonest] > P_A_STEPS else P_A_STEPS - chances
    features = [f"x{d + 1}" for d in range(n_features)]
    table = pd.DataFrame(x, columns=features).assign(p=counts / P_STEPS, p_a=chances / P_A_STEPS)
    return table[counts > 0].sort_values(features, ascending=False, ignore_index=True)


def _checked(environment: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    features = feature_columns(environment)
    if not features or not {"p", "p_a"} <= set(environment):
        raise AnalysisError("An environment has the columns x1 … xD, p and p_a.")
    x, p, p_a = (environment[names].to_numpy(float) for names in (features, "p", "p_a"))
    if not np.isin(x, (0, 1)).all() or environment.duplicated(features).any():
        raise AnalysisError("An environment lists each stimulus once, with features of 0 or 1.")
    if not ((p >= 0) & (p_a >= 0) & (p_a <= 1)).all() or abs(p.sum() - 1) > 1e-6:
        raise AnalysisError(
            f"p and p_a are probabilities, and p must sum to 1; it sums to {p.sum():g}."
        )
    return x, p, p_a


def _under_independence(x: np.ndarray, p: np.ndarray, p_a: np.ndarray) -> np.ndarray:
    """The last axis of `p` and `p_a` is the stimulus; any before it hold candidates."""
    joint = np.stack([p * p_a, p * (1 - p_a)])
    base_rate = joint.sum(axis=-1, keepdims=True)
    belief = base_rate
    for feature in x.T:
        alike = joint @ (feature[:, None] == feature).astype(float)
        belief = belief * (alike / np.maximum(base_rate, 1e-300))
    total = belief[0] + belief[1]
    return np.divide(belief[0], total, out=np.full(total.shape, 0.5), where=total > 0)


def _separation(p: np.ndarray, p_a: np.ndarray, assumed: np.ndarray) -> np.ndarray:
    low, high = np.minimum(p_a, assumed), np.maximum(p_a, assumed)
    return (((low < 0.5 - TIE) & (high > 0.5 + TIE)) * (p * (high - low)) ** 2).sum(axis=-1)


@dataclass(frozen=True)
class _Space:
    """The environments within the limits, in whole steps."""

    x: np.ndarray
    least_count: int
    chances: np.ndarray  # the class probabilities allowed, in order
    margin: float

    @classmethod
    def within(
        cls, n_features: int, most_certain: float | None, min_frequency: float, margin: float
    ) -> "_Space":
        most_certain = 1 if most_certain is None else most_certain
        if n_features not in range(2, MAX_FEATURES + 1):
            raise AnalysisError(f"The search takes 2 to {MAX_FEATURES} features, not {n_features}.")
        if not 0 <= min_frequency <= 0.25:
            raise AnalysisError(f"The least frequency must be 0 to 0.25, not {min_frequency:g}.")
        if not 0 <= margin < 0.5:
            raise AnalysisError(f"The margin must be at least 0 and below 0.5, not {margin:g}.")
        chances = np.arange(P_A_STEPS + 1)
        lean = np.abs(chances / P_A_STEPS - 0.5)
        chances = chances[(lean > max(margin - TIE, TIE)) & (lean < most_certain - 0.5 + TIE)]
        if not len(chances) or most_certain > 1:
            raise AnalysisError(
                f"The highest class probability must be from {0.5 + max(margin, 0.01):g} to 1, "
                f"not {most_certain:g}."
            )
        x = np.array(list(product((0, 1), repeat=n_features)), float)
        return cls(x, max(1, math.ceil(min_frequency * P_STEPS - TIE)), chances, margin)

    def score(self, counts: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The separation of each candidate, or less than 0 where it breaks a limit."""
        p, p_a = counts / P_STEPS, self.chances[levels] / P_A_STEPS
        assumed = _under_independence(self.x, p, p_a)
        unfit = (counts < self.least_count) | (np.abs(assumed - 0.5) < self.margin + TIE)
        faults = (unfit & (counts > 0)).sum(axis=-1)
        return np.where(faults, -faults, _separation(p, p_a, assumed))


def _anneal(space: _Space, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
    """Many chains at once; now and then the worse ones restart from the better."""
    shape, top = (CHAINS, len(space.x)), len(space.chances) - 1
    counts = np.zeros(shape, int)
    for row in counts:
        size = rng.integers(3, min(len(row), 8, P_STEPS // space.least_count) + 1)
        spare = rng.multinomial(P_STEPS - size * space.least_count, rng.dirichlet(np.ones(size)))
        row[rng.choice(len(row), size, replace=False)] = space.least_count + spare
    levels = top * rng.integers(2, size=shape)
    score = space.score(counts, levels)
    for step, heat in enumerate(np.geomspace(0.1, 1e-5, STEPS), 1):
        new_counts, new_levels = _neighbours(counts, levels, top, rng)
        new_score = space.score(new_counts, new_levels)
        # Heat is relative, since the scores within reach depend on the limits.
        taken = new_score >= score - heat * max(score.max(), 0) * rng.exponential(size=CHAINS)
        counts[taken], levels[taken] = new_counts[taken], new_levels[taken]
        score[taken] = new_score[taken]
        if step % (STEPS // CULLS) == 0:
            survivors = np.resize(np.argsort(-score, kind="stable")[: CHAINS // 2], CHAINS)
            counts, levels, score = counts[survivors], levels[survivors], score[survivors]
    return counts[0], space.chances[levels[0]], float(score[0])


def _neighbours(
    counts: np.ndarray, levels: np.ndarray, top: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Move frequency between stimuli, change a class probability, or both, by steps of any size."""
    counts, levels, chain = counts.copy(), levels.copy(), np.arange(CHAINS)

    def occurring() -> np.ndarray:
        return (rng.random(counts.shape) * (counts > 0)).argmax(axis=1)

    def amount(largest: int, share_of_chains: float) -> np.ndarray:
        sizes = ((2 * largest) ** rng.random(CHAINS)).astype(int)
        return sizes * (rng.random(CHAINS) < share_of_chains)

    for share in (0.8, 0.3):
        giver, anyone = occurring(), rng.integers(counts.shape[1], size=CHAINS)
        taker = np.where(rng.random(CHAINS) < 0.6, occurring(), anyone)
        moved = np.minimum(amount(P_STEPS // 4, share), counts[chain, giver])
        counts[chain, giver] -= moved
        counts[chain, taker] += moved
    changed = np.where(rng.random(CHAINS) < 0.7, occurring(), anyone)
    shift = amount(2 * top, 0.4) * rng.choice((-1, 1), CHAINS)
    levels[chain, changed] = (levels[chain, changed] + shift).clip(0, top)
    return counts, levels
