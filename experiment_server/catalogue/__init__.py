"""The studies on offer: their files, and the versions of them that a database holds."""
