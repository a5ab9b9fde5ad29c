"""Figures as matplotlib `Figure` objects, made without pyplot and its global state."""
