"""The generalized context model (Nosofsky, 1986)."""

from dataclasses import replace
from functools import partial

import numpy as np

from categorylab.analysis.models import similarity
from categorylab.analysis.models.base import LOWEST_EXPONENT, MAX_CATEGORIES, Model, Vectorised
from categorylab.analysis.models.batch import (
    Arrays,
    Batch,
    distinct,
    distinct_examples,
    slices,
    stimulus_counts,
)
from categorylab.analysis.models.parameters import Parameter, Values, of_candidates, of_people

PAIRS_AT_ONCE = 100_000  # these stay in the processor's cache
PROBES_AT_ONCE = 64
MOST_COUNTS = 5_000_000
GAPS_A_STIMULUS = 6  # with more, counting by stimulus is quicker
STEEPEST = -1200  # a log similarity that, halved, is still far from underflow
OUT_OF_REACH = -1e200


def parameters(n_features: int, n_categories: int, threshold: float = 0.02) -> list[Parameter]:
    decay = Parameter("decay", 0, (0, 5), scale="log", limits=(0, 100))
    return [*similarity.parameters(n_features, n_categories, threshold), decay]


def run(batch: Batch, values: Values) -> np.ndarray:
    return similarity.decided(batch, values, *summed_similarity(batch, values))


def summed_similarity(batch: Batch, values: Values) -> tuple[np.ndarray, np.ndarray]:
    """To each category's examples, as sums (categories, candidates, people, probes) × exp(offset).

    The offset keeps a steep gradient from underflowing to 0/0.
    """
    searching = max(len(value) for value in values.values()) > 1
    if not (searching and not values["decay"].any() and _repeats(batch)):
        return _by_example(batch, values)
    if not (tables := batch.derived(_gap_counts)):
        return _by_example(batch, values)
    gaps, counts = tables
    logs = similarity.log_similarity(gaps, values)[..., 0]
    lowest = logs.min(axis=2, keepdims=True)
    offset = np.maximum(lowest, STEEPEST) / 2
    sums = (np.exp(logs - offset) @ counts).reshape(*logs.shape[:2], batch.n_categories, -1)
    sums, offset = np.ascontiguousarray(sums.transpose(2, 1, 0, 3)), offset.swapaxes(0, 1)
    if (steep := (lowest < STEEPEST).any(axis=(0, 2))).any():
        offset = offset.repeat(sums.shape[3], axis=2)
        sums[:, steep], offset[steep] = _by_example(batch, of_candidates(values, steep))
    return sums, offset


def _gap_counts(batch: Batch) -> Arrays:
    """Where features have few levels, a few gaps serve all pairs of a probe and an example.

    Those (people, features, gaps, 1), and their counts (people, gaps, categories × probes).
    """
    (stimuli, _), (counts,) = batch.derived(distinct_examples), batch.derived(stimulus_counts)
    (people, k, n, probes), every = counts.shape, similarity.gaps(batch.probes, stimuli)
    gaps, places = distinct(every.reshape(people, -1, n * probes).mT.round(14))
    if gaps.shape[1] > GAPS_A_STIMULUS * n:
        return ()
    person, category, _, probe = np.ogrid[:people, :k, :1, :probes]
    table = np.zeros((people, gaps.shape[1], k, probes))
    np.add.at(table, (person, places.reshape(people, 1, n, probes), category, probe), counts)
    return np.ascontiguousarray(gaps.mT[..., None]), table.reshape(people, -1, k * probes)


def _by_example(batch: Batch, values: Values) -> tuple[np.ndarray, np.ndarray]:
    """The offset is the nearest example's log similarity, where it is needed."""
    candidates = max(len(value) for value in values.values())
    people, probes = batch.seen.shape
    sums = np.empty((people, candidates, batch.n_categories, probes))
    offset = np.zeros((people, candidates, 1, probes))
    decays = values["decay"].any()
    # Learning tasks that repeat a few stimuli need only count them.
    counting = not decays and _repeats(batch)
    if counting:
        items, (counts,) = batch.derived(distinct_examples)[0], batch.derived(stimulus_counts)
    else:
        items, members = batch.examples, batch.members()[:, None].astype(float)

    block = probes if counting else min(probes, PROBES_AT_ONCE)
    for who in slices(people, PAIRS_AT_ONCE // (block * items.shape[1] * min(candidates, 4))):
        own = of_people(values, who)
        for when in slices(probes, block):
            seen = batch.seen[who, when]
            n = items.shape[1] if counting else max(seen.max(), 1)
            gaps = similarity.gaps(batch.probes[who, when], items[who, :n])
            # Items from `first` on are still to come for some of these probes.
            first = 0 if counting else seen.min()
            if counting:
                to_come = counts[who].sum(axis=1, keepdims=True) == 0
            else:
                to_come = np.arange(first, n)[:, None] >= seen[:, None, None]
            for which in slices(candidates, PAIRS_AT_ONCE // gaps[:, 0].size):
                some = of_candidates(own, which)
                logs = similarity.log_similarity(gaps, some)
                if decays:
                    lag = seen[:, None, None] - 1.0 - np.arange(n)[:, None]
                    logs = logs - some["decay"].swapaxes(0, 1)[..., None] * lag
                steep = logs.min() < LOWEST_EXPONENT / 2
                hidden = OUT_OF_REACH if steep else LOWEST_EXPONENT
                np.copyto(logs[:, :, first:], hidden, where=to_come)
                if steep:
                    offset[who, which, :, when] = nearest = logs.max(axis=2, keepdims=True)
                    logs -= nearest
                    np.maximum(logs, LOWEST_EXPONENT, out=logs)
                np.exp(logs, out=logs)
                sums[who, which, :, when] = (
                    np.einsum("pcsq,pksq->pckq", logs, counts[who])
                    if counting
                    else members[who, :, :, :n] @ logs
                )
    return np.ascontiguousarray(sums.transpose(2, 1, 0, 3)), offset[:, :, 0].swapaxes(0, 1)


def _repeats(batch: Batch) -> bool:
    if batch.labels.shape[1] < 32 or batch.seen.shape[1] == 1:
        return False
    counts = batch.derived(distinct_examples)[0].shape[1] * batch.n_categories
    return counts < batch.labels.shape[1] / 2 and counts * batch.seen.shape[1] < MOST_COUNTS


def cost(stimuli: np.ndarray, examples: np.ndarray) -> np.ndarray:
    return np.minimum(2 * stimuli, examples)


GCM = Model(
    "gcm",
    Vectorised(run, cost),
    parameters,
    categories=(1, MAX_CATEGORIES),
    smooth=True,
    description="Exemplar model: summed similarity to each category's examples",
)
SCALED = replace(
    GCM.variant("gcm-scaled-threshold", threshold_scaling=1),
    parameters=partial(parameters, threshold=0.004),  # per example here, so it is smaller
    description="The GCM, with a threshold that grows with the number of examples",
)
MODELS = (GCM, SCALED)
