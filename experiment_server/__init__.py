"""Runs participants through studies and stores what they do."""
