"""What a researcher sees of a running study, and does to it. Free of Flask."""
