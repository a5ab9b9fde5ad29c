"""Running a study through Prolific's API. No call is made inside a transaction."""
