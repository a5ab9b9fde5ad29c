"""From what a study file says to a study, or to every mistake in it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import filterfalse, islice
from typing import Any

from pydantic import ValidationError

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.sound_part import Finding, SoundPart
from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.images import Image, read_image
from categorylab.experiment_server.study.mistakes import Mistake, Place, closest
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.study.texts import (
    BEFORE_ASSIGNMENT,
    COMMON_TEXTS,
    default_texts,
    placeholders,
    unfilled,
)
from categorylab.experiment_server.tasks.base import Task

MOST_MISTAKES = 40
_WORDS = {
    "missing": "this is required; add it",
    "string_pattern_mismatch": "this has a character or a form that is not allowed here",
    "too_short": "give at least {min_length}",
    "too_long": "there are {actual_length}; the limit is {max_length}",
    "string_too_short": "this is empty; write something",
}
_TYPES = {
    "string_type": 'text in "quotes"',
    "dict_type": "a table",
    "model_type": "a table",
    "list_type": "a list in [brackets]",
}


def task_texts(task: type[Task]) -> dict[str, str]:
    """Every text that a study of this task has, at its default."""
    return default_texts(COMMON_TEXTS) | default_texts(task.folder / "texts.toml")


def validated(
    written: dict[str, Any], task: type[Task], folder: StudyFolder
) -> Study | list[Mistake]:
    """The study, or else each mistake that does not follow from another."""
    written.pop("images", None)  # an export's record of them
    mistakes = list(task.study_type.complete(written, folder))
    if isinstance(own_texts := written.get("text", {}), dict):
        mistakes += _text_mistakes(own_texts, task)
    part = SoundPart(written)
    while isinstance(study := _study(part, task), list):
        mistakes += _elsewhere(mistakes, part.told(filterfalse(part.explains, study)))
        if len(mistakes) > MOST_MISTAKES or not part.leave_out(one.place for one in study):
            return mistakes

    found: list[Finding] = []
    by_path: dict[str, tuple[str, Image]] = {}
    for index, condition in enumerate(study.conditions):
        own = study.under(condition)
        between = part.find(own.mistakes(condition), index)
        found += (one for one in between if not part.explains(one, study.may_follow))
        is_whole = not part.explains(Finding(("text", ""), "", index), study.may_follow)
        known = task.placeholders_in(own) if is_whole else task.placeholder_names
        found += part.find(_passage_mistakes(own, index, task, known), index)
        # Looking for a file of a like name is slow, and past a few the cause is the same.
        found += part.find(islice(_read_images(own, folder, by_path), 10), index)
    mistakes += _elsewhere(mistakes, part.told(found))
    return mistakes or study.with_images(by_path)


def _study(part: SoundPart, task: type[Task]) -> Study | list[Finding]:
    """Or else the settings that are wrong in themselves, also as each condition changes them."""
    tables, found = part.tables, list[Finding]()
    if isinstance(own_texts := tables.get("text", {}), dict):
        tables = tables | {"text": task_texts(task) | own_texts}
    try:
        study = task.study_type.model_validate(tables)
    except ValidationError as error:
        return list(part.find(_field_mistakes(error, task)))
    for index, condition in enumerate(study.conditions):
        try:
            study.under(condition)
        except ValidationError as error:
            found += part.find(_field_mistakes(error, task), index)
    return found or study


def _elsewhere(known: list[Mistake], more: Iterable[Mistake]) -> list[Mistake]:
    """Those that do not lie in a setting which has a mistake already."""
    places = {place for place, _ in known}
    return [m for m in more if not any(m.place[: n + 1] in places for n in range(len(m.place)))]


def _text_mistakes(texts: Mapping[str, Any], task: type[Task]) -> Iterator[Mistake]:
    defaults = task_texts(task)
    for key, text in texts.items():
        fix = None
        if key not in defaults:
            fix = f"unknown key; {closest(key, defaults)}"
        elif isinstance(text, str) and not text.strip():
            fix = "this is empty; write something, or remove the key for its default"
        elif isinstance(text, str):
            shared = task.placeholder_names if key not in default_texts(COMMON_TEXTS) else ()
            fix = unfilled(text, {*shared, *placeholders(defaults[key])})
        if fix:
            yield Mistake(("text", key), fix)


def _passage_mistakes(
    study: Study, index: int, task: type[Task], known: Collection[str]
) -> Iterator[Mistake]:
    """In what the participants of one condition read."""
    own_texts, defaults = study.conditions[index].text, task_texts(task)
    mistakes, more = list(_text_mistakes(own_texts, task)), []
    for key in sorted(own_texts.keys() & BEFORE_ASSIGNMENT):
        early = "this is shown before anyone has a condition; set it under [text]"
        mistakes.append(Mistake(("text", key), early))
    for place, text in study.passages().items():
        default = defaults.get(str(place[1]), text) if place[0] == "text" else ""
        is_own = text != default and (place[0] != "conditions" or place[1] == index)
        if is_own and (fix := unfilled(text, {*known, *placeholders(default)})):
            more.append(Mistake(place, fix))
    yield from mistakes + _elsewhere(mistakes, more)


def _read_images(
    study: Study, folder: StudyFolder, by_path: dict[str, tuple[str, Image]]
) -> Iterator[Mistake]:
    size = sum(len(image.content) for _, image in by_path.values())
    for place, path in study.pictures():
        try:
            if path not in by_path:
                by_path[path] = read_image(folder, path)
                size += len(by_path[path][1].content)
        except ValueError as error:
            yield Mistake(place, str(error))
        if size > limits.STUDY_IMAGES_BYTES:
            most = limits.STUDY_IMAGES_BYTES // 2**20
            yield Mistake(("design",), f"the images pass the limit of {most} MB; save them smaller")
            return


def _field_mistakes(error: ValidationError, task: type[Task]) -> Iterator[Mistake]:
    for mistake in error.errors():
        kind, context = mistake["type"], mistake.get("ctx", {})
        place = tuple(at for at in mistake["loc"] if at != "[key]")
        if kind == "extra_forbidden":
            fix = f"unknown key; {closest(str(place[-1]), _keys_at(task, place[:-1]))}"
        elif kind == "value_error":
            fix = str(context["error"])
        elif kind in _WORDS:
            fix = _WORDS[kind].format(**context)
        else:
            should = re.sub("^(Input|String) should", "should", mistake["msg"])
            should = f"should be {_TYPES[kind]}" if kind in _TYPES else should
            fix = f"{should}, not {mistake['input']!r:.60}"
        yield from (Mistake(place, line) for line in fix.splitlines())


@cache
def _schema(task: type[Task]) -> dict[str, Any]:
    return task.study_type.model_json_schema()


def _keys_at(task: type[Task], place: Place) -> list[str]:
    table = schema = _schema(task)
    for at in place:
        if isinstance(at, int):
            table = table.get("items", {})
        else:
            table = table.get("properties", {}).get(at) or table.get("additionalProperties", {})
        table = table.get("anyOf", [table])[0]
        table = schema["$defs"].get(table.get("$ref", "").rpartition("/")[2], table)
    return [key for key in table.get("properties", ()) if key != "images"]
