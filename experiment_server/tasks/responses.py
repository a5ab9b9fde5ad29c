"""The ways of answering that tasks share. Their buttons are in the template `controls.html`."""

from typing import Annotated

from pydantic import AfterValidator

from categorylab.experiment_server.study.settings import spelled


def distinct(names: list[str]) -> list[str]:
    if len({name.strip().casefold() for name in names} - {""}) != len(names):
        raise ValueError("make them all different, and none empty")
    return names


def _two_distinct(pair: list[str]) -> list[str]:
    if len({item.strip().casefold() for item in pair} - {""}) != 2 or len(pair) != 2:
        raise ValueError("give exactly two, and different ones")
    return pair


Key = Annotated[str, spelled(r"^\S$", "give one letter, digit or sign, other than a space")]
Labels = Annotated[list[str], AfterValidator(_two_distinct)]
Keys = Annotated[list[Key], AfterValidator(_two_distinct)]

# Answers name a button, never its label.
BUTTONS = ("left", "right")
RATINGS = {str(percent): percent / 100 for percent in range(0, 101, 5)}
