"""Contrasts, Bayes factors and model comparison."""
