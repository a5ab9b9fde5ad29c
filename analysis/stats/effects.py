"""Whether a measure differs by condition, by the study's factors, and by block or item."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from categorylab.analysis.crossing import FEWEST_CONDITIONS, why_not_crossed
from categorylab.analysis.data.factors import Factors, crossed, difference_name
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.holm import holm
from categorylab.analysis.stats import classical
from categorylab.analysis.stats.bayes_factors import FIXED_SCALE, RANDOM_SCALE, BayesFactor
from categorylab.analysis.stats.gradients import Gradients
from categorylab.analysis.stats.missing_cells import adjusted_means, is_confounded
from categorylab.analysis.stats.mixed_model import cross_products, sum_to_zero_contrasts
from categorylab.analysis.stats.quadrature import TOLERANCE, Integral, integrate
from categorylab.analysis.stats.result import MOST_CONDITIONS, Findings
from categorylab.analysis.stats.stages import over_people

COLUMNS = ["effect", "n", "df1", "df2", "F", "p", "epsilon", "p_corrected", "partial_eta_squared"]
COLUMNS += ["bf", "log10_bf", "error"]


@dataclass(frozen=True)
class Comparer:
    """Adds the tables TOPIC_means, TOPIC_effects and TOPIC_pairs."""

    findings: Findings
    factors: Factors
    scale: float = FIXED_SCALE

    def compare(self, topic: str, means: pd.Series, within: str = "", **labels: str) -> None:
        """`means` is indexed by condition, participant and, if one is named, `within`."""
        if (means := means.dropna()).empty:
            return
        what = f"{labels['measure']} in {labels['stage']}"
        data = Gradients.of_means(means, within)
        if len(data.conditions) > MOST_CONDITIONS:
            self.findings.notes.append(
                f"No tests of {what}. At most {MOST_CONDITIONS} conditions can be compared."
            )
            return
        within = within if len(data.values) > 1 else ""
        groups = np.array(data.conditions)[data.groups]
        own = pd.Series(adjusted_means(data), pd.Index(groups, name="condition"))
        if topic != "item":
            self.findings.add(f"{topic}_means", over_people(own), **labels)
        if len(own) == 1 or (len(data.conditions) == 1 and not within):
            return
        if is_confounded(data):
            self.findings.notes.append(f"No tests of {what}. The conditions share no {within}.")
            return
        levels = [self.factors.get(name, {}) for name in data.conditions]
        if len(self.factors) >= FEWEST_CONDITIONS and (reason := why_not_crossed(levels)):
            self.findings.notes.append(f"No tests of factors where they do not cross: {reason}.")
        design = crossed(levels)
        effects: dict[str, dict[str, Any]] = {}
        with self.findings.attempt(f"ANOVA of {what}"):
            for row in _anova(data, own, within, design).to_dict("records"):
                effects[row["effect"]] = row
        with self.findings.attempt(f"Bayes factors for {what}"):
            if within:
                found = effect_evidence(data.means, data.groups, within, design, self.scale)
                for name, factor in found.items():
                    effects.setdefault(name, {"effect": name, "n": len(own)}).update(factor.columns)
        table = pd.DataFrame(list(effects.values()), columns=COLUMNS)
        self.findings.add(f"{topic}_effects", table, **labels)
        if topic != "item":
            self.findings.add(f"{topic}_pairs", _pairs(own, data.conditions), **labels)


def effect_evidence(
    means: np.ndarray,
    groups: np.ndarray,
    within: str,
    design: pd.DataFrame,
    scale: float,
    tolerance: float = TOLERANCE,
) -> dict[str, BayesFactor]:
    """Each effect against the model that lacks it, and lacks the effects that contain it."""
    between = _factor_columns(design) if design.shape[1] == 2 else None
    products = cross_products(means, groups)
    by_factor = cross_products(means, groups, between) if between else products

    @cache
    def integral(*terms: str) -> Integral:
        plain = not set(terms) & set(between or ())
        return integrate(products if plain else by_factor, terms, scale, RANDOM_SCALE, tolerance)

    models: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {within: (("value",), ())}
    if groups.any():
        additive = ("value", "condition")
        models["condition"] = additive, ("value",)
        models[f"condition × {within}"] = ("interaction", *additive), additive
    if between:
        first, second = design
        both = ("value", "first", "second")
        models[first] = both, ("value", "second")
        models[second] = both, ("value", "first")
        models[f"{first} × {second}"] = (*both, "both"), both
    return {
        name: BayesFactor.of(integral(*terms), integral(*without))
        for name, (terms, without) in models.items()
    }


def _anova(data: Gradients, own: pd.Series, within: str, design: pd.DataFrame) -> pd.DataFrame:
    if not within:
        table = classical.anova(own.to_numpy(), pd.DataFrame({"condition": data.groups}))
    elif len(data.conditions) == 1:
        table = classical.repeated_anova(data.means).assign(effect=within)
    else:
        table = classical.mixed_anova(data.means, data.groups)
        table["effect"] = ["condition", within, f"condition × {within}"]
    if design.empty:
        return table
    return pd.concat([table, classical.anova(own.to_numpy(), design.iloc[data.groups])])


def _factor_columns(design: pd.DataFrame) -> dict[str, np.ndarray]:
    codes = [pd.factorize(design[name])[0] for name in design]
    first, second = (sum_to_zero_contrasts(level.max() + 1)[level] for level in codes)
    both = np.array([reduce(np.kron, pair) for pair in zip(first, second, strict=True)])
    return {"first": first, "second": second, "both": both}


def _pairs(own: pd.Series, conditions: list[str]) -> pd.DataFrame:
    """A pair that has too few people or no spread is left out; the ANOVA's note says why."""
    tests = []
    for earlier, later in combinations(conditions, 2):
        with suppress(AnalysisError):
            test = classical.welch(own.loc[[later]].to_numpy(), own.loc[[earlier]].to_numpy())
            tests.append({"comparison": difference_name(earlier, later)} | test)
    pairs = pd.DataFrame(tests)
    return pairs.assign(p_holm=holm(pairs["p"])) if tests else pairs
