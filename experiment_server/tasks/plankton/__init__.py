"""The plankton task of Jarecki, Meder and Nelson (2018)."""
