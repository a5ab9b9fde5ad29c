"""The analyses of Jarecki, Meder and Nelson (2018)."""
