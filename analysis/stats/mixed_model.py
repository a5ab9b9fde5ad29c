"""The marginal likelihood of Rouder, Morey, Speckman and Province's (2012) mixed model, given g.

Each term's effects have variance g σ². The grand mean, the effects and σ² integrate out in closed
form, and the data enter only through a few cross-product matrices whose size does not depend on
the number of participants.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from categorylab.analysis.errors import AnalysisError

MAX_VALUES = 101
MAX_CELLS = 400
# Below this share of the total sum of squares, the residual is rounding error.
LEAST_NOISE = 1e-8


@dataclass(frozen=True)
class CrossProducts:
    """Cross-products of the columns [mean, effects..., response], split by participant strata."""

    columns: dict[str, np.ndarray]  # term -> its columns
    within: np.ndarray  # of deviations from each participant's mean
    between: np.ndarray  # of the participants' means, one matrix for each entry of `sizes`
    sizes: np.ndarray  # the different numbers of values that participants answered
    people: np.ndarray  # how many answered that many
    rounding: float  # proportional error that floating point may leave in a likelihood

    @property
    def n_observations(self) -> int:
        return int(self.sizes @ self.people)


@dataclass(frozen=True)
class Conditional:
    """The model at each node of a grid of g, with one axis for participants and one a term."""

    log_likelihood: np.ndarray
    residual: np.ndarray
    # Of the last term's effects along their principal axes: posterior mean, and variance over σ².
    effect: np.ndarray
    effect_variance: np.ndarray


def sum_to_zero_contrasts(levels: int) -> np.ndarray:
    """Orthonormal Helmert contrasts; with two levels, second minus first over √2."""
    contrasts = np.triu(-np.ones((levels, levels - 1)))
    steps = np.arange(1, levels)
    contrasts[steps, steps - 1] = steps
    return contrasts / np.linalg.norm(contrasts, axis=0)


def cross_products(
    means: np.ndarray, groups: np.ndarray, factors: Mapping[str, np.ndarray] | None = None
) -> CrossProducts:
    """Summarise a participants x values matrix, with NaN for missing cells, and its groups.

    `factors` splits the term `condition` into several, each with a row of contrasts for each group.
    """
    means, codes = _checked(means, groups)
    n_values, n_groups = means.shape[1], codes.max() + 1
    seen = ~np.isnan(means)
    response = np.where(seen, (means - np.nanmean(means)) / np.nanstd(means), 0.0)
    answered = seen.sum(axis=1)
    own_mean = response.sum(axis=1) / answered
    deviation = (response - own_mean[:, None]) * seen
    sizes, people = np.unique(answered, return_counts=True)

    factors = factors or {"condition": sum_to_zero_contrasts(n_groups)}
    value, condition = sum_to_zero_contrasts(n_values), np.hstack(list(factors.values()))
    width = n_values * n_groups + 1
    within, between = np.zeros((width, width)), np.zeros((len(sizes), width, width))
    for code, row in enumerate(condition):
        # Work with one indicator a value, then map those onto this group's rows of the design.
        design = np.zeros((n_values + 1, width))
        design[:-1, :-1] = np.hstack(
            [np.ones((n_values, 1)), value, np.tile(row, (n_values, 1)), np.kron(value, row)]
        )
        design[-1, -1] = 1
        member = codes == code
        averages = np.column_stack([seen[member] / answered[member, None], own_mean[member]])
        products = np.empty((n_values + 1, n_values + 1))
        products[:-1, :-1] = np.diag(seen[member].sum(axis=0)) - seen[member].T @ averages[:, :-1]
        products[-1, :-1] = products[:-1, -1] = deviation[member].sum(axis=0)
        products[-1, -1] = np.square(deviation[member]).sum()
        within += design.T @ products @ design
        for stratum, size in enumerate(sizes):
            rows = averages[answered[member] == size]
            between[stratum] += design.T @ (rows.T @ rows) @ design

    widths = [contrasts.shape[1] for contrasts in factors.values()]
    edges = np.cumsum([1, n_values - 1, *widths, (n_values - 1) * (n_groups - 1)])
    terms = ("value", *factors, "interaction")
    columns = {term: np.arange(edges[i], edges[i + 1]) for i, term in enumerate(terms)}
    total = int(answered.sum())
    noise = _share_of_noise(within, total, len(means))
    return CrossProducts(columns, within, between, sizes, people, 1e-15 * total / noise)


def conditional(
    data: CrossProducts, terms: Sequence[str], log_g: Sequence[np.ndarray]
) -> Conditional:
    """Evaluate the model on the product of the axes `log_g`: participants first, then `terms`.

    The terms are eliminated one after another. Diagonalising a term's block once serves all the
    nodes of its axis, so a node of the full grid costs a few scalar operations.
    """
    kept = np.concatenate([[0], *(data.columns[term] for term in terms), [-1]])
    inflation = 1 + np.exp(log_g[0])[:, None] * data.sizes
    matrix = data.within[kept][:, kept] + np.tensordot(
        data.sizes / inflation, data.between[:, kept][:, :, kept], axes=1
    )
    log_determinant = np.log(inflation) @ data.people + np.log(matrix[:, 0, 0])
    matrix = matrix[:, 1:, 1:] - matrix[:, 1:, :1] * matrix[:, :1, 1:] / matrix[:, :1, :1]

    weighted, variance = np.empty((0, 1)), np.empty(0)  # of a model without terms
    for term, axis in zip(terms, log_g[1:], strict=True):
        size = len(data.columns[term])
        eigenvalues, vectors = np.linalg.eigh(matrix[..., :size, :size])
        cross = vectors.mT @ matrix[..., :size, size:]
        g = np.exp(axis)[:, None]
        growth = 1 + g * eigenvalues.clip(min=0)[..., None, :]
        variance = g / growth
        log_determinant = log_determinant[..., None] + np.log(growth).sum(axis=-1)
        weighted = variance[..., None] * cross[..., None, :, :]
        explained = (
            weighted.mT @ cross[..., None, :, :]
            if cross.shape[-1] > 1
            else (variance @ np.square(cross))[..., None]  # the same, without 1 x 1 products
        )
        matrix = matrix[..., None, size:, size:] - explained

    residual = matrix[..., 0, 0]
    log_likelihood = -0.5 * (log_determinant + (data.n_observations - 1) * np.log(residual))
    return Conditional(log_likelihood, residual, weighted[..., -1], variance)


def _checked(means: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns that hold a response, and the groups as 0, 1, ..."""
    means, groups = np.asarray(means, dtype=float), np.asarray(groups)
    if means.ndim != 2 or groups.shape != means.shape[:1] or np.isinf(means).any():
        raise AnalysisError(
            "Bayes factors need a participants x values matrix of finite means (NaN where "
            "missing) and one group for each participant."
        )
    seen = ~np.isnan(means)
    answered = seen.any(axis=1)
    means = means[answered][:, seen.any(axis=0)]
    levels, codes = np.unique(groups[answered], return_inverse=True)
    n_people, n_values = means.shape
    if n_values < 2:
        raise AnalysisError("Bayes factors need responses at two or more stimulus values.")
    if n_people == len(levels):
        raise AnalysisError("Bayes factors need more than one participant in a condition.")
    if n_values > MAX_VALUES or n_values * len(levels) > MAX_CELLS:
        raise AnalysisError(
            f"Bayes factors treat the stimulus value as categorical, with at most {MAX_VALUES} "
            f"values and {MAX_CELLS} value-by-condition cells; these data have {n_values} values "
            f"in {len(levels)} conditions. Bin the values or narrow the range."
        )
    if np.nanmin(means) == np.nanmax(means):
        raise AnalysisError("Every response is the same, so there is nothing to compare.")
    return means, codes


def _share_of_noise(within: np.ndarray, n_observations: int, n_people: int) -> float:
    """What the largest model leaves unexplained. With none, the Bayes factors are not finite."""
    effects, _, rank, _ = np.linalg.lstsq(within[:-1, :-1], within[:-1, -1], rcond=1e-10)
    if n_observations - n_people - rank < 1:
        raise AnalysisError(
            "Too few participants answered at several stimulus values to tell noise from "
            "individual differences, which Bayes factors need."
        )
    share = (within[-1, -1] - within[:-1, -1] @ effects) / n_observations
    if share < LEAST_NOISE:
        raise AnalysisError(
            "Within each condition everyone's responses follow exactly the same curve, so there "
            "is no noise against which Bayes factors could weigh an effect."
        )
    return float(share)
