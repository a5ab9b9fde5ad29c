"""The Flask application: thin routes over the session rules."""
