"""Comparing conditions whose participants did not all answer at the same stimulus values."""

import numpy as np

from categorylab.analysis.stats.gradients import Gradients


def shared_values(data: Gradients) -> np.ndarray:
    """For each two conditions, whether both have a response at some value."""
    answered = np.eye(len(data.conditions), dtype=bool)[data.groups].T @ ~np.isnan(data.means)
    return answered @ answered.T


def is_confounded(data: Gradients) -> bool:
    """Whether the conditions fall into sets that have no value in common."""
    return bool(_linked_sets(shared_values(data)).any())


def adjusted_means(data: Gradients) -> np.ndarray:
    """Each person's mean over all the values, by least squares on person + value.

    The values' effects come from differences within people. A value's raw mean would also hold
    the effect of whichever condition answered there most.
    """
    seen = ~np.isnan(data.means)
    shares = seen / seen.sum(axis=1, keepdims=True)
    own = np.nanmean(data.means, axis=1)
    normal = np.diag(seen.sum(axis=0)) - seen.T @ shares
    deviations = np.nansum(data.means - own[:, None], axis=0)
    # The shortest solution is the one whose effects sum to zero in each linked set of values.
    adjusted = own - shares @ np.linalg.lstsq(normal, deviations, rcond=1e-10)[0]

    # Sets of values that nobody links can only be levelled between people of one condition.
    set_of_value = _linked_sets(seen.T @ shares > 0)
    in_set = np.eye(set_of_value.max() + 1)[set_of_value[seen.argmax(axis=1)]]
    design = np.hstack([in_set, np.eye(len(data.conditions))[data.groups, 1:]])
    levels = np.linalg.lstsq(design, adjusted)[0][: in_set.shape[1]]
    return adjusted - in_set @ (levels - levels[set_of_value].mean())


def _linked_sets(links: np.ndarray) -> np.ndarray:
    """Number the connected parts of a graph whose nodes are all linked to themselves."""
    labels = np.arange(len(links))
    while ((lowest := np.where(links, labels, len(links)).min(axis=1)) != labels).any():
        labels = lowest
    return np.unique(labels, return_inverse=True)[1]
