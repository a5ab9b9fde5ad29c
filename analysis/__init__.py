"""Trial tables in; fits, contrasts and figures out."""
