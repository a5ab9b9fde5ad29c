"""How often each model's simulated people are given back to it, by BIC, on the built-in designs."""

from collections.abc import Iterator

import categorylab as cl
from benchmarks.results import Result

PEOPLE = 30
LEARNERS = ["gcm", "prototype", "alcove"]
BOUNDS = ["bound-unidimensional", "bound-linear", "bound-conjunctive"]
MODELS = {
    "five-four": [*LEARNERS, "rational"],
    "six-types": [*LEARNERS, "rational"],
    "gratings": [*LEARNERS, *BOUNDS],
}


def run() -> Iterator[Result]:
    for study, models in MODELS.items():
        found = cl.recover(study, [*models, "guessing"], PEOPLE, include_excluded=True, seed=1)
        for model, rows in found.tables["confusion"].groupby("generated_by", sort=False):
            shares = 100 * rows.set_index("fitted")["best_bic"]
            rival = shares.drop(model).idxmax()
            note = f"n = {rows['n'].iloc[0]}; {rival} {shares[rival]:.0f}%"
            yield Result(f"Recovery of {model} on {study}", shares[model], "%", note=note)
