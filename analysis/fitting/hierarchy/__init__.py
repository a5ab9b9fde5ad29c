"""The hierarchical model: z[person] ~ Normal(mu[condition], sigma), for any model's parameters."""
