"""A mistake in a study file: where it is, and how to mend it."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

# Keys and list indices, from the top of the file.
Place = tuple[str | int, ...]


class Mistake(NamedTuple):
    place: Place
    fix: str


def field_name(place: Place) -> str:
    """As in `conditions[2].story`. Lists count from 1."""
    return "".join(f"[{at + 1}]" if isinstance(at, int) else f".{at}" for at in place)[1:]


def closest(name: str, known: Iterable[str]) -> str:
    names = list(dict.fromkeys(known))
    if close := difflib.get_close_matches(name.lower(), names, n=1):
        return f"did you mean `{close[0]}`?"
    listed = ", ".join(names[:30]) + ", …" * (len(names) > 30)
    return f"remove it, or use one of: {listed}" if names else "remove it"
