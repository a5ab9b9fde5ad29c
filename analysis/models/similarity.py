"""Similarity as the GCM has it (Nosofsky, 1986), for the models that share it."""

from functools import partial

import numpy as np

from categorylab.analysis.models.base import LOWEST_EXPONENT
from categorylab.analysis.models.batch import Batch, category_sizes
from categorylab.analysis.models.parameters import (
    GAMMA,
    POSITIVE,
    Extent,
    Parameter,
    Values,
    biases,
)


def parameters(n_features: int, n_categories: int, threshold: float = 0.02) -> list[Parameter]:
    weights = [
        Parameter(f"w{d + 1}", 1 / n_features, (0, 1), True, weight=True, frame=partial(_weight, d))
        for d in range(n_features)
    ]
    one = partial(Parameter, needs="one category")
    return [
        Parameter("specificity", 20, (1e-3, 1e3), True, scale="log", limits=POSITIVE, frame=_steep),
        *weights,
        Parameter("r", 1, (1, 4), limits=(0.1, 20)),
        Parameter("q", 1, (0.5, 4), limits=(0.1, 20)),
        GAMMA,
        *biases(n_categories),
        one("threshold", threshold, (1e-6, 1e3), free=True, scale="log", limits=POSITIVE),
        one("threshold_scaling", 0, (0, 1)),
    ]


def _weight(feature: int, values: Values, extent: Extent) -> tuple[float, np.ndarray]:
    return 0, extent.span[feature] ** -values["r"]


def _steep(values: Values, extent: Extent) -> tuple[float, np.ndarray]:
    across = sum(values[f"w{d + 1}"] * span ** values["r"] for d, span in enumerate(extent.span))
    return 0, across ** (-values["q"] / values["r"])


def gaps(probes: np.ndarray, items: np.ndarray) -> np.ndarray:
    """|Δx| shaped (people, features, items, probes), from two (people, …, features) arrays."""
    y, x = (np.ascontiguousarray(each.swapaxes(1, 2)) for each in (probes, items))
    differences = y[:, :, None] - x[..., None]
    return np.abs(differences, out=differences)


def log_similarity(gaps: np.ndarray, values: Values) -> np.ndarray:
    """−specificity · distance^q, shaped (people, candidates, items, probes)."""
    people, n_features, *shape = gaps.shape
    r, q, specificity = (values[name].swapaxes(0, 1) for name in ("r", "q", "specificity"))
    weights = np.broadcast_arrays(*(values[f"w{d + 1}"] for d in range(n_features)))
    w, flat = np.concatenate(weights, axis=2).swapaxes(0, 1), gaps.reshape(people, n_features, -1)
    if r.size > 1:
        total = sum(w[..., d, None] * flat[:, None, d] ** r for d in range(n_features))
        found = -specificity * total ** (q / r)
    else:
        flat = flat if r.item() == 1 else flat ** r.item()
        # The usual case, in one pass over the pairs.
        if q.size == 1 and q.item() == r.item():
            found = _weighted(-specificity * w, flat)
        else:
            found = -specificity * _weighted(w, flat) ** (q / r)
    return found.reshape(people, -1, *shape)


def _weighted(weights: np.ndarray, flat: np.ndarray) -> np.ndarray:
    return weights * flat if flat.shape[1] == 1 else weights @ flat


def decided(batch: Batch, values: Values, sums: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Strengths, from each category's similarity, which is `sums` × exp(`offset`).

    One category competes with a threshold. Among several, a person guesses until they have met all.
    """
    if batch.n_categories > 1:
        (sizes,) = batch.derived(category_sizes)
        np.copyto(sums, 1, where=~sizes.all(axis=1))
        return sums
    threshold = values["threshold"] * np.maximum(batch.seen, 1) ** values["threshold_scaling"]
    with np.errstate(divide="ignore"):
        rival = np.exp((np.log(threshold) - offset).clip(LOWEST_EXPONENT, -LOWEST_EXPONENT))
    return np.stack(np.broadcast_arrays(sums[0] * (batch.seen > 0), rival))
