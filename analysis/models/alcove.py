"""ALCOVE (Kruschke, 1992): exemplar nodes whose weights and attention learn from error."""

from dataclasses import replace

import numpy as np

from categorylab.analysis.models.base import LOWEST_EXPONENT, Model, Vectorised
from categorylab.analysis.models.batch import Batch
from categorylab.analysis.models.compiled import run_loop
from categorylab.analysis.models.parameters import GAMMA, POSITIVE, Extent, Parameter, Values


def _per_span(values: Values, extent: Extent) -> tuple[float, float]:
    return 0, 1 / extent.span.mean()


PARAMETERS = (
    Parameter("specificity", 6, (0.01, 50), True, scale="log", limits=POSITIVE, frame=_per_span),
    replace(GAMMA, name="phi", default=2, bounds=(0.01, 20), free=True),
    Parameter("learning_rate", 0.08, (1e-4, 1), free=True, scale="log", limits=POSITIVE),
    Parameter("attention_rate", 0.1, (1e-4, 1), free=True, scale="log", limits=POSITIVE),
)


def run(batch: Batch, values: Values) -> np.ndarray:
    out = run_loop(_loop, batch, values, "specificity", "learning_rate", "attention_rate")
    out -= out.max(axis=0)
    return np.exp(np.maximum(out, LOWEST_EXPONENT, out=out), out=out)


def _loop(
    probes: np.ndarray,
    seen: np.ndarray,
    examples: np.ndarray,
    labels: np.ndarray,
    kinds: np.ndarray,
    values: np.ndarray,
    outputs: np.ndarray,
) -> None:
    n_features, n_categories, most = probes.shape[1], len(outputs), len(kinds)
    nodes, weights = np.empty((n_features, most)), np.empty((n_categories, most))
    x, attention, out = np.empty(n_features), np.empty(n_features), np.empty(n_categories)
    h, blame, has_node = np.empty(most), np.empty(most), np.empty(most, np.bool_)
    for candidate in range(len(values)):
        specificity, learning_rate = values[candidate, 0], values[candidate, 1]
        attention[:], has_node[:] = 1 / n_features, False
        n = example = probe = 0
        active = False  # whether h and out are those of x
        while probe < len(seen):
            learning = example < seen[probe]
            for d in range(n_features):
                value = examples[example, d] if learning else probes[probe, d]
                active &= x[d] == value
                x[d] = value
            if not active:
                for j in range(n):
                    h[j] = 0
                for d in range(n_features):
                    rate, value = specificity * attention[d], x[d]
                    for j in range(n):
                        h[j] -= rate * abs(nodes[d, j] - value)
                for j in range(n):
                    # exp(h) as exp(h/256)^256, since the library's exp does not run on vectors.
                    t = h[j] / 256
                    e = 1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * (1 / 40320)))
                    e = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * e))))
                    for _ in range(8):
                        e *= e
                    h[j] = 0 if t < -0.2 else e
                for k in range(n_categories):
                    total = 0.0
                    for j in range(n):
                        total += weights[k, j] * h[j]
                    out[k] = total
            active = not learning
            if not learning:
                for k in range(n_categories):
                    outputs[k, candidate, probe] = out[k]
                probe += 1
                continue

            if not has_node[kinds[example]]:
                has_node[kinds[example]], h[n] = True, 1
                for d in range(n_features):
                    nodes[d, n] = x[d]
                for k in range(n_categories):
                    weights[k, n] = 0
                n += 1
            for j in range(n):
                blame[j] = 0
            for k in range(n_categories):
                # A humble teacher: an output past its target is no error.
                error = max(1 - out[k], 0.0) if k == labels[example] else min(-1 - out[k], 0.0)
                for j in range(n):
                    blame[j] += error * weights[k, j] * h[j]
                    weights[k, j] += learning_rate * error * h[j]
            for d in range(n_features):
                total, value = 0.0, x[d]
                for j in range(n):
                    total += blame[j] * abs(nodes[d, j] - value)
                attention[d] = max(attention[d] - values[candidate, 2] * specificity * total, 0.0)
            example += 1


MODELS = (
    Model(
        "alcove",
        Vectorised(run, cost=lambda stimuli, examples: stimuli + 50),
        PARAMETERS,
        scaling="phi",
        smooth=False,
        description="Exemplar network that learns its weights and attention from error",
    ),
)
