"""The paper's two environments, their parameters (Fig. 3) and simple classifiers (Fig. 2)."""

from itertools import product

import numpy as np
import pandas as pd

from categorylab.analysis.papers.jarecki.design import under_independence

FEATURES = ["x1", "x2", "x3"]
_SINGLES = ("001", "010", "100")
# Each stimulus's frequency and P(A).
ENVIRONMENTS: dict[str, dict[str, tuple[float, float]]] = {
    "deterministic": {"111": (0.39, 1), "000": (0.28, 1)} | dict.fromkeys(_SINGLES, (0.11, 0)),
    "probabilistic": {"111": (0.38, 0.95), "000": (0.29, 0.94)}
    | dict.fromkeys(_SINGLES, (0.11, 0.25)),
}


def environment(name: str) -> pd.DataFrame:
    rows = [(one, *map(int, one), p, p_a) for one, (p, p_a) in ENVIRONMENTS[name].items()]
    return pd.DataFrame(rows, columns=["stimulus", *FEATURES, "p", "p_a"])


def classifications() -> pd.DataFrame:
    """What each classifier of §3.2.1 makes of the deterministic environment."""
    table = environment("deterministic")
    x, p, p_a = (table[names].to_numpy(float) for names in (FEATURES, "p", "p_a"))
    a, b = (np.average(x, axis=0, weights=p * share) for share in (p_a, 1 - p_a))
    # How often a feature's 1 is right about A, and its 0 about B.
    exits_at_one = (p * p_a) @ x / (p @ x) > (p * (1 - p_a)) @ (1 - x) / (p @ (1 - x))
    says_a = {
        "True classes": p_a > 0.5,
        "Independence": under_independence(table) > 0.5,
        "Single feature": x[:, 0] == 1,
        "Linear bound": x.sum(axis=1) > 0.5,  # the paper's example, which acts as independence does
        "Prototype": np.abs(x - a).sum(axis=1) < np.abs(x - b).sum(axis=1),
        "Tree, max": _frugal_tree(x, exits_at_one),
        "Tree, zigzag": _frugal_tree(x, exits_at_one[0] ^ (np.arange(3) % 2 == 1)),
    }
    parts = []
    for classifier, is_a in says_a.items():
        right = is_a == (p_a > 0.5)
        own = {"choice": np.where(is_a, "A", "B"), "correct": right, "accuracy": p @ right}
        parts.append(table.drop(columns="p_a").assign(classifier=classifier, **own))
    found = pd.concat(parts, ignore_index=True)
    return found[["classifier", *found.columns.drop("classifier")]]


def _frugal_tree(x: np.ndarray, exits_at_one: np.ndarray) -> np.ndarray:
    """The first feature that has its exit's value decides, and otherwise the last. A 1 says A."""
    exits = x == exits_at_one
    exits[:, -1] = True
    return x[np.arange(len(x)), exits.argmax(axis=1)] == 1


def parameters() -> pd.DataFrame:
    """Each class's base rate, its eight configural likelihoods and its three marginal ones."""
    stimuli = ["".join(bits) for bits in product("01", repeat=3)]
    rows = []
    for name, (category, sign) in product(ENVIRONMENTS, (("A", 1), ("B", -1))):
        table = environment(name).set_index("stimulus")
        joint = table["p"] * (0.5 + sign * (table["p_a"] - 0.5))
        given = joint / joint.sum()
        values = {
            "base rate": {"": joint.sum()},
            "configural": given.reindex(stimuli, fill_value=0),
            "marginal": dict(zip(("1__", "_1_", "__1"), given @ table[FEATURES], strict=True)),
        }
        rows += [
            (name, category, kind, *one) for kind, own in values.items() for one in own.items()
        ]
    return pd.DataFrame(rows, columns=["environment", "category", "kind", "stimulus", "value"])
