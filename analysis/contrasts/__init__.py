"""The statistics of both papers, from a trial table."""
