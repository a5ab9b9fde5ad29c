"""New study files for a researcher to edit."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit import TOMLDocument

from categorylab.experiment_server.catalogue.files import BUILT_IN_FOLDER, read_study
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.study.settings import NAME_PATTERN
from categorylab.experiment_server.study.texts import COMMON_TEXTS
from categorylab.experiment_server.tasks import task_type

_ENDINGS = """
# What each recruiter's participants get as they leave: a code, or a whole URL. Left empty, a
# finisher gets a code of their own. [recruiting.sona], [recruiting.connect] and
# [recruiting.plain] take the same keys.
[recruiting.prolific]
completed = ""
no_consent = ""
screened_out = ""
unsuitable_device = ""
failed_checks = ""
withdrew = ""
full = ""
"""


def _parse(file: Path) -> TOMLDocument:
    return tomlkit.parse(file.read_text(encoding="utf-8-sig"))


def editable_copy(source: Path) -> TOMLDocument:
    """A study file with every text written out, comments included, ready to change."""
    study = read_study(source)
    document = _parse(source)
    own_texts = document.pop("text", {})
    texts = tomlkit.parse(
        "[text]\n"
        + (task_type(study.task).folder / "texts.toml").read_text(encoding="utf-8")
        + "\n"
        + COMMON_TEXTS.read_text(encoding="utf-8")
    )
    texts["text"].update(own_texts)
    endings = "" if "prolific" in document.get("recruiting", {}) else _ENDINGS
    # The opening comment describes the original, which the copy will cease to be.
    settings = re.sub(r"\A(#.*\n)+", "", tomlkit.dumps(document)).rstrip()
    return tomlkit.parse(
        f"# Adapted from {source.stem}.\n{settings}\n{endings}\n{tomlkit.dumps(texts)}"
    )


def plankton_study(environment: Iterable[tuple[str, float, float]]) -> TOMLDocument:
    """The plankton task in another environment, given as (stimulus, p, p_a) rows."""
    document = editable_copy(BUILT_IN_FOLDER / "plankton-deterministic.toml")
    specimens = tomlkit.array().multiline(True)
    for stimulus, p, p_a in environment:
        specimens.append(tomlkit.value(f'{{ stimulus = "{stimulus}", p = {p}, p_a = {p_a} }}'))
    tables: Any = document
    tables["design"]["environment"] = specimens
    tables["conditions"][0]["name"] = "designed"
    return document


def require_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise UserError("Name the study with only letters, digits, - and _; it is part of a URL.")


def write_new(document: TOMLDocument, folder: Path, name: str) -> Path:
    require_name(name)
    file, text = folder / f"{name}.toml", tomlkit.dumps(document)
    if file.exists() and file.read_text(encoding="utf-8", errors="replace") != text:
        raise UserError(f"{file} exists already. Choose another name, or move that file.")
    folder.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file
