"""Before paying anyone: power and recovery by simulation, with no database."""
