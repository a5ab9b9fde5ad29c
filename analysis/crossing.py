"""Whether conditions cross their factors. `check` asks this too, so it needs no pandas."""

from collections.abc import Mapping, Sequence
from itertools import product

Levels = Sequence[Mapping[str, str]]  # of each condition, by factor
FEWEST_CONDITIONS = 4


def varied(levels: Levels) -> dict[str, list[str]]:
    """The factors that have two levels or more, with those."""
    found: dict[str, dict[str, None]] = {}
    for own in levels:
        for factor, level in own.items():
            found.setdefault(factor, {})[level] = None
    return {factor: list(own) for factor, own in found.items() if len(own) > 1}


def why_not_crossed(levels: Levels) -> str:
    """Empty if they are, or if fewer than two factors vary."""
    if len(factors := varied(levels)) < 2:
        return ""
    if lacking := [factor for factor in factors if not all(factor in own for own in levels)]:
        return f"not every condition has a level of {lacking[0]}"
    cells = [tuple(own[factor] for factor in factors) for own in levels]
    for cell in product(*factors.values()):
        if (n := cells.count(cell)) != 1:
            named = " and ".join(map("{} `{}`".format, factors, cell))
            return f"{n} conditions have {named}" if n else f"no condition has {named}"
    return ""
