"""The rational model (Anderson, 1991): each example joins the most probable cluster."""

import numpy as np

from categorylab.analysis.models.base import Model, Vectorised, binary_features
from categorylab.analysis.models.batch import Batch
from categorylab.analysis.models.compiled import run_loop
from categorylab.analysis.models.parameters import Parameter, Values

TIE = 1e-9

PARAMETERS = (
    Parameter("coupling", 0.3, (0.01, 0.99), free=True, limits=(0, 0.999999)),
    Parameter("feature_prior", 1, (0.01, 10), free=True, scale="log", limits=(1e-6, 1e6)),
    Parameter("label_prior", 0.1, (0.01, 10), free=True, scale="log", limits=(1e-6, 1e6)),
)


def run(batch: Batch, values: Values) -> np.ndarray:
    return run_loop(_loop, batch, values, "coupling", "feature_prior", "label_prior")


def _loop(
    probes: np.ndarray,
    seen: np.ndarray,
    examples: np.ndarray,
    labels: np.ndarray,
    kinds: np.ndarray,
    values: np.ndarray,
    strengths: np.ndarray,
) -> None:
    n_features, n_categories, most = probes.shape[1], len(strengths), len(kinds)
    # Each cluster's counts, with the prior's added.
    features, label_counts = np.empty((most, 2 * n_features)), np.empty((most, n_categories))
    size, copies, prior, fit = np.empty(most), np.empty(most), np.empty(most), np.empty(most)
    x, opened = np.zeros(n_features, np.intp), np.empty((most, n_categories), np.intp)
    for candidate in range(len(values)):
        coupling, feature_prior = values[candidate, 0], values[candidate, 1]
        label_prior = values[candidate, 2]
        new = (1 - coupling) * 0.5**n_features / n_categories
        opened[:] = -1
        n = example = probe = 0
        active = False  # whether fit is that of x
        while probe < len(seen):
            learning = example < seen[probe]
            for d in range(n_features):
                column = 2 * d + ((examples[example, d] if learning else probes[probe, d]) > 0)
                active &= x[d] == column
                x[d] = column
            for j in range(0 if active else n):
                product = prior[j]
                for d in range(n_features):
                    product *= features[j, x[d]]
                fit[j] = product
            active = not learning
            if not learning:
                for k in range(n_categories):
                    total = new
                    for j in range(n):
                        total += copies[j] * fit[j] * label_counts[j, k]
                    strengths[k, candidate, probe] = total
                probe += 1
                continue

            label, kind, best, chosen = labels[example], kinds[example], new, 0
            example += 1
            for j in range(n):
                fit[j] *= label_counts[j, label]
                best = max(best, fit[j])
            while chosen < n and fit[chosen] < best * (1 - TIE):
                chosen += 1
            if chosen == n:
                # A lone member that its own twin would not join stays alone for good, as will the
                # twin. Counting such clusters keeps a low coupling from taking quadratic time.
                if opened[kind, label] >= 0 and size[opened[kind, label]] == 1:
                    copies[opened[kind, label]] += 1
                    continue
                features[n], label_counts[n] = feature_prior, label_prior
                size[n], copies[n], opened[kind, label] = 0, 1, n
                n += 1
            size[chosen] += 1
            label_counts[chosen, label] += 1
            totals = size[chosen] + n_categories * label_prior
            for d in range(n_features):
                features[chosen, x[d]] += 1
                totals *= size[chosen] + 2 * feature_prior
            prior[chosen] = coupling * size[chosen] / totals


MODELS = (
    Model(
        "rational",
        Vectorised(run, cost=lambda stimuli, examples: 2 * stimuli + 30),
        PARAMETERS,
        requires=binary_features,
        smooth=False,
        description="Clusters of examples, for binary features",
    ),
)
