"""Simulated participants. This package joins the session rules to the models."""
