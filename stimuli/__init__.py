"""Stimulus values to SVG."""
