"""The error that analyses raise for input they cannot use."""


class AnalysisError(ValueError):
    """The data or options are unusable; the message names the cause and the cure."""
