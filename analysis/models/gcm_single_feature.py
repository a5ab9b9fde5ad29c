"""The GCM with all attention on one feature (Jarecki, Meder & Nelson, 2018, section 7)."""

import numpy as np

from categorylab.analysis.models.base import POSITIVE, Model, Parameter, Values, logistic
from categorylab.analysis.models.batch import Batch
from categorylab.analysis.models.gcm import log_strengths


def parameters(n_features: int) -> list[Parameter]:
    features = tuple(range(1, n_features + 1))
    return [
        Parameter("specificity", 10, (0, 10), free=True, limits=POSITIVE),
        Parameter("feature", 1, (1, n_features), grid=features, scale="category"),
    ]


def predict(batch: Batch, values: Values) -> np.ndarray:
    feature = values["feature"].astype(int)[..., None] - 1
    stimuli = np.take_along_axis(batch.stimuli[None], feature, axis=3).swapaxes(2, 3)

    def distance_to(probes: np.ndarray) -> np.ndarray:
        return np.abs(np.take_along_axis(probes[None], feature, axis=3) - stimuli)

    a, b = log_strengths(batch, distance_to, values["specificity"])
    return logistic(a - b)


def objection(x: np.ndarray, one_category: bool) -> str:
    return "it needs two categories, and only one was taught" if one_category else ""


MODELS = (Model("gcm-single-feature", predict, parameters, objection, warm_up=5),)
