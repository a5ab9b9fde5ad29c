"""The Bayes factors that `contrast` gives for a study's stages, on people from a pool."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from categorylab.analysis.data.factors import crossed
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.effects import effect_evidence
from categorylab.analysis.stats.learning import by_block
from categorylab.analysis.stats.result import MOST_CONDITIONS
from categorylab.analysis.stats.stages import person_means, stages, with_blocks
from categorylab.analysis.stats.transfer import MOST_ITEMS
from categorylab.experiment_server.simulation.pool import Pool
from categorylab.experiment_server.simulation.replication import Evidence, Sample
from categorylab.experiment_server.study.settings import Condition

MODEL = "the effect"
# A difference within this many standard errors in the pool cannot be told from none.
PLAIN = 4
# Counting Bayes factors past a threshold needs them to a few percent, which is many times quicker.
ROUGHLY = 5e-3


@dataclass(frozen=True)
class StageTest:
    response_type: str
    what: str
    within: str  # block or item
    means: np.ndarray  # (people, conditions, blocks or items)
    design: pd.DataFrame  # see `crossed`
    prior_scale: float

    def effects(self) -> dict[str, np.ndarray]:
        """For each effect, what it sets against zero in each person of the pool."""

        def centred(values: np.ndarray, *axes: int) -> np.ndarray:
            for axis in axes:
                values = values - values.mean(axis=axis, keepdims=True)
            return values

        known = self.means[~np.isnan(self.means).all(axis=2).any(axis=1)]
        cells = np.nanmean(known, axis=2)
        effects = {
            "condition": centred(cells, 1),
            f"condition × {self.within}": centred(known, 1, 2),
        }
        if self.design.shape[1] == 2:
            first, second = self.design
            order = self.design.sort_values([first, second]).index
            grid = cells[:, order].reshape(len(cells), *self.design.nunique())
            effects[first] = centred(grid.mean(axis=2), 1)
            effects[second] = centred(grid.mean(axis=1), 1)
            effects[f"{first} × {second}"] = centred(grid, 1, 2)
        return effects

    def truth(self) -> dict[tuple[str, str], bool]:
        found = {}
        for effect, values in self.effects().items():
            table = pd.DataFrame(values.reshape(len(values), math.prod(values.shape[1:])))
            is_real = (table.mean().abs() > PLAIN * table.sem() + 1e-9).any()
            found[self.response_type, f"{effect}: {self.what}"] = bool(is_real)
        return found

    def run(self, sample: Sample) -> Iterator[Evidence]:
        means, groups = self.means[sample.who, sample.condition], sample.condition
        kept = sample.included & ~np.isnan(means).all(axis=1)
        means, groups, n_conditions = means[kept], groups[kept], self.means.shape[1]
        evidence, difference = {}, np.nan
        if len(np.unique(groups)) == n_conditions:
            with suppress(AnalysisError):  # too few people, or no noise: counted as not computed
                evidence = effect_evidence(
                    means, groups, self.within, self.design, self.prior_scale, ROUGHLY
                )
            if n_conditions == 2:
                difference = np.nanmean(means[groups == 1]) - np.nanmean(means[groups == 0])
        factors = list(self.design) if self.design.shape[1] == 2 else []
        for effect in ["condition", f"condition × {self.within}", *factors, " × ".join(factors)]:
            if effect:
                name, size = (
                    f"{effect}: {self.what}",
                    difference if effect == "condition" else np.nan,
                )
                log10_bf = evidence[effect].log_bf / np.log(10) if evidence else np.nan
                yield Evidence(self.response_type, name, MODEL, len(means), size, log10_bf)


def stage_tests(pool: Pool, conditions: Sequence[Condition], scale: float) -> list[StageTest]:
    """Accuracy by block in each stage with feedback, and P(A) by item in each without."""
    if pool.responses.empty or len(conditions) > MOST_CONDITIONS:
        return []
    design = crossed([condition.levels() for condition in conditions])
    tests = []

    def add(stage: pd.DataFrame, what: str, within: str, means: pd.Series) -> None:
        kind = "rating" if stage["rating"].notna().any() else "choice"
        order = [within, "condition", "participant"]
        values = pool.by_person(means.dropna().reorder_levels(order))
        # Every condition must have the stage, and share two blocks or items of it.
        if (~np.isnan(values)).any(axis=0).all(axis=0).sum() > 1:
            tests.append(StageTest(kind, what, within, values, design, scale))

    for name, stage in stages(pool.responses, "learn"):
        if stage["correct"].notna().any():
            stage = with_blocks(stage)
            add(stage, f"accuracy in {name}", "block", by_block(stage, stage["correct"]))
    has_two = set(pool.responses["choice"].dropna().unique()) <= {"A", "B", "not-A"}
    for name, stage in stages(pool.responses, "test"):
        chose_a = (stage["choice"] == "A").astype(float).where(stage["choice"].notna() & has_two)
        p_a = stage["rating"].fillna(chose_a).to_frame("p_a")
        if stage["item"].nunique() <= MOST_ITEMS and p_a["p_a"].notna().any():
            add(stage, f"P(A) in {name}", "item", person_means(stage, p_a, ["item"])["p_a"])
    return tests
