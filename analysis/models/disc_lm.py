"""DISC-LM (Jarecki, Meder & Nelson, 2018), computed without sampling.

It mixes a learner who takes the features to be independent within each class ("cci") with one who
learns each whole stimulus ("flex"), by the posterior belief in independence.
"""

import math
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from categorylab.analysis.models.base import Model, Vectorised, binary_features
from categorylab.analysis.models.batch import (
    Arrays,
    Batch,
    distinct_examples,
    slices,
    stimulus_counts,
)
from categorylab.analysis.models.parameters import Parameter, Values

MAX_FEATURES = 10
BLOCK = 512  # probes whose products fit in the processor's cache

PARAMETERS = (
    Parameter("pi", 0.99, (0, 1), grid=(0, 0.7, 0.8, 0.9, 0.99, 0.999999, 1), scale="logit"),
    Parameter(
        "delta",
        33,
        (0.5, 500),
        grid=(1, 2, 3, 4, 7, 12, 20, 33, 55, 90, 148),
        scale="log",
        limits=(0.05, 1e6),
    ),
)


def _tallies(batch: Batch) -> Arrays:
    """Each class's earlier examples, as (people, …, class, probes), counted in four ways.

    In all; by stimulus; those that share each feature with the probe; those that share them all.
    """
    (stimuli, _), (counts,) = batch.derived(distinct_examples), stimulus_counts(batch)
    matches = stimuli.swapaxes(1, 2)[..., None] == batch.probes.swapaxes(1, 2)[:, :, None]
    same_feature = np.einsum("pksq,pdsq->pdkq", counts, matches)
    same_stimulus = (counts * matches.all(axis=1)[:, None]).sum(axis=2)[:, None]
    tallies = counts.sum(axis=2), counts.swapaxes(1, 2), same_feature, same_stimulus
    return tuple(tally.astype(np.intp) for tally in tallies)


def run(batch: Batch, values: Values, output: str = "posterior mean") -> np.ndarray:
    by_person = batch.derived(_tallies)
    tallies = [np.ascontiguousarray(t.transpose(*range(1, t.ndim - 1), 0, -1)) for t in by_person]
    # A power of two, so that a learner's tables last for many trials.
    size = max(256, 2 ** int(batch.seen.max()).bit_length())
    shape = (max(len(values["pi"]), len(values["delta"])), len(batch.seen))
    pis, deltas = (values[name][..., 0] + np.zeros(shape) for name in ("pi", "delta"))
    found = np.empty((2, *shape, batch.seen.shape[1]))
    for delta in set(values["delta"].flat):
        users = deltas == delta
        cells: Any = users[:, 0]
        people: Any = slice(None)
        rows = people
        if values["delta"].shape[1] > 1:  # each person has their own
            cells = users.nonzero()
            people, rows = np.unique(cells[1], return_inverse=True)
        own = [tally[..., people, :] for tally in tallies]
        pi = pis[cells][..., None]
        evidence, cci, flex = (part[rows] for part in _parts(own, size, float(delta), pi, output))
        belief = pi / (pi + (1 - pi) * np.exp(-evidence.clip(-700, 700)))
        found[0][cells] = belief if output == "belief" else flex + belief * (cci - flex)
    np.subtract(1, found[0], out=found[1])
    return found[0] if output == "belief" else found


