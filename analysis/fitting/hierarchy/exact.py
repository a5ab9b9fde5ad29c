"""For any number of parameters: chains that hold everyone's z and run the model at each step.

When a mean or a spread moves, each person moves along as they would if their likelihood were
normal. That guess only steers: every move is accepted or refused by the likelihood itself.
"""

import math

import numpy as np

from categorylab.analysis.fitting.hierarchy.chains import Chains, Groups, Proposal
from categorylab.analysis.fitting.hierarchy.grid import scattered
from categorylab.analysis.fitting.hierarchy.likelihood import Likelihood

FITTED, DRAWS_A_TERM = 250, 4  # draws that a quadratic is fitted to
MOST_MISFIT = 0.5  # in log-likelihood


class ExactChains(Chains):
    def __init__(
        self, likelihood: Likelihood, groups: Groups, start: np.ndarray, chance: np.random.Generator
    ) -> None:
        mu, sigma = scattered(groups, start, chance)
        self.likelihood, self.groups, k = likelihood, groups, start.shape[1]
        # The normal guess at each person's likelihood: its precision, and that times its mean.
        self.precision, self.pull = np.tile(4 * np.eye(k), (len(start), 1, 1)), 4 * start
        self.z = start + 0.1 * chance.normal(size=(len(mu), *start.shape))
        self.past = self.z
        self.people = Proposal(np.zeros_like(start), 1)
        self._standardise(mu, sigma)
        super().__init__(groups, self._carrying_people, mu, sigma, chance, likelihood.tally)
        self.z, self.fit = self.tried

    def _guess(self, mu: np.ndarray, sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each person's posterior mean, and the Cholesky factor of its precision."""
        prior = sigma[:, None] ** -2
        root = np.linalg.cholesky(self.precision + prior[..., None] * np.eye(sigma.shape[1]))
        pull = self.pull + prior * mu[:, self.groups.of]
        return _solve_transposed(root, _solve(root, pull)), root

    def _standardise(self, mu: np.ndarray, sigma: np.ndarray) -> None:
        self.mean, self.root = self._guess(mu, sigma)
        self.standard = np.einsum("cpji,cpj->cpi", self.root, self.z - self.mean)

    def _log_prior(self, z: np.ndarray, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        apart = (z - mu[:, self.groups.of]) / sigma[:, None]
        return -0.5 * (apart**2).sum(axis=2) - np.log(sigma).sum(axis=1, keepdims=True)

    def _carrying_people(self, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        mean, root = self._guess(mu, sigma)
        z = mean + _solve_transposed(root, self.standard)
        self.tried = z, self.likelihood(z)
        return self.tried[1] + self._log_prior(z, mu, sigma) - _log_determinant(root)

    def moved(self, who: np.ndarray, terms: np.ndarray) -> None:
        super().moved(who, terms)
        self._take(who, *self.tried)

    def _take(self, who: np.ndarray, z: np.ndarray, fit: np.ndarray) -> None:
        self.z, self.fit = np.where(who[..., None], z, self.z), np.where(who, fit, self.fit)

    def _try(self, z: np.ndarray, ratio: np.ndarray | float) -> np.ndarray:
        fit = self.likelihood(z)
        before, after = (self._log_prior(at, self.mu, self.sigma) for at in (self.z, z))
        taken = self.accepts(fit + after - self.fit - before + ratio)
        self._take(taken, z, fit)
        return taken

    def step(self) -> None:
        chance, (chains, people, _) = self.chance, self.z.shape
        self._standardise(self.mu, self.sigma)
        standard, ratio = self.people(self.standard, chance)
        self.people.note(self._try(self.mean + _solve_transposed(self.root, standard), ratio))
        # The gap between two of a person's past values leads from one of their peaks to another.
        one, other = self.past[
            chance.integers(len(self.past), size=(2, chains, people)), range(people)
        ]
        self._try(
            self.z + (one - other) * (1.5 * 0.1 ** chance.random((chains, people, 1))).clip(max=1),
            0,
        )
        self._given_people()
        self._standardise(self.mu, self.sigma)
        self.now = self.fit + self._log_prior(self.z, self.mu, self.sigma)
        self.now -= _log_determinant(self.root)
        super().step()

    def _given_people(self) -> None:
        """Gibbs steps, which need no run of the model."""
        groups, weight = self.groups, self.sigma[:, None] ** -2
        precision = self.members.sum(axis=0)[:, None] * weight + groups.prior_sd**-2
        pull = self.members.T @ self.z * weight + groups.centre / groups.prior_sd**2
        self.mu = (pull + self.chance.normal(size=pull.shape) * precision**0.5) / precision
        squares = ((self.z - self.mu[:, groups.of]) ** 2).sum(axis=1)
        sigma = np.sqrt(squares / self.chance.chisquare(len(groups.of) - 1, squares.shape))
        self.sigma = np.where(self.accepts((self.sigma**2 - sigma**2) / 2), sigma, self.sigma)

    def state(self) -> tuple[np.ndarray, ...]:
        return self.mu, self.sigma, self.z

    def learn(self, *seen: np.ndarray) -> None:
        super().learn(*seen)
        mu, sigma, self.past = seen
        # Each guess is corrected by how its person's standard values depart from N(0, 1).
        mean, root = self._guess(mu, sigma)
        standard = np.einsum("cpji,cpj->pci", root, self.past - mean)
        offset, identity = standard.mean(axis=1), np.eye(sigma.shape[1])
        apart = standard - offset[:, None]
        covariance = 0.98 * apart.mT @ apart / len(mu) + 0.02 * identity
        mu, sigma = mu.mean(axis=0), np.sqrt((sigma**2).mean(axis=0))
        mean, root = (each[0] for each in self._guess(mu[None], sigma[None]))
        prior = identity / sigma**2
        sizes, directions = np.linalg.eigh(root @ np.linalg.inv(covariance) @ root.mT - prior)
        self.precision = directions * sizes.clip(0)[:, None] @ directions.mT
        mean = mean + _solve_transposed(root, offset)
        self.pull = np.einsum("pij,pj->pi", self.precision + prior, mean)
        self.pull -= mu[self.groups.of] / sigma**2
        self.people.favour()
        # Where a quadratic fits the log-likelihood it is far less noisy, above all at a low sigma.
        z = self.past[:: max(1, len(self.past) // FITTED)]
        rough = self.likelihood.objectives[0].model.smooth is False
        if not rough and len(z) > DRAWS_A_TERM * math.comb(z.shape[2] + 2, 2):
            precision, pull, misfit = _quadratic(z, self.likelihood(z))
            close = misfit < MOST_MISFIT
            self.precision[close], self.pull[close] = precision[close], pull[close]


def _quadratic(z: np.ndarray, fit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each person's least-squares normal, as precision and pull, and the SD of what it leaves."""
    middle, sd = z.mean(axis=0), z.std(axis=0) + 1e-9
    u, k = ((z - middle) / sd).swapaxes(0, 1), z.shape[2]
    i, j = np.triu_indices(k)
    terms = np.concatenate([u, u[..., i] * u[..., j], np.ones_like(u[..., :1])], axis=2)
    y = (fit - fit.mean(axis=0)).T[..., None]
    slopes = np.linalg.solve(terms.mT @ terms + 1e-6 * np.eye(terms.shape[2]), terms.mT @ y)
    upper = np.zeros((len(u), k, k))
    upper[:, i, j] = slopes[:, k:-1, 0] / (sd[:, i] * sd[:, j])
    sizes, directions = np.linalg.eigh(-upper - upper.mT)
    precision = directions * sizes.clip(0)[:, None] @ directions.mT
    pull = slopes[:, :k, 0] / sd + np.einsum("pij,pj->pi", precision, middle)
    return precision, pull, (y - terms @ slopes).std(axis=(1, 2))


def _solve(lower: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For many small triangles, where this is far quicker than LAPACK."""
    x = np.empty_like(b)
    for i in range(b.shape[-1]):
        known = sum(lower[..., i, j] * x[..., j] for j in range(i))
        x[..., i] = (b[..., i] - known) / lower[..., i, i]
    return x


def _solve_transposed(lower: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _solve(lower.mT[..., ::-1, ::-1], b[..., ::-1])[..., ::-1]


def _log_determinant(root: np.ndarray) -> np.ndarray:
    return np.log(root.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)
