"""The generalized context model (Nosofsky, 1986), for two categories or one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from categorylab.analysis.models.base import POSITIVE, Model, Parameter, Values, logistic, logit
from categorylab.analysis.models.batch import Batch

# Stands in for a summed similarity of 0, so that a category with no examples has a finite log.
NOTHING = 1e-300


def parameters(n_features: int, threshold: float = 0.02) -> list[Parameter]:
    weights = [
        Parameter(f"w{d + 1}", 1 / n_features, (0, 1), free=True, weight=True)
        for d in range(n_features)
    ]
    return [
        Parameter("specificity", 20, (1e-3, 1e3), free=True, scale="log", limits=POSITIVE),
        *weights,
        Parameter("r", 1, (1, 4), limits=(0.1, 20)),
        Parameter("q", 1, (0.5, 4), limits=(0.1, 20)),
        Parameter("gamma", 1, (0.1, 20), scale="log", limits=POSITIVE, needs="two categories"),
        Parameter("bias", 0.5, (0, 1), scale="logit", needs="two categories"),
        Parameter(
            "threshold",
            threshold,
            (1e-6, 1e3),
            free=True,
            scale="log",
            limits=POSITIVE,
            needs="one category",
        ),
        Parameter("threshold_scaling", 0, (0, 1), needs="one category"),
    ]


def log_strengths(
    batch: Batch, distance_to: Callable[[np.ndarray], np.ndarray], specificity: np.ndarray
) -> list[np.ndarray]:
    """Log summed similarity to each category.

    `distance_to` turns (people, probes, features) into (candidates, people, probes, stimuli).
    """
    counts = batch.counts.astype(float)
    probes, known, place = batch.probes, counts[0] + counts[1] > 0, None
    if len(specificity) > 4 and known.shape[1] > 4 * known.shape[2]:
        probes, known, place = _situations(probes, known)
    distance = distance_to(probes)
    # Measuring from the nearest example keeps a steep gradient from underflowing to 0/0.
    nearest = np.where(known, distance, distance.max()).min(axis=-1) * known.any(axis=-1)
    similarity = -specificity[..., None] * ((distance - nearest[..., None]) * known)
    np.exp(similarity, out=similarity)
    offset = specificity * nearest
    if place is not None:
        similarity = similarity.reshape(len(similarity), -1, known.shape[2]).take(place, axis=1)
        offset = offset.reshape(len(offset), -1).take(place, axis=1)
    return [
        np.log(np.einsum("...s,...s->...", similarity, count) + NOTHING) - offset
        for count in counts[: 1 if batch.one_category else 2]
    ]


def _situations(probes: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each person's distinct pairs of a probe and the stimuli met so far, and each probe's pair.

    A learning task repeats a few such pairs for hundreds of trials. Finding them pays when there
    are several candidates.
    """
    people, size, n_features = probes.shape
    person = np.repeat(np.arange(people), size)
    # The stimuli met only ever grow in number, so their number tells which they are.
    keys = np.vstack([*probes.reshape(-1, n_features).T, known.sum(axis=-1).ravel(), person])
    order = np.lexsort(keys)
    is_new = np.diff(keys[:, order], prepend=np.inf).any(axis=0)
    number = is_new.reshape(people, size).cumsum(axis=1).ravel() - 1
    chosen = np.zeros((people, number.max() + 1), np.intp)
    chosen[person, number] = order % size
    place = np.empty_like(order)
    place[order] = person * chosen.shape[1] + number
    rows = np.arange(people)[:, None]
    return probes[rows, chosen], known[rows, chosen], place.reshape(people, size)


def predict(batch: Batch, values: Values) -> np.ndarray:
    def distance_to(probes: np.ndarray) -> np.ndarray:
        r, q = values["r"][..., None], values["q"][..., None]
        total = sum(
            values[f"w{d + 1}"][..., None]
            * _power(np.abs(probes[:, :, None, d] - batch.stimuli[:, None, :, d]), r)
            for d in range(probes.shape[2])
        )
        return _power(np.asarray(total), q / r)

    strengths = log_strengths(batch, distance_to, values["specificity"])
    if batch.one_category:
        scaled = values["threshold"] * np.maximum(batch.seen, 1) ** values["threshold_scaling"]
        return logistic(strengths[0] - np.log(scaled + NOTHING))
    return logistic(values["gamma"] * (strengths[0] - strengths[1]) + logit(values["bias"]))


def _power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    if exponent.size > 1:
        return base**exponent
    return base if exponent.item() == 1 else base ** exponent.item()


GCM = Model("gcm", predict, parameters)
# The default threshold is per example here, so it is smaller.
SCALED = replace(GCM, parameters=lambda n_features: parameters(n_features, threshold=0.004))
MODELS = (GCM, SCALED.variant("gcm-scaled-threshold", threshold_scaling=1))
