"""Making and editing study files, for researchers who have no shell."""

import difflib
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import tomlkit

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.advice import advice
from categorylab.experiment_server.catalogue.copies import editable_copy, require_name
from categorylab.experiment_server.catalogue.files import find_study_file, read_study, study_files
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.changes import Unchanged, require_as_shown
from categorylab.experiment_server.dashboard.monitoring import study_names
from categorylab.experiment_server.dashboard.workspace import changing, inside, write_whole
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.study.folder import StudyFolder

_LINE = re.compile(r" \((?:at )?line (\d+)(?:, column \d+)?\)")


class Remark(NamedTuple):
    line: int | None
    text: str


class Verdict(NamedTuple):
    mistakes: list[Remark]
    notes: list[str]


def create(catalogue: Catalogue, name: str, base: str) -> None:
    require_name(name)
    if name.lower() in map(str.lower, study_names(catalogue)):
        raise Unchanged(f"there is already a study called {name}")
    text = tomlkit.dumps(editable_copy(find_study_file(base, catalogue.folder)))
    file = inside(catalogue, f"{name}.toml")
    with changing(catalogue, name) as connection:
        if file.exists():
            raise Unchanged(f"there is already a study called {name}")
        write_whole(file, text.encode())
        audit.record(connection, name, "study made", f"from {base}")


def text_of(catalogue: Catalogue, name: str) -> str | None:
    """None unless the study has a file of its own."""
    file = inside(catalogue, f"{name}.toml")
    try:
        if file.stat().st_size > limits.STUDY_FILE_BYTES or not file.is_file():
            raise UserError(f"A study is a file of at most {limits.STUDY_FILE_BYTES:,} bytes.")
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"{file.name} cannot be read: {error.strerror}.") from error


def check(catalogue: Catalogue, name: str, text: str) -> Verdict:
    """What `categorylab check` would say if this text were saved."""
    with TemporaryDirectory() as scratch:
        file = Path(scratch, f"{name}.toml")
        file.write_text(text, encoding="utf-8")
        try:
            study = read_study(file, StudyFolder(root := inside(catalogue)))
        except UserError as error:
            said = str(error).replace(f"{root}/", "").split(f"{file}: ")
            return Verdict([_remark(one.strip()) for one in said if one], [])
    return Verdict([], list(advice(study, study_files(catalogue.folder))))


def save(catalogue: Catalogue, name: str, text: str, shown: str | None = None) -> None:
    if len(text.encode()) > limits.STUDY_FILE_BYTES:
        raise Unchanged(f"a study file may hold at most {limits.STUDY_FILE_BYTES:,} bytes")
    with changing(catalogue, name) as connection:
        if (before := text_of(catalogue, name)) is None:
            raise Unchanged("this study has no file of its own")
        if text == before:
            raise Unchanged("the file already says this")
        require_as_shown(shown, before, "the file")
        write_whole(inside(catalogue, f"{name}.toml"), text.encode())
        audit.record(connection, name, "study file edited")


def differences(saved: str, typed: str) -> str:
    lines = difflib.unified_diff(saved.splitlines(), typed.splitlines(), n=1, lineterm="")
    return "\n".join("…" if line.startswith("@@") else line for line in list(lines)[3:])


def _remark(said: str) -> Remark:
    found = _LINE.search(said)
    return Remark(int(found[1]) if found else None, _LINE.sub("", said))
