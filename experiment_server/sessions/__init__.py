"""The rules of taking part, from admission to the verdict. Free of Flask."""
