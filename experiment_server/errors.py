"""Errors whose message is written for the person who caused them."""


class UserError(ValueError):
    """A researcher's input is unusable; the message names the cause and the cure."""


class StorageError(Exception):
    """The database cannot keep what it is given, and nothing was changed."""


class Refusal(Exception):
    """A participant's request breaks the session rules, and nothing was changed."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
