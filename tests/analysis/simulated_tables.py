"""Simulated trial tables with known effects, made without the package's own models."""

import numpy as np
import pandas as pd

VALUES = np.arange(5, 100, 5) / 100
A_EXAMPLES, B_EXAMPLES = [0.21, 0.29, 0.37, 0.43], [0.73, 0.77, 0.85, 0.87]
STIMULI = np.array([[1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]])
FREQUENCIES = [0.39, 0.11, 0.11, 0.11, 0.28]
CLASSES = np.array(["A", "B", "B", "B", "A"])


def line_study(boundaries, n=20, seed=0, examples=True):
    """Logistic gradients about each condition's boundary; ratings where its name says so."""
    rng, people = np.random.default_rng(seed), []
    for condition, boundary in boundaries.items():
        for i in range(n):
            rated = "rating" in condition
            x = VALUES if rated else np.tile(VALUES, 4)
            p = 1 / (1 + np.exp((x - rng.normal(boundary, 0.04)) / 0.05))
            rows = pd.DataFrame({"phase": "test", "x1": x})
            if rated:
                rows["rating"] = (rng.normal(p, 0.08).clip(0, 1) * 20).round() / 20
            else:
                rows["choice"] = np.where(rng.random(len(x)) < p, "A", "B")
            if examples:
                shown = {"x1": A_EXAMPLES + B_EXAMPLES, "category": list("AAAABBBB")}
                rows = pd.concat([pd.DataFrame(shown).assign(phase="study"), rows])
            people.append(rows.assign(participant=f"{condition}-{i}", condition=condition))
    return pd.concat(people, ignore_index=True)


def plankton_study(lengths, guessing=None, seed=0):
    """People who guess at first, and are then always right: by default, for just 200 trials."""
    rng, people = np.random.default_rng(seed), []
    for i, length in enumerate(lengths):
        shown = rng.choice(5, length, p=FREQUENCIES)
        choice = CLASSES[shown]
        guesses = length - 200 if guessing is None else guessing
        choice[:guesses] = rng.choice(["A", "B"], guesses)
        # Four errors in a row, so that the criterion cannot be met early by luck.
        last = slice(max(guesses - 4, 0), guesses)
        choice[last] = np.where(CLASSES[shown[last]] == "A", "B", "A")
        rows = pd.DataFrame(STIMULI[shown], columns=["x1", "x2", "x3"])
        people.append(rows.assign(participant=f"p{i}", category=CLASSES[shown], choice=choice))
    return pd.concat(people, ignore_index=True)


def gradient_matrix(sizes, n_values=6, effect=0.3, missing=0.0, seed=0):
    """A participants x values matrix, and its groups."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    means = rng.normal(size=(len(groups), n_values)) + rng.normal(0, 0.8, (len(groups), 1))
    means += np.linspace(1, -1, n_values) + effect * groups[:, None]
    means[rng.random(means.shape) < missing] = np.nan
    return means, groups


def staged_study(rates, n=12, categories=3, blocks=6, seed=0):
    """Eight named items are learnt at each condition's rate, then tested beside four new ones."""
    rng, people, letters = np.random.default_rng(seed), [], np.array(list("ABC"[:categories]))
    x = np.random.default_rng(1).random((12, 2)).round(2)
    category = (x[:, 0] * categories).astype(int)
    for condition, rate in rates.items():
        for i in range(n):
            item = np.r_[np.concatenate([rng.permutation(8) for _ in range(blocks)]), range(12)]
            block = np.r_[np.arange(blocks).repeat(8) + 1, [1] * 12]
            test = np.arange(len(item)) >= 8 * blocks
            known = 1 - np.exp(-rate * rng.lognormal(0, 0.3) * np.where(test, blocks, block - 0.5))
            knows = rng.random(len(item)) < known * np.where(item < 8, 1, 0.5)
            guess = rng.integers(categories, size=len(item))
            columns = {
                "participant": f"{condition}-{i}",
                "condition": condition,
                "phase": np.where(test, "test", "learn"),
                "stage": np.where(test, "transfer", "training"),
                "block": block,
                "item": [f"item{one + 1}" for one in item],
                "x1": x[item, 0],
                "x2": x[item, 1],
                "category": letters[category[item]],
                "choice": letters[np.where(knows, category[item], guess)],
                "confidence": np.where(
                    test, 0.3 + 0.4 * knows + 0.3 * rng.random(len(item)), np.nan
                ),
                "rt_ms": rng.lognormal(7 - 0.4 * knows, 0.3).round(),
            }
            people.append(pd.DataFrame(columns))
    return pd.concat(people, ignore_index=True)
