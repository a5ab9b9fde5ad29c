"""A posterior as tables: of the groups, of its draws, and of each person."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.data.factors import Difference, Factors, differences
from categorylab.analysis.fitting.hierarchy.chains import FEWEST_DRAWS
from categorylab.analysis.fitting.hierarchy.diagnostics import (
    effective_size,
    log10_bayes_factor,
    r_hat,
)
from categorylab.analysis.fitting.hierarchy.likelihood import Likelihood
from categorylab.analysis.fitting.hierarchy.posterior import Posterior
from categorylab.analysis.fitting.hierarchy.scales import Scales
from categorylab.analysis.holm import holm

MOST_R_HAT = 1.05
QUANTILES = {"estimate": 0.5, "low": 0.025, "high": 0.975}
LABELS = ["parameter", "quantity", "condition"]


def group_tables(
    found: Posterior,
    scales: Scales,
    bearing: dict[str, set[str]],
    cell: int,
    factors: Factors,
    own: pd.DataFrame,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summary and the draws.

    `bearing` has each condition's parameters, in their order, and `own` people's own best fits.
    """
    quantities = _quantities(found, scales, bearing, cell, factors)
    labels, columns, contrasts = zip(*quantities, strict=True)
    draws, table = np.stack(columns, axis=-1), pd.DataFrame(labels, columns=LABELS)
    table[list(QUANTILES)] = np.quantile(draws, list(QUANTILES.values()), axis=(0, 1)).T
    table["ess"], table["r_hat"] = effective_size(draws).round().astype(int), r_hat(draws)
    logs, p = np.full((2, len(table)), np.nan)
    for row in table[table["quantity"] == "difference"].itertuples():
        axis, weights = scales.names.index(row.parameter), contrasts[row.Index].weights
        prior_sd = scales.difference_sd[axis] * math.hypot(*weights.values()) / 2**0.5
        spread = found.sigma[..., axis]
        logs[row.Index] = log10_bayes_factor(columns[row.Index], spread, prior_sd, row.ess)
        p[row.Index] = _rank_test(own, row.parameter, pd.Series(weights))
    table["bayes_factor"], table["p_holm"] = 10 ** logs.clip(max=300), holm(pd.Series(p))
    table["factor"] = [one.factor if one else "" for one in contrasts]
    kinds = {axis.name: axis.kind for axis in scales.axes}
    table["scale"] = table["parameter"].map(kinds).where(table["quantity"] != "location", "")
    doubts = [*found.doubts, *_doubts(table)]
    table = table.assign(method=found.method, converged=not doubts, doubts="; ".join(doubts))
    index = pd.MultiIndex.from_product(map(range, draws.shape[1::-1]), names=["chain", "draw"])
    names = [" ".join(filter(None, label)) for label in labels]
    return table, pd.DataFrame(draws.swapaxes(0, 1).reshape(len(index), -1), index, names)


def _quantities(
    found: Posterior, scales: Scales, bearing: dict[str, set[str]], cell: int, factors: Factors
) -> Iterator[tuple[tuple[str, str, str], np.ndarray, Difference | None]]:
    locations = scales.values(found.mu, cell)
    last_of_many = [names[-1] for names in scales.sets if len(names) > 2]
    for name in scales.space.used:
        where = [(place, c) for place, c in enumerate(bearing) if name in bearing[c]]
        if name in (*scales.names, *last_of_many):
            yield from (((name, "location", c), locations[name][..., i], None) for i, c in where)
        if name in scales.names:
            axis = scales.names.index(name)
            mu, sigma = (v[..., axis] * scales.axes[axis].unit for v in (found.mu, found.sigma))
            yield (name, "spread", ""), sigma, None
            for one in differences([c for _, c in where], factors):
                weights = [one.weights.get(condition, 0) for condition in bearing]
                yield (name, "difference", one.name), mu @ weights, one


def _rank_test(own: pd.DataFrame, parameter: str, weights: pd.Series) -> float:
    """The p of a contrast of mean ranks, which for two conditions is the rank-sum test's.

    A Bayes factor is only as good as the model. This holds its error rate under a wrong one too.
    """
    own = own[own["condition"].isin(weights.index)]
    ranks = own[parameter].rank()
    each = ranks.groupby(own["condition"])
    error = np.sqrt(ranks.var() * (weights**2 / each.count()).sum())
    return math.erfc(abs((weights * each.mean()).sum()) / (error + 1e-12) / 2**0.5)


def _doubts(table: pd.DataFrame) -> Iterator[str]:
    def worst(row: pd.Series) -> str:
        return f"the {row['quantity']} of {row['parameter']}"

    if (row := table.loc[table["r_hat"].idxmax()])["r_hat"] > MOST_R_HAT:
        yield f"the chains disagree on {worst(row)} (R-hat {row['r_hat']:.2f})"
    if (row := table.loc[table["ess"].idxmin()])["ess"] < FEWEST_DRAWS:
        yield f"{worst(row)} rests on {row['ess']} effective draws, fewer than {FEWEST_DRAWS}"


def person_table(
    found: Posterior, likelihood: Likelihood, names: Sequence[str]
) -> tuple[pd.DataFrame, int]:
    """Posterior medians and 95% intervals, and the commonest cell of the grid."""
    scales, middle = likelihood.scales, np.median(found.z, axis=0)
    cell = np.zeros(len(middle), int)
    if scales.cells > 1:
        cell = likelihood.by_cell(middle[None])[:, 0].argmax(axis=0)
    estimates, draws = scales.values(middle, cell), scales.values(found.z, cell)
    columns = {name: np.broadcast_to(estimates[name], len(middle)) for name in names}
    for name in (name for name in names if draws[name].ndim == 2):
        for end in ("low", "high"):
            columns[f"{name}_{end}"] = np.quantile(draws[name], QUANTILES[end], axis=0)
    return pd.DataFrame(columns), int(np.bincount(cell).argmax())
