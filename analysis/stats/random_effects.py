"""Which model is the most common, when people may each follow another."""

import numpy as np
import pandas as pd

COLUMNS = ["frequency", "exceedance", "protected_exceedance"]
MOST_ROUNDS = 5000
LEVELS = (np.arange(4000) + 0.5) / 4000


def random_effects(log_evidence: pd.DataFrame) -> pd.DataFrame:
    """A row for each model, from a table of people by models.

    The variational posterior of Stephan et al. (2009), from a uniform prior on the frequencies,
    and the protection of Rigoux et al. (2014) against all models being equally common.
    """
    from scipy.special import digamma, entr, gammainc, gammaincinv, gammaln

    evidence = log_evidence.to_numpy(float)
    evidence = evidence - evidence.max(axis=1, keepdims=True)
    likelihood, k = np.exp(evidence), evidence.shape[1]
    alpha = np.ones(k)
    for _ in range(MOST_ROUNDS):
        shares = likelihood * np.exp(digamma(alpha))
        shares /= shares.sum(axis=1, keepdims=True)
        before, alpha = alpha, 1 + shares.sum(axis=0)
        if np.abs(alpha - before).max() < 1e-8:
            break
    # Dirichlet frequencies are independent gamma variables, divided by their sum.
    below = gammainc(alpha[:, None, None], gammaincinv(alpha[:, None], LEVELS))
    below[range(k), range(k)] = 1
    exceedance = below.prod(axis=0).mean(axis=1)
    exceedance /= exceedance.sum()
    unequal = (shares * evidence + entr(shares)).sum()
    unequal += gammaln(alpha).sum() - gammaln(alpha.sum()) + gammaln(k)
    equal = np.log(likelihood.mean(axis=1)).sum()
    risk = np.exp(equal - np.logaddexp(equal, unequal))
    found = alpha / alpha.sum(), exceedance, exceedance * (1 - risk) + risk / k
    return pd.DataFrame(np.transpose(found), log_evidence.columns, COLUMNS)
