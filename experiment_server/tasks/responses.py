"""Settings that tasks with two response buttons share."""

from typing import Annotated

from pydantic import AfterValidator, Field


def _two_distinct(pair: list[str]) -> list[str]:
    if len({item.strip().casefold() for item in pair} - {""}) != 2 or len(pair) != 2:
        raise ValueError("give exactly two, and different ones")
    return pair


Labels = Annotated[list[str], AfterValidator(_two_distinct)]
Keys = Annotated[list[Annotated[str, Field(pattern=r"^\S$")]], AfterValidator(_two_distinct)]

# Answers name the left or the right button, never its label.
BUTTONS = ("left", "right")
