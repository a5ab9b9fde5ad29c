"""The hierarchical GCM in NumPyro, for its own environment: `nuts.py TRIALS DRAWS`.

Prints the least effective sample size of the groups' means and spreads.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd

CHAINS = 2
numpyro.set_host_device_count(CHAINS)

trials = pd.read_csv(sys.argv[1]).sort_values("participant", kind="stable")
people = trials.drop_duplicates("participant")
group = pd.factorize(people.get("condition", pd.Series(0, people.index)))[0]
study = trials[trials["phase"] == "study"]
counts = trials.pivot_table("count", ["participant", "x1", "x2"], "choice", "sum", 0)
examples = study[["x1", "x2"]].to_numpy().reshape(len(people), 1, -1, 2)
is_a = (study["category"] == "A").to_numpy(float).reshape(len(people), 1, -1)
probes = counts.reset_index()[["x1", "x2"]].to_numpy().reshape(len(people), -1, 1, 2)
gaps = np.abs(probes - examples)
chose_a, chose_b = (counts[name].to_numpy().reshape(len(people), -1) for name in "AB")


def model() -> None:
    prior = dist.Normal(jnp.array([np.log(20), 0]), jnp.array([3, 1.5]))
    mu = numpyro.sample("mu", prior.expand([group.max() + 1, 2]))
    sigma = numpyro.sample("sigma", dist.HalfNormal(1).expand([2]))
    z = mu[group] + sigma * numpyro.sample("person", dist.Normal().expand([len(people), 2]))
    c, w = jnp.exp(z[:, 0, None, None]), jax.nn.sigmoid(z[:, 1, None, None])
    similarity = jnp.exp(-c * (w * gaps[..., 0] + (1 - w) * gaps[..., 1])) + 1e-30
    a, b = (similarity * is_a).sum(axis=2), (similarity * (1 - is_a)).sum(axis=2)
    choices = dist.Binomial(chose_a + chose_b, logits=jnp.log(a) - jnp.log(b))
    numpyro.sample("choices", choices, obs=chose_a)


sampler = numpyro.infer.MCMC(
    numpyro.infer.NUTS(model),
    num_warmup=500,
    num_samples=int(sys.argv[2]),
    num_chains=CHAINS,
    progress_bar=False,
)
sampler.run(jax.random.PRNGKey(0))
draws = sampler.get_samples(group_by_chain=True)
worth = numpyro.diagnostics.effective_sample_size
print(min(worth(np.asarray(draws[name])).min() for name in ("mu", "sigma")))
