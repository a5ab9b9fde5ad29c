"""A researcher's action applies to exactly what they were shown, or changes nothing and says so.

A page puts the `fingerprint` of what it shows into its form. The action reads the same thing again
within its transaction, and passes both to `require_as_shown`.
"""

import hashlib
import json
from typing import Any

from categorylab.experiment_server.errors import UserError


class Unchanged(UserError):
    def __init__(self, why: str) -> None:
        super().__init__(f"Nothing was changed: {why}.")


def fingerprint(state: Any) -> str:
    return hashlib.sha256(json.dumps(state, default=list).encode()).hexdigest()[:20]


def require_as_shown(shown: str | None, state: Any, what: str) -> None:
    """`shown` is None where a program acts, which has been shown nothing."""
    if shown is not None and shown != fingerprint(state):
        raise Unchanged(f"{what} has changed since it was shown to you. Look at it again")
