"""One module a section of the results: `LAYOUTS` for its tables, and `section(result)`."""
