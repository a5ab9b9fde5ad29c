"""One participant's stimuli, and the order in which a phase shows them."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from statistics import NormalDist
from typing import NamedTuple

from categorylab.experiment_server.tasks.base import Task
from categorylab.experiment_server.tasks.categories.settings import Item, Phase

Chance = Callable[[], float]
_NORMAL = NormalDist()
_MOST_REDRAWS = 100


class Specimen(NamedTuple):
    """A stimulus as one participant meets it."""

    name: str
    x: Sequence[float]
    item: Item
    likeliest: Sequence[str]  # more than one category if they tie; none if it has none


class Turn(NamedTuple):
    """A trial that is to come: what it shows, and the category that it has this time."""

    specimen: Specimen
    category: str | None


def specimens(task: Task, item: Item) -> list[Specimen]:
    """A drawn item's specimens depend on its name alone, so they are the same in every phase."""
    top = max(item.chances.values(), default=0)
    likeliest = [category for category, p in item.chances.items() if p == top]
    if not item.mean:
        return [Specimen(item.name, item.x, item, likeliest)]
    points = _normal(item, task.random(f"item {item.name}").random)
    return [
        Specimen(f"{item.name}-{number}", next(points), item, likeliest)
        for number in range(1, item.n + 1)
    ]


def _normal(item: Item, chance: Chance) -> Iterator[list[float]]:
    """A point outside 0 to 1 is drawn again or, if that keeps failing, moved to the edge."""
    while True:
        for _ in range(_MOST_REDRAWS):
            z = [_NORMAL.inv_cdf(chance() or 0.5) for _ in item.mean]
            if r := item.correlation:
                z[1] = r * z[0] + math.sqrt(1 - r * r) * z[1]
            x = [round(m + sd * v, 4) for m, sd, v in zip(item.mean, item.sd, z, strict=True)]
            if min(x) >= 0 and max(x) <= 1:
                break
        yield [min(max(value, 0), 1) for value in x]


def block(
    task: Task, stage: str, phase: Phase, pool: Sequence[Specimen], number: int
) -> list[Turn]:
    """A block's trials. `pool` holds each of the phase's specimens once."""
    chance = task.random(f"block {stage} {number}").random
    if phase.order == "by-frequency":
        weights = (
            s.item.frequency / s.item.n if s.item.frequency else s.item.repeats for s in pool
        )
        *edges, total = accumulate(weights)
        shown = [pool[bisect(edges, total * chance())] for _ in range(phase.block_trials or 0)]
    else:
        shown = [specimen for specimen in pool for _ in range(specimen.item.repeats)]
        if phase.order != "fixed":
            shown.sort(key=lambda _: chance())
    turns = [Turn(s, _drawn(s.item.p, chance) if s.item.p else s.item.category) for s in shown]
    if phase.order == "by-category":
        # One order for all blocks, so that no category runs on from one into the next.
        order = task.shuffled(sorted({c for s in pool for c in s.item.chances}), f"order {stage}")
        turns.sort(key=lambda turn: order.index(str(turn.category)))
    return turns


def _drawn(p: Mapping[str, float], chance: Chance) -> str:
    *edges, total = accumulate(p.values())
    return list(p)[bisect(edges, total * chance())]
