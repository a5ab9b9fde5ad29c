"""The prototype model: the GCM, with each category's running mean in place of its examples."""

import numpy as np

from categorylab.analysis.models import similarity
from categorylab.analysis.models.base import LOWEST_EXPONENT, MAX_CATEGORIES, Model, Vectorised
from categorylab.analysis.models.batch import Arrays, Batch, category_sizes
from categorylab.analysis.models.parameters import Values


def run(batch: Batch, values: Values) -> np.ndarray:
    logs = similarity.log_similarity(batch.derived(_gaps)[0], values)
    logs = np.ascontiguousarray(logs.transpose(2, 1, 0, 3))
    nearest = logs.max(axis=0)
    logs -= nearest
    np.exp(np.maximum(logs, LOWEST_EXPONENT, out=logs), out=logs)
    return similarity.decided(batch, values, logs, nearest)


def _gaps(batch: Batch) -> Arrays:
    """From each probe to the prototypes: (people, features, categories, probes)."""
    sums = batch.so_far(
        batch.examples.swapaxes(1, 2)[:, :, None] * batch.members()[:, None], start=0.0
    )
    means = sums / np.maximum(batch.derived(category_sizes)[0], 1)[:, None]
    return (np.abs(batch.probes.swapaxes(1, 2)[:, :, None] - means),)


MODELS = (
    Model(
        "prototype",
        Vectorised(run),
        similarity.parameters,
        categories=(1, MAX_CATEGORIES),
        scaling="specificity",  # a power on the strengths would only multiply it
        smooth="without lapses",
        description="Similarity to each category's mean",
    ),
)
