"""A mistake in a study file: where it is, and how to mend it."""

import difflib
from collections.abc import Collection
from typing import NamedTuple

# Keys and list indices, from the top of the file.
Place = tuple[str | int, ...]


class Mistake(NamedTuple):
    place: Place
    fix: str


def field_name(place: Place) -> str:
    """As in `conditions[2].story`. Lists count from 1."""
    return "".join(f"[{at + 1}]" if isinstance(at, int) else f".{at}" for at in place)[1:]


def likeliest(name: str, known: Collection[str]) -> str | None:
    """What was probably meant."""
    return next(iter(difflib.get_close_matches(name.lower(), known, n=1)), None)


def closest(name: str, known: Collection[str]) -> str:
    if meant := likeliest(name, known):
        return f"did you mean `{meant}`?"
    return f"remove it, or use one of: {_listed(known)}" if known else "remove it"


def unknown(what: str, name: str, known: Collection[str]) -> str:
    """A like name may not be the one that was meant, so all are listed."""
    others = f" Choose from: {_listed(known)}" if likeliest(name, known) else ""
    return f"there is no {what} `{name}`; {closest(name, known)}{others}"


def _listed(known: Collection[str]) -> str:
    names = list(dict.fromkeys(known))
    return ", ".join(names[:30]) + ", …" * (len(names) > 30)
