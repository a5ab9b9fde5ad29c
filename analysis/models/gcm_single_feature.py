"""The GCM with all attention on one feature (Jarecki, Meder & Nelson, 2018, section 7)."""

import numpy as np

from categorylab.analysis.models import gcm
from categorylab.analysis.models.base import Model, Vectorised
from categorylab.analysis.models.batch import Batch, category_sizes
from categorylab.analysis.models.parameters import POSITIVE, Extent, Parameter, Values

ONE = np.ones((1, 1, 1))


def parameters(n_features: int, n_categories: int) -> list[Parameter]:
    features = tuple(range(1, n_features + 1))
    return [
        Parameter("specificity", 10, (0, 10), free=True, limits=POSITIVE, frame=_per_span),
        Parameter("feature", 1, (1, n_features), grid=features, scale="category"),
    ]


def _per_span(values: Values, extent: Extent) -> tuple[float, np.ndarray]:
    return 0, 1 / extent.span[values["feature"].astype(int) - 1]


def run(batch: Batch, values: Values) -> np.ndarray:
    """As in the paper, a category that has not yet appeared has no strength."""
    weights = {f"w{d}": 1.0 * (values["feature"] == d) for d in range(1, batch.probes.shape[2] + 1)}
    sums, _ = gcm.summed_similarity(
        batch, {**values, **weights, "r": ONE, "q": ONE, "decay": 0 * ONE}
    )
    (sizes,) = batch.derived(category_sizes)
    return sums * (sizes > 0).swapaxes(0, 1)[:, None] + (batch.seen == 0)


MODELS = (
    Model(
        "gcm-single-feature",
        Vectorised(run, gcm.cost),
        parameters,
        smooth=True,
        warm_up=5,
        description="The GCM attending to one feature",
    ),
)
