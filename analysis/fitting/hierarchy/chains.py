"""Markov chains over the group means and spreads, all advanced at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from categorylab.analysis.fitting.hierarchy.diagnostics import effective_size, reported
from categorylab.analysis.parallel import Tally

CHAINS = 8
KEPT = 1000  # draws a chain
ENOUGH, FEWEST_DRAWS = 1200, 400  # effective draws: the aim, and what counts as converged
STEPS = np.array([0, 2.4, 1.2, 0.6, 0.25])  # in standard deviations; 0 stands for the t
TAILS = 5  # degrees of freedom of a proposal

# From means (chains, conditions, axes) and spreads (chains, axes) to log terms (chains, people)
Terms = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Groups:
    """Who is in which condition, and the prior of a condition's mean."""

    of: np.ndarray
    centre: np.ndarray
    prior_sd: np.ndarray

    @property
    def members(self) -> np.ndarray:
        return 1.0 * (self.of[:, None] == np.arange(self.of.max() + 1))

    def log_prior(self, mu: np.ndarray) -> np.ndarray:
        return -0.5 * (((mu - self.centre) / self.prior_sd) ** 2).sum(axis=-1)


class Proposal:
    """For blocks of values (chains, blocks, axes): a draw from a fitted t, or a random step.

    Each block comes to favour the kinds of move that have taken it furthest.
    """

    def __init__(self, mean: np.ndarray, sd: float) -> None:
        self.mean, self.root = mean, np.tile(sd * np.eye(mean.shape[1]), (len(mean), 1, 1))
        self.inverse = np.linalg.inv(self.root)
        self.gone, self.tries = np.zeros((2, len(mean), len(STEPS)))
        self.favour()

    def favour(self) -> None:
        worth = ((self.gone + 0.1) / (self.tries + 1)) ** 2
        shares = 0.85 * worth / worth.sum(axis=1, keepdims=True) + 0.15 / len(STEPS)
        self.thresholds = shares.cumsum(axis=1)[:, :-1]
        self.gone, self.tries = self.gone / 4, self.tries / 4

    def learn(self, seen: np.ndarray) -> None:
        """`seen` is (draws, blocks, axes)."""
        self.mean = seen.mean(axis=0)
        apart = (seen - self.mean).swapaxes(0, 1)
        # A little of the old shape keeps chains that have not moved from freezing.
        old = self.root @ self.root.mT
        self.root = np.linalg.cholesky(apart.mT @ apart / len(seen) + 0.02 * old)
        self.inverse = np.linalg.inv(self.root)
        self.favour()

    def __call__(self, x: np.ndarray, chance: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The proposed values, and the log of the Hastings ratio."""
        k, shape = x.shape[2], (*x.shape[:2], 1)
        self.kind = (chance.random(shape) > self.thresholds).sum(axis=2, keepdims=True)
        old = np.einsum("bij,cbj->cbi", self.inverse, x - self.mean)
        noise = chance.normal(size=x.shape)
        fresh = noise * np.sqrt(TAILS / chance.chisquare(TAILS, shape))
        new = np.where(self.kind == 0, fresh, old + noise * STEPS[self.kind] / k**0.5)
        self.length = ((new - old) ** 2).mean(axis=2).clip(max=2)
        before, after = (np.log(TAILS + (u * u).sum(axis=2)) for u in (old, new))
        ratio = (self.kind[..., 0] == 0) * (TAILS + k) / 2 * (after - before)
        return self.mean + np.einsum("bij,cbj->cbi", self.root, new), ratio

    def note(self, taken: np.ndarray) -> None:
        """Which of the last proposals (chains, blocks) were accepted."""
        used = self.kind == np.arange(len(STEPS))
        self.tries += used.sum(axis=0)
        self.gone += (used * (taken * self.length)[..., None]).sum(axis=0)


class Chains:
    """Metropolis steps on each condition's means, and on the square roots of the spreads."""

    def __init__(
        self,
        groups: Groups,
        terms: Terms,
        mu: np.ndarray,
        sigma: np.ndarray,
        chance: np.random.Generator,
        tally: Tally,
    ) -> None:
        self.tally = tally
        self.groups, self.members, self.terms, self.chance = groups, groups.members, terms, chance
        self.mu, self.sigma, self.now = mu.copy(), sigma.copy(), terms(mu, sigma)
        self.means = Proposal(mu.mean(axis=0), 0.3)
        self.roots = Proposal(np.sqrt(sigma).mean(axis=0)[None], 0.1)
        # How the means move with the roots, which a step of the roots then follows.
        self.slope = np.zeros((sigma.shape[1], mu[0].size))

    def accepts(self, log_ratio: np.ndarray) -> np.ndarray:
        return log_ratio > -self.chance.exponential(size=log_ratio.shape)

    def moved(self, who: np.ndarray, terms: np.ndarray) -> None:
        """These people, in these chains, take the terms that were last worked out."""
        self.now = np.where(who, terms, self.now)

    def _carried(self, root: np.ndarray) -> np.ndarray:
        return (root @ self.slope).reshape(len(root), *self.mu.shape[1:])

    def step(self) -> None:
        prior, root = self.groups.log_prior, np.sqrt(self.sigma)
        mu, ratio = self.means(self.mu - self._carried(root), self.chance)
        mu += self._carried(root)
        terms = self.terms(mu, self.sigma)
        taken = self.accepts((terms - self.now) @ self.members + prior(mu) - prior(self.mu) + ratio)
        self.mu = np.where(taken[..., None], mu, self.mu)
        self.means.note(taken)
        self.moved(taken[:, self.groups.of], terms)

        new, ratio = (each[:, 0] for each in self.roots(root[:, None], self.chance))
        possible, new = (new > 1e-3).all(axis=1), np.where(new > 1e-3, new, root)
        mu, sigma = self.mu + self._carried(new - root), new**2
        terms = self.terms(mu, sigma)
        ratio += (np.log(new / root) - (sigma**2 - self.sigma**2) / 2).sum(axis=1)
        ratio += (terms - self.now).sum(axis=1) + (prior(mu) - prior(self.mu)).sum(axis=1)
        taken = (possible & self.accepts(ratio))[:, None]
        self.mu = np.where(taken[..., None], mu, self.mu)
        self.sigma = np.where(taken, sigma, self.sigma)
        self.roots.note(taken)
        self.moved(taken, terms)

    def state(self) -> tuple[np.ndarray, ...]:
        return self.mu, self.sigma

    def run(self, steps: int, every: int = 1) -> list[np.ndarray]:
        """Each part of the state, as (draws, chains, …)."""
        kept = []
        for number in self.tally.over(range(1, steps + 1), steps):
            self.step()
            if number % every == 0:
                kept.append(self.state())
        return [np.array(part) for part in zip(*kept, strict=True)]

    def learn(self, *seen: np.ndarray) -> None:
        """Fit the proposals to states, each part shaped (draws, …)."""
        mu, root = seen[0], np.sqrt(seen[1])
        apart = root - root.mean(axis=0)
        ridge = np.diag(5 * apart.var(axis=0) + 1e-9)
        self.slope = np.linalg.solve(apart.T @ apart + ridge, apart.T @ mu.reshape(len(mu), -1))
        self.means.learn(mu - self._carried(root))
        self.roots.learn(root[:, None])

    def warm_up(self, *windows: int) -> None:
        for steps in windows:
            self.learn(*(flat(part[steps // 4 :]) for part in self.run(steps)))

    def sample(self, most_steps: int, persist: bool = False) -> list[np.ndarray]:
        """`KEPT` draws a chain. The chains go on until those are worth `ENOUGH`, or time is up.

        Unless they `persist`, they also stop once it is plain that time will not suffice.
        """
        draws, steps, every = self.run(KEPT), KEPT, 1
        kept = draws
        while steps + 2 * every <= most_steps and (worth := least_worth(*kept[:2])) < ENOUGH:
            if not persist and worth * most_steps / steps < FEWEST_DRAWS / 2:
                break
            if len(draws[0]) >= 2 * KEPT:  # to bound the memory
                draws, every = [part[1::2] for part in draws], 2 * every
            more = min(every * KEPT // 2, most_steps - steps)
            draws = list(map(np.concatenate, zip(draws, self.run(more, every), strict=True)))
            places = np.linspace(0, len(draws[0]) - 1, KEPT).round().astype(int)
            kept, steps = [part[places] for part in draws], steps + more
        return kept


def least_worth(mu: np.ndarray, sigma: np.ndarray) -> float:
    return effective_size(reported(mu, sigma)).min()


def flat(draws: np.ndarray) -> np.ndarray:
    """The chains as one."""
    return draws.reshape(-1, *draws.shape[2:])
