"""The trial table, and reading files into it."""
