"""The generalized context model (Nosofsky, 1986), for two categories or one."""

from dataclasses import replace

import numpy as np

from analysis.models.base import POSITIVE, Model, Parameter, Values, logistic, logit
from analysis.models.batch import Batch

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


def log_strengths(batch: Batch, distance: np.ndarray, specificity: np.ndarray) -> list[np.ndarray]:
    """Log summed similarity to each category, from (…, people, probes, stimuli) distances."""
    counts = batch.counts.astype(float)
    # Measuring from the nearest example keeps a steep gradient from underflowing to 0/0.
    known = counts[0] + counts[1] > 0
    nearest = np.where(known, distance, distance.max()).min(axis=-1)
    similarity = -specificity[..., None] * ((distance - nearest[..., None]) * known)
    np.exp(similarity, out=similarity)
    return [
        np.log(np.einsum("...s,...s->...", similarity, count) + NOTHING)
        - specificity * (nearest * (batch.seen > 0))
        for count in counts[: 1 if batch.one_category else 2]
    ]


def predict(batch: Batch, values: Values) -> np.ndarray:
    r, q = values["r"][..., None], values["q"][..., None]
    distance = sum(
        values[f"w{d + 1}"][..., None]
        * _power(np.abs(batch.probes[:, :, None, d] - batch.stimuli[:, None, :, d]), r)
        for d in range(batch.probes.shape[2])
    )
    strengths = log_strengths(batch, _power(np.asarray(distance), q / r), values["specificity"])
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
