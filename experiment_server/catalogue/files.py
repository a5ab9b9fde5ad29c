"""Reading and checking TOML study files."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.study.settings import NAME_PATTERN, Study
from categorylab.experiment_server.study.texts import (
    COMMON_TEXTS,
    check_placeholders,
    default_texts,
    placeholders,
)
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Task

BUILT_IN_FOLDER = Path(__file__).with_name("studies")


def study_files(folder: Path | None) -> dict[str, Path]:
    """Every study on offer, by name. A file in `folder` replaces a built-in one of its name."""
    own = sorted(folder.glob("[!.]*.toml")) if folder else []
    return {file.stem: file for file in [*sorted(BUILT_IN_FOLDER.glob("*.toml")), *own]}


def find_study_file(name: str, folder: Path | None) -> Path:
    files = study_files(folder)
    if name not in files:
        raise UserError(
            f"There is no study `{name}`. Choose from: {', '.join(files)}. A study of your own "
            f"goes by its file's name without .toml, and lies in {folder} unless --studies names "
            "another folder."
        )
    return files[name]


def task_texts(task: type[Task]) -> dict[str, str]:
    """Every text that a study of this task has, at its default."""
    return default_texts(COMMON_TEXTS) | default_texts(task.folder / "texts.toml")


def read_study(file: Path) -> Study:
    """The study with all defaults filled in, or an error that lists every mistake found."""
    if not re.match(NAME_PATTERN, file.stem):
        raise UserError(f"{file}: rename the file with only letters, digits, - and _.")
    try:
        if not file.is_file() or file.stat().st_size > limits.STUDY_FILE_BYTES:
            raise UserError(
                f"{file}: a study is a file of at most {limits.STUDY_FILE_BYTES} bytes."
            )
        # An accent saved in another form must not make a new condition or a new design.
        written = tomllib.loads(unicodedata.normalize("NFC", file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UserError(f"{file}: this cannot be read: {error.strerror}.") from error
    except RecursionError as error:
        raise UserError(f"{file}: its lists or tables are nested too deeply.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{file}: this is not UTF-8; save it again with that encoding.") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{file}: this is not valid TOML: {error}. The usual causes are a key or [table] "
            "written twice, curly quotes and a decimal comma."
        ) from error
    if "task" not in written:
        raise UserError(f'{file}: task: this is required; start the file with task = "lines", say.')
    try:
        task = task_type(str(written["task"]))
    except UserError as error:
        raise UserError(f"{file}: task: {error}.") from error

    mistakes: list[str] = []
    own_texts = written.get("text", {})
    if isinstance(own_texts, dict):
        mistakes += _text_mistakes(own_texts, task)
        written["text"] = task_texts(task) | own_texts
    try:
        study = task.study_type.model_validate(written)
    except ValidationError as error:
        mistakes += _field_mistakes(error, task)
    if mistakes:
        raise UserError("\n".join(f"{file}: {mistake}" for mistake in mistakes))
    return study


def _text_mistakes(texts: dict[str, Any], task: type[Task]) -> Iterator[str]:
    defaults = task_texts(task)
    for key, text in texts.items():
        if key not in defaults:
            yield f"text.{key}: {_unknown_key(key, defaults)}"
        elif isinstance(text, str) and not text.strip():
            yield f"text.{key}: this is empty; write something, or remove the key for its default"
        elif isinstance(text, str):
            shared = task.placeholder_names if key not in default_texts(COMMON_TEXTS) else ()
            try:
                check_placeholders(text, {*shared, *placeholders(defaults[key])})
            except ValueError as error:
                yield f"text.{key}: {error}"


def _field_mistakes(error: ValidationError, task: type[Task]) -> Iterator[str]:
    schema = task.study_type.model_json_schema()
    for mistake in error.errors():
        location = mistake["loc"]
        field = "".join(f"[{at + 1}]" if isinstance(at, int) else f".{at}" for at in location)[1:]
        if mistake["type"] == "extra_forbidden":
            fix = _unknown_key(str(location[-1]), _keys_at(schema, location[:-1]))
        elif mistake["type"] == "missing":
            fix = "this is required; add it"
        elif mistake["type"] == "value_error":
            fix = str(mistake["ctx"]["error"])
        else:
            fix = (
                f"{mistake['msg'].replace('Input should', 'should')}, not {mistake['input']!r:.60}"
            )
        yield from (f"{field}: {line}" if field else line for line in fix.splitlines())


def _keys_at(schema: dict[str, Any], location: Iterable[int | str]) -> list[str]:
    table = schema
    for at in location:
        table = table.get("items", {}) if isinstance(at, int) else table["properties"][at]
        table = schema["$defs"].get(table.get("$ref", "").rpartition("/")[2], table)
    return list(table.get("properties", ()))


def _unknown_key(key: str, known: Iterable[str]) -> str:
    if close := difflib.get_close_matches(key.lower(), known, n=1):
        return f"unknown key; did you mean `{close[0]}`?"
    return f"unknown key; remove it, or use one of: {', '.join(known)}"