def _parts(
    tallies: list[np.ndarray], size: int, delta: float, pi: np.ndarray, output: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log Bayes factor of cci against flex, and P(A) under each; 0 where it cannot matter."""
    total, by_stimulus, features, same_stimulus = tallies
    n_features = len(features)
    rising = _log_rising(delta, size)
    evidence = cci = flex = np.zeros(total.shape[1:])
    if ((pi > 0) & (pi < 1)).any():
        whole, each = (_log_rising(outcomes * delta, size) for outcomes in (2**n_features, 2))
        evidence = (
            (rising.take(features) + rising.take(total - features)).sum(axis=0)
            - rising.take(by_stimulus).sum(axis=0)
            + (whole - n_features * each).take(total)
        ).sum(axis=0)
    p_a = _predictive if output == "predictive" else _posterior_mean
    if output != "belief" and (pi > 0).any():
        cci = p_a(total, features, 2, delta, size)
    if output != "belief" and (pi < 1).any():
        flex = p_a(total, same_stimulus, 2**n_features, delta, size)
    return evidence, cci, flex


@lru_cache(maxsize=64)
def _log_rising(start: float, size: int) -> np.ndarray:
    """log Γ(start + n) − log Γ(start), for n from 0."""
    return np.concatenate([[0], np.log(start + np.arange(size)).cumsum()])


def _predictive(
    total: np.ndarray, matches: np.ndarray, outcomes: int, delta: float, size: int
) -> np.ndarray:
    a, b = (total + delta) * ((matches + delta) / (total + outcomes * delta)).prod(axis=0)
    return a / (a + b)


def _posterior_mean(
    total: np.ndarray, matches: np.ndarray, outcomes: int, delta: float, size: int
) -> np.ndarray:
    """E[σ(L)] = ½ + ∫ Im φ(t) / sinh(πt) dt, for log odds L with characteristic function φ.

    `matches` has one row for each factor of the likelihood, and each factor has `outcomes` values.
    """
    per_class, per_match, weights = _tables(delta, len(matches), outcomes, size)
    totals, factors = total.reshape(2, -1), matches.reshape(len(matches), 2, -1)
    p = np.empty(totals.shape[1])
    for block in slices(len(p), BLOCK):
        product = per_class.take(totals[:, block], axis=0)
        for factor in factors:
            product *= per_match.take(factor[:, block], axis=0)
        a, b = product
        a *= np.conjugate(b, out=b)
        p[block] = (a @ weights).imag
    return (0.5 + p).clip(0, 1).reshape(total.shape[1:])


@lru_cache(maxsize=32)
def _tables(delta: float, factors: int, outcomes: int, size: int) -> tuple[np.ndarray, ...]:
    """The factors of φ by (count, node), and the midpoint rule's weights."""
    from scipy.special import loggamma

    # The rule is exact but for the chance that the log odds, plus logistic noise, pass 2π/step.
    reach = factors * math.log1p(size / delta) + 14 * max(1, 1 / delta)
    step = 2 * math.pi / reach
    t = np.arange(step / 2, 4.2, step)

    def moments(start: float) -> np.ndarray:
        """E[G^it] for G ~ Gamma(start + count)."""
        first = np.exp(loggamma(start + 1j * t) - loggamma(start + 0j))
        return np.vstack([first, 1 + 1j * (t / (start + np.arange(size))[:, None])]).cumprod(axis=0)

    per_match = moments(delta)
    per_class = per_match / moments(outcomes * delta) ** factors
    return per_class, per_match, step / np.sinh(np.pi * t) + 0j


def requires(x: np.ndarray) -> str:
    if x.shape[1] > MAX_FEATURES:
        return f"it takes at most {MAX_FEATURES} features, and these stimuli have {x.shape[1]}"
    return binary_features(x)


DISC_LM = Model(
    "disc-lm",
    Vectorised(run, cost=lambda stimuli, examples: stimuli, unshared=100),
    PARAMETERS,
    categories=(2, 2),
    requires=requires,
    smooth=True,
    loss="mse",
    traces={"belief": partial(run, output="belief")},
    description="Learner with a prior belief in class-conditional independence",
)
PREDICTIVE = replace(
    DISC_LM,
    name="disc-lm-predictive",
    learner=Vectorised(partial(run, output="predictive"), lambda stimuli, examples: stimuli, 100),
    description="DISC-LM, answering with the posterior predictive",
)
MODELS = (DISC_LM, PREDICTIVE)
