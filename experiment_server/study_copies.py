"""New study files for a researcher to edit."""

import re
from pathlib import Path

import tomlkit
from tomlkit import TOMLDocument

from experiment_server.errors import UserError
from experiment_server.study import NAME_PATTERN
from experiment_server.study_files import read_study
from experiment_server.tasks import task_type
from experiment_server.texts import COMMON_TEXTS

_ENDINGS = """
# What each recruiter's participants get as they leave: a code, or a whole URL. Left empty, a
# finisher gets a code of their own. [recruiting.sona], [recruiting.connect] and
# [recruiting.plain] take the same four keys.
[recruiting.prolific]
completed = ""
no_consent = ""
screened_out = ""
unsuitable_device = ""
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
    texts["text"].update(own_texts)  # type: ignore[union-attr]
    endings = "" if "prolific" in document.get("recruiting", {}) else _ENDINGS
    return tomlkit.parse(f"{tomlkit.dumps(document).rstrip()}\n{endings}\n{tomlkit.dumps(texts)}")


def write_new(document: TOMLDocument, folder: Path, name: str) -> Path:
    if not re.match(NAME_PATTERN, name):
        raise UserError("Name the study with only letters, digits, - and _; it is part of a URL.")
    file = folder / f"{name}.toml"
    if file.exists():
        raise UserError(f"{file} exists already. Choose another name, or move that file.")
    folder.mkdir(parents=True, exist_ok=True)
    file.write_text(tomlkit.dumps(document), encoding="utf-8")
    return file
