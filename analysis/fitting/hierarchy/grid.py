"""For few parameters: everyone's likelihood on one grid, over which z is summed out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from categorylab.analysis.fitting.hierarchy.chains import CHAINS, Chains, Groups, flat
from categorylab.analysis.fitting.hierarchy.diagnostics import would_shift
from categorylab.analysis.fitting.hierarchy.importance import evenly
from categorylab.analysis.fitting.hierarchy.likelihood import Likelihood
from categorylab.analysis.parallel import Tally

NODES = {1: 96, 2: 40, 3: 22}  # along each axis, by the number of axes
ZOOMS = 2
# On every other node, errors are at least four times as large. There an estimate may move by this
# many posterior standard deviations, and so by about 3% of its interval's width on the whole grid.
MOST_SHIFT = 0.5
MOST_IN_A_CELL = 0.7  # of one person's posterior, along one axis
CHECKED_DRAWS = 400


@dataclass(frozen=True)
class Grid:
    nodes: list[np.ndarray]
    likelihood: np.ndarray  # (people, nodes of each axis…), as a share of each person's best

    @classmethod
    def of(cls, likelihood: Likelihood, nodes: list[np.ndarray]) -> "Grid":
        mesh = np.stack(np.meshgrid(*nodes, indexing="ij"), axis=-1)
        logs = np.ascontiguousarray(likelihood(mesh.reshape(-1, 1, len(nodes))).T)
        logs -= logs.max(axis=1, keepdims=True)
        np.exp(np.maximum(logs, -300, out=logs), out=logs)
        return cls(nodes, logs.reshape(-1, *mesh.shape[:-1]))

    def halved(self) -> "Grid":
        every_other = (slice(None), *[slice(None, None, 2)] * len(self.nodes))
        return Grid([nodes[::2] for nodes in self.nodes], self.likelihood[every_other])

    @cached_property
    def _borders(self) -> tuple[np.ndarray, np.ndarray]:
        """Between the cells (axes, borders), and the variance of a cell as wide as those there."""
        nodes = np.array(self.nodes)
        return (nodes[:, 1:] + nodes[:, :-1]) / 2, np.diff(nodes) ** 2 / 12

    def masses(self, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """The normal's mass in each cell (…, axes, nodes). The outer cells have no end."""
        from scipy.special import ndtr

        (borders, blur), variance = self._borders, sigma[..., None] ** 2
        # Sheppard's correction, since cells add a variance of their own.
        x = (borders - mu[..., None]) * (np.sqrt(variance + blur) / variance)
        # Each from its own tail, where small masses keep their precision.
        tail, above = np.zeros((2, *x.shape[:-1], x.shape[-1] + 2))
        tail[..., 1:-1], above[..., 1:-1] = np.copysign(ndtr(-np.abs(x)), -x), ~np.signbit(x)
        above[..., -1] = 1
        return np.maximum(np.diff(tail) + np.diff(above), 1e-50)

    def by_condition(self, groups: Groups) -> list[tuple[np.ndarray, np.ndarray]]:
        """Its people and their likelihood, of length 1 along an axis with no bearing on them."""
        split = []
        for who in map(np.flatnonzero, groups.members.T):
            likelihood = self.likelihood[who]
            for axis in range(1, likelihood.ndim):
                if (likelihood == (first := likelihood.take([0], axis))).all():
                    likelihood = first
            split.append((who, likelihood))
        return split

    def terms(self, split: Sequence[tuple], mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """Each person's log marginal likelihood, for people split `by_condition`."""
        masses = self.masses(mu, sigma[:, None])
        found = np.empty((len(mu), sum(len(who) for who, _ in split)))
        for (who, likelihood), own in zip(split, masses.transpose(1, 2, 0, 3), strict=True):
            *others, last = (
                mass if n > 1 else np.ones((len(mu), 1))
                for mass, n in zip(own, likelihood.shape[1:], strict=True)
            )
            summed = last @ likelihood.reshape(-1, last.shape[1]).T
            for mass in reversed(others):
                summed = (summed.reshape(len(mu), -1, mass.shape[1]) @ mass[..., None])[..., 0]
            found[:, who] = summed
        return np.log(found + 1e-300)

    def chains(
        self,
        groups: Groups,
        start: Sequence[np.ndarray],
        chance: np.random.Generator,
        tally: Tally,
    ) -> Chains:
        """From the means and spreads of `start`."""
        terms = partial(self.terms, self.by_condition(groups))
        return Chains(groups, terms, start[0], start[1], chance, tally)

    def people(self, groups: Groups, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """Each person's posterior over the cells, given draws (draws, …) of the groups."""
        split, found = self.by_condition(groups), np.empty_like(self.likelihood)
        weights = np.exp(-self.terms(split, mu, sigma))
        for place, (who, likelihood) in enumerate(split):
            prior = np.ones((len(mu), 1))
            for mass in self.masses(mu[:, place], sigma).swapaxes(0, 1):
                prior = (prior[..., None] * mass[:, None]).reshape(len(mu), -1)
            found[who] = likelihood * (weights[:, who].T @ prior).reshape(-1, *found.shape[1:])
        return found / len(mu)

    def _cells(self, axis: int) -> np.ndarray:
        return np.r_[self.nodes[axis][0], self._borders[0][axis], self.nodes[axis][-1]]

    def draw(self, posterior: np.ndarray, size: int, chance: np.random.Generator) -> np.ndarray:
        """z (size, people, axes), from the posterior of `people`."""
        cell = evenly(posterior, size).T
        places = enumerate(np.unravel_index(cell, posterior.shape[1:]))
        z = [chance.uniform(self._cells(i)[at], self._cells(i)[at + 1]) for i, at in places]
        return np.stack(z, axis=-1)

    def zoomed(self, posterior: np.ndarray, size: int) -> list[np.ndarray]:
        """Nodes over the same range, closest where the people are."""
        found = []
        for axis, along in enumerate(_along_axes(posterior)):
            cells = self._cells(axis)
            share = np.convolve(np.sqrt(along.mean(axis=0) * np.diff(cells)), [1, 6, 1], "same")
            share = np.r_[0, (share + 0.08 * share.mean()).cumsum()]
            found.append(np.interp(np.linspace(0, share[-1], size), share, cells))
        return found

    def too_coarse(self, groups: Groups, mu: np.ndarray, sigma: np.ndarray) -> bool:
        """Whether these draws (draws, …) would be others on a grid half as fine."""
        fine, coarse = (g.terms(g.by_condition(groups), mu, sigma) for g in (self, self.halved()))
        return would_shift(mu, sigma, coarse - fine, MOST_SHIFT)


def blurs_people(posterior: np.ndarray) -> np.ndarray:
    """For each person, whether their posterior is narrower than the grid can show."""
    return (
        np.max([along[:, 1:-1].max(axis=1) for along in _along_axes(posterior)], 0) > MOST_IN_A_CELL
    )


def _along_axes(posterior: np.ndarray) -> list[np.ndarray]:
    axes = set(range(1, posterior.ndim))
    return [posterior.sum(axis=tuple(axes - {axis})) for axis in sorted(axes)]


def some(draws: Sequence[np.ndarray], size: int = CHECKED_DRAWS) -> list[np.ndarray]:
    """About so many of the draws (draws, chains, …), as (draws, …)."""
    return [flat(part[:: max(1, len(part) * part.shape[1] // size)]) for part in draws]


def located(
    likelihood: Likelihood, groups: Groups, start: np.ndarray, chance: np.random.Generator
) -> tuple[Grid, np.ndarray, list[np.ndarray]]:
    """A coarse grid where the people are, their posterior on it, and draws of the groups."""
    axes, size = likelihood.scales.axes, NODES[len(likelihood.scales.axes)] // 2 + 1
    nodes = []
    for axis, middle in zip(axes, np.median(start, axis=0), strict=True):
        low, high = np.arcsinh((np.array([axis.low, axis.high]) - middle) / 2)
        nodes.append(middle + 2 * np.sinh(np.linspace(low, high, size)))
    mu, sigma = scattered(groups, start, chance)
    for _ in range(ZOOMS):
        grid = Grid.of(likelihood, nodes)
        chains = grid.chains(groups, (mu, sigma), chance, likelihood.tally)
        chains.warm_up(30, 30)
        draws = chains.run(30)
        posterior = grid.people(groups, *some(draws))
        nodes, mu, sigma = grid.zoomed(posterior, size), chains.mu, chains.sigma
    return grid, posterior, draws


def scattered(
    groups: Groups, z: np.ndarray, chance: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Means and spreads for the chains to start from, about those of these people."""
    mu = groups.members.T @ z / groups.members.sum(axis=0)[:, None]
    sigma = (z - mu[groups.of]).std(axis=0).clip(0.2, 2)
    return (
        mu + 0.3 * chance.normal(size=(CHAINS, *mu.shape)),
        sigma * np.exp(0.3 * chance.normal(size=(CHAINS, len(sigma)))),
    )
