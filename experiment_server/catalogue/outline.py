"""A study as its author is shown it: each condition's phases, its length and its items."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from categorylab.experiment_server.study.images import Image
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Exhibit, Stage, Task

SECONDS_A_PRESS = 1.5
SECONDS_A_QUESTION = 15
WORDS_A_MINUTE = 200
ASSUMPTIONS = (
    f"Durations assume {SECONDS_A_PRESS} s for each answer or key press. A range runs from meeting "
    "every criterion at once to meeting none."
)
MOST_NAMES = 16


class Outline(NamedTuple):
    condition: Condition
    stages: Sequence[Stage]  # none if a lab's own task does not say
    minutes: tuple[float, float]  # for meeting every criterion at once, and for meeting none

    @property
    def duration(self) -> str:
        least, most = (max(1, round(minutes)) for minutes in self.minutes)
        return (f"about {most}" if least == most else f"{least} to {most}") + " min"


class Shelf(NamedTuple):
    """The items of one set and category, and the conditions that have just these."""

    conditions: Sequence[str]
    group: str
    category: str  # such as "A", "B 20%, C 80%" or "no category"
    exhibits: Sequence[Exhibit]


def outlines(study: Study) -> list[Outline]:
    return [_outline(task_type(study.task)(study, condition, 0)) for condition in study.conditions]


def _outline(task: Task) -> Outline:
    study, stages = task.study, task.stages()
    texts = [study.text[key] for key in ("consent", *task.instructions(), "debrief")]
    words = sum(len(text.split()) for text in (*texts, task.condition.story))
    n_questions = len(study.checks) + len(study.questions) + study.demographics + len(stages)
    around = words / WORDS_A_MINUTE + n_questions * SECONDS_A_QUESTION / 60
    least = sum(_minutes(stage, stage.fewest) for stage in stages)
    most = sum(_minutes(stage, stage.most) for stage in stages)
    return Outline(task.condition, stages, (around + least, around + most))


def _minutes(stage: Stage, n_trials: int) -> float:
    minutes = n_trials * (stage.fixed_ms / 1000 + stage.presses * SECONDS_A_PRESS) / 60
    return min(minutes, stage.minutes or minutes)


def describe(stage: Stage) -> str:
    """As in "learn, 32 to 400 trials in up to 25 blocks, until 32 right in a row"."""
    noun = "example" if stage.kind == "study" else "trial"
    count = f"{stage.fewest} to {stage.most}" if stage.fewest < stage.most else str(stage.most)
    words = f"{stage.kind}, {count} {noun}{'s' * (stage.most > 1)}"
    if stage.blocks > 1:
        words += f" in {'up to ' * bool(stage.stop)}{stage.blocks} blocks"
    words += f", until {stage.stop}" if stage.stop else ""
    return f"{words} ({', '.join(stage.settings)})" if stage.settings else words


def in_words(study: Study) -> Iterator[str]:
    """The outlines and the shelves as lines of text. Conditions that are alike share theirs."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for one in outlines(study):
        lines = (one.duration, *(f"  {stage.name}: {describe(stage)}" for stage in one.stages))
        if one.stages:
            alike.setdefault(lines, []).append(one.condition.name)
    for (duration, *stages), names in alike.items():
        yield f"Phases in {', '.join(names)} ({duration}):"
        yield from stages
    for conditions, own in groupby(shelves(study, {}), lambda shelf: shelf.conditions):
        yield f"Items in {', '.join(conditions)}:"
        for shelf in own:
            names = [exhibit.name for exhibit in shelf.exhibits]
            more = f" and {len(names) - MOST_NAMES} more" * (len(names) > MOST_NAMES)
            yield f"  {shelf.group}, {shelf.category}: {', '.join(names[:MOST_NAMES])}{more}"
    if alike:
        yield ASSUMPTIONS


def shelves(study: Study, images: Mapping[str, Image] | None = None) -> list[Shelf]:
    """Every item by category, without counterbalancing. Each picture is HTML that needs no server.

    `images` are by default those that were read with the study's file; one that is missing
    leaves its item without a picture.
    """
    images = study.image_files if images is None else images
    sheets: list[tuple[list[str], list[Exhibit]]] = []
    for condition in study.conditions:
        exhibits = list(task_type(study.task)(study, condition, 0).exhibits())
        if same := next((names for names, other in sheets if other == exhibits), None):
            same.append(condition.name)
        else:
            sheets.append(([condition.name], exhibits))
    found = []
    for names, exhibits in sheets:
        groups = list(dict.fromkeys(one.group for one in exhibits))
        by_category: dict[tuple[str, str], list[Exhibit]] = {}
        for one in sorted(exhibits, key=lambda e: (groups.index(e.group), _category(e))):
            shown = one._replace(picture=_embedded(one.picture, images))
            by_category.setdefault((one.group, _category(one)), []).append(shown)
        found += [Shelf(names, *key, items) for key, items in by_category.items()]
    return found


def _category(exhibit: Exhibit) -> str:
    if len(exhibit.chances) < 2:
        return next(iter(exhibit.chances), "no category")
    return ", ".join(f"{category} {100 * p:.4g}%" for category, p in exhibit.chances.items())


def _embedded(picture: str, images: Mapping[str, Image]) -> Markup:
    if not (match := re.match(r'<img data-image="(\w+)"', picture)):
        return Markup(picture)
    if (image := images.get(match[1])) is None:
        return Markup()
    content = base64.b64encode(image.content).decode()
    return Markup(f'<img src="data:{image.media_type};base64,{content}" alt="">')
