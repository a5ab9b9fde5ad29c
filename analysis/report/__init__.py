"""Results in words, tables and one page."""
