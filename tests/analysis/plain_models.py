"""The models as plain loops over one person's learning trials, straight from their equations.

Tests take them as references, and benchmarks as yardsticks. Each gives (trials, categories).
"""

import numpy as np


def sequences(trials):
    """Each person's stimuli, labels and choices, with 0 for A."""
    for _, own in trials.groupby("participant", sort=False):
        labels, choices = (
            own[name].map("ABCDEFGHIJKL".index).to_numpy(int) for name in ("category", "choice")
        )
        yield own.filter(regex=r"^x\d").to_numpy(float), labels, choices


def log_likelihood(p, choices):
    return np.log(1e-6 + (1 - 1e-6 * p.shape[1]) * p[np.arange(len(p)), choices]).sum()


def gcm(x, labels, k, specificity, weights, decay=0):
    p = np.full((len(x), k), 1 / k)
    for t in range(len(x)):
        if np.bincount(labels[:t], minlength=k).all():
            similarity = np.exp(-specificity * (np.abs(x[:t] - x[t]) @ weights))
            similarity *= np.exp(-decay * np.arange(t)[::-1])
            strengths = np.bincount(labels[:t], similarity, k)
            p[t] = strengths / strengths.sum()
    return p


def prototype(x, labels, k, specificity, weights):
    p = np.full((len(x), k), 1 / k)
    for t in range(len(x)):
        if np.bincount(labels[:t], minlength=k).all():
            means = np.array([x[:t][labels[:t] == c].mean(axis=0) for c in range(k)])
            strengths = np.exp(-specificity * (np.abs(means - x[t]) @ weights))
            p[t] = strengths / strengths.sum()
    return p


def alcove(x, labels, k, specificity, phi, learning_rate, attention_rate):
    nodes, weights, met = np.empty((0, x.shape[1])), np.empty((0, k)), set()
    attention, p = np.full(x.shape[1], 1 / x.shape[1]), np.empty((len(x), k))
    for t, (stimulus, label) in enumerate(zip(x, labels, strict=True)):
        if tuple(stimulus) not in met:
            met.add(tuple(stimulus))
            nodes, weights = np.vstack([nodes, stimulus]), np.vstack([weights, np.zeros(k)])
        gaps = np.abs(nodes - stimulus)
        h = np.exp(-specificity * (gaps @ attention))
        out = h @ weights
        strengths = np.exp(phi * (out - out.max()))
        p[t] = strengths / strengths.sum()
        error = np.where(np.arange(k) == label, np.maximum(out, 1), np.minimum(out, -1)) - out
        change = -attention_rate * specificity * ((weights @ error) * h) @ gaps
        attention = np.maximum(attention + change, 0)
        weights = weights + learning_rate * np.outer(h, error)
    return p


def rational(x, labels, k, coupling, feature_prior, label_prior):
    """The last cluster is always an empty one."""
    ones, counts, p = np.zeros((1, x.shape[1])), np.zeros((1, k)), np.empty((len(x), k))
    for t, (stimulus, label) in enumerate(zip(x, labels, strict=True)):
        n = counts.sum(axis=1, keepdims=True)
        one = (ones + feature_prior) / (n + 2 * feature_prior)
        prior = np.where(n[:, 0] > 0, coupling * n[:, 0], 1 - coupling)
        weight = prior * np.where(stimulus == 1, one, 1 - one).prod(axis=1)
        of_label = (counts + label_prior) / (n + k * label_prior)
        p[t] = weight @ of_label / weight.sum()
        posterior = weight * of_label[:, label]
        cluster = (posterior >= posterior.max() * (1 - 1e-9)).argmax()
        ones[cluster] += stimulus
        counts[cluster, label] += 1
        if cluster == len(n) - 1:
            ones, counts = (np.vstack([each, 0 * each[0]]) for each in (ones, counts))
    return p
