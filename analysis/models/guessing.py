"""Guessing, with a lasting preference among the responses."""

from dataclasses import replace

import numpy as np

from categorylab.analysis.models.base import MAX_CATEGORIES, Model, Vectorised
from categorylab.analysis.models.batch import Batch
from categorylab.analysis.models.parameters import Parameter, Values, biases


def parameters(n_features: int, n_categories: int) -> list[Parameter]:
    two, *more = biases(n_categories)
    return [replace(p, free=True, scale="linear", needs=None, role=None) for p in more or [two]]


def run(batch: Batch, values: Values) -> np.ndarray:
    shares = [values["bias"], 1 - values["bias"]] if "bias" in values else list(values.values())
    return np.array(np.broadcast_arrays(*shares[: batch.n_responses]))


MODELS = (
    Model(
        "guessing",
        Vectorised(run),
        parameters,
        categories=(1, MAX_CATEGORIES),
        scaling=None,
        smooth=True,
        learns=False,
        description="A constant probability for each category",
    ),
)
