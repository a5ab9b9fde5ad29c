"""From what a study file says to a study, or to every mistake in it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from pydantic import ValidationError

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.images import read_image
from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.mistakes import Mistake, Place, closest
from categorylab.experiment_server.study.settings import Condition, Image, Study
from categorylab.experiment_server.study.texts import (
    BEFORE_ASSIGNMENT,
    COMMON_TEXTS,
    check_placeholders,
    default_texts,
    placeholders,
)
from categorylab.experiment_server.tasks.base import Task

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
    """In stages, since each relies on what the one before it has checked."""
    written.pop("images", None)  # an export's record of them
    if mistakes := list(task.study_type.complete(written, folder)):
        return mistakes
    if isinstance(own_texts := written.get("text", {}), dict):
        mistakes += _text_mistakes(own_texts, task, ("text",))
        written["text"] = task_texts(task) | own_texts
    try:
        study = task.study_type.model_validate(written)
    except ValidationError as error:
        mistakes += _field_mistakes(error, task)
    if mistakes:
        return mistakes

    found = {one.name: list(_condition_mistakes(study, one, task)) for one in study.conditions}
    if any(found.values()):
        return list(_placed(study, written, found))
    by_path: dict[str, tuple[str, Image]] = {}
    for one in study.conditions:
        # Looking for a file of a like name is slow, and past a few the cause is the same.
        found[one.name] = list(islice(_read_images(study.under(one), folder, by_path), 10))
    if any(found.values()):
        return list(_placed(study, written, found))
    return study.with_images(by_path)


def _text_mistakes(texts: Mapping[str, Any], task: type[Task], place: Place) -> Iterator[Mistake]:
    defaults = task_texts(task)
    for key, text in texts.items():
        if key not in defaults:
            yield Mistake((*place, key), f"unknown key; {closest(key, defaults)}")
        elif isinstance(text, str) and not text.strip():
            fix = "this is empty; write something, or remove the key for its default"
            yield Mistake((*place, key), fix)
        elif isinstance(text, str):
            shared = task.placeholder_names if key not in default_texts(COMMON_TEXTS) else ()
            yield from _unfilled((*place, key), text, {*shared, *placeholders(defaults[key])})


def _unfilled(place: Place, text: str, known: Collection[str]) -> Iterator[Mistake]:
    try:
        check_placeholders(text, known)
    except ValueError as error:
        yield Mistake(place, str(error))


def _condition_mistakes(study: Study, condition: Condition, task: type[Task]) -> Iterator[Mistake]:
    """Each is placed as if the condition's changes were written at the top of the file."""
    mistakes = list(_text_mistakes(condition.text, task, ("text",)))
    for key in condition.text.keys() & BEFORE_ASSIGNMENT:
        fix = "this is shown before anyone has a condition; set it under [text]"
        mistakes.append(Mistake(("text", key), fix))
    try:
        own = study.under(condition)
        mistakes += own.mistakes(condition)
    except ValidationError as error:
        mistakes += _field_mistakes(error, task)
    yield from mistakes
    if mistakes:
        return
    # Only now can the task say which of its placeholders have a value.
    filled, defaults = set(task(study, condition, 0).placeholders()), task_texts(task)
    index = study.conditions.index(condition)
    for place, text in own.passages().items():
        if place[0] == "text":
            default = defaults[str(place[1])]
            if text != default:
                yield from _unfilled(place, text, filled | placeholders(default))
        elif place[0] != "conditions" or place[1] == index:
            yield from _unfilled(place, text, filled)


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


def _placed(
    study: Study, written: dict[str, Any], found: Mapping[str, list[Mistake]]
) -> Iterator[Mistake]:
    """A mistake lies with the condition that wrote the setting, or else at the top."""
    shared: dict[Mistake, list[str]] = {}
    for index, condition in enumerate(study.conditions):
        for place, fix in found[condition.name]:
            if _writes(condition.changes(), written, place):
                yield Mistake(("conditions", index, *place), fix)
            else:
                shared.setdefault(Mistake(place, fix), []).append(f"`{condition.name}`")
    for (place, fix), names in shared.items():
        is_general = len(names) == len(study.conditions) or place[0] == "conditions"
        yield Mistake(place, fix if is_general else f"in {', '.join(names)}: {fix}")


def _writes(changes: Any, top: Any, place: Place) -> bool:
    """Whether `changes` holds the setting, or a table around it that the `top` lacks."""
    for at in place:
        if not (isinstance(changes, dict) and isinstance(top, dict)):
            break
        if at not in changes:
            return False
        changes, top = changes[at], top.get(at)
    return bool(place)


def _field_mistakes(error: ValidationError, task: type[Task]) -> Iterator[Mistake]:
    schema = task.study_type.model_json_schema()
    for mistake in error.errors():
        kind, context = mistake["type"], mistake.get("ctx", {})
        place = tuple(at for at in mistake["loc"] if at != "[key]")
        if kind == "extra_forbidden":
            fix = f"unknown key; {closest(str(place[-1]), _keys_at(schema, place[:-1]))}"
        elif kind == "value_error":
            fix = str(context["error"])
        elif kind in _WORDS:
            fix = _WORDS[kind].format(**context)
        else:
            should = re.sub("^(Input|String) should", "should", mistake["msg"])
            should = f"should be {_TYPES[kind]}" if kind in _TYPES else should
            fix = f"{should}, not {mistake['input']!r:.60}"
        yield from (Mistake(place, line) for line in fix.splitlines())


def _keys_at(schema: dict[str, Any], place: Iterable[int | str]) -> list[str]:
    table = schema
    for at in place:
        if isinstance(at, int):
            table = table.get("items", {})
        else:
            table = table.get("properties", {}).get(at) or table.get("additionalProperties", {})
        table = table.get("anyOf", [table])[0]
        table = schema["$defs"].get(table.get("$ref", "").rpartition("/")[2], table)
    return [key for key in table.get("properties", ()) if key != "images"]
