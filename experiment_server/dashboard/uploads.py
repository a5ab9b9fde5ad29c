"""A study's uploaded images and item lists, in a folder that has the study's name."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.files import read_study, study_files
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.changes import Unchanged, require_as_shown
from categorylab.experiment_server.dashboard.workspace import changing, inside, write_whole
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.images import media_type

_LISTS = (".csv", ".xlsx", ".ods")
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".svg", *_LISTS)
_NAME = re.compile(r"\w[\w .,()+-]{0,79}")


class Upload(NamedTuple):
    name: str
    size: int
    changed_ns: int

    @property
    def is_image(self) -> bool:
        return not self.name.lower().endswith(_LISTS)


def listing(catalogue: Catalogue, study: str) -> list[Upload]:
    files = filter(Path.is_file, sorted(inside(catalogue, study).glob("*")))
    return [_described(file) for file in files if _is_allowed(file.name)]


def path_of(catalogue: Catalogue, study: str, name: str) -> Path:
    if not _is_allowed(name):
        raise UserError(
            f"{name[:100]}: name a file with up to 80 letters, digits, spaces and . , ( ) + - _, "
            f"ending in one of {' '.join(SUFFIXES)}."
        )
    return inside(catalogue, study, name)


def add(
    catalogue: Catalogue, study: str, given: Sequence[tuple[str, bytes]], *, replace: bool
) -> int:
    """Every file is checked before any is written. Returns how many were new or different."""
    files = {}
    for written, content in given:
        name = unicodedata.normalize("NFC", PureWindowsPath(written).name)
        file = path_of(catalogue, study, name)
        files[file] = _checked(name, content)
    if not files:
        raise UserError("Choose the files to add.")
    if len(files) < len(given):
        raise Unchanged("two of these files have the same name")
    with changing(catalogue, study) as connection:
        new = {
            f: content
            for f, content in files.items()
            if not f.exists() or f.read_bytes() != content
        }
        if not new:
            raise Unchanged(f"the study already has {', '.join(file.name for file in files)}")
        if not replace and (taken := [file.name for file in new if file.exists()]):
            raise Unchanged(
                f"the study has another {taken[0]}. Rename yours, or choose to replace it"
            )
        sizes = {one.name: one.size for one in listing(catalogue, study)}
        sizes |= {file.name: len(content) for file, content in new.items()}
        if sum(sizes.values()) > limits.STUDY_IMAGES_BYTES or len(sizes) > limits.ITEMS:
            most = f"{limits.STUDY_IMAGES_BYTES // 2**20} MB in {limits.ITEMS:,} files"
            raise Unchanged(f"a study may have at most {most}")
        for file, content in new.items():
            write_whole(file, content)
        audit.record(connection, study, "files added", ", ".join(file.name for file in new))
    return len(new)


def remove(catalogue: Catalogue, study: str, name: str, shown: str | None = None) -> None:
    """Sessions keep the images of their version, which are in the database."""
    file = path_of(catalogue, study, name)
    for user, study_file in study_files(catalogue.folder).items():
        if file.resolve() in _files_named_in(study_file):
            raise Unchanged(f"the study {user} uses {name}")
    with changing(catalogue, study) as connection:
        if not file.is_file():
            raise Unchanged(f"there is no file {name}")
        require_as_shown(shown, _described(file), name)
        file.unlink()
        audit.record(connection, study, "file removed", name)


def _files_named_in(study_file: Path) -> set[Path]:
    """None if the study is broken, since this file may be why."""
    try:
        read_study(study_file, folder := StudyFolder(study_file.parent))
    except UserError:
        return set()
    return {file.resolve() for file in folder.stamps}


def _is_allowed(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name.lower().endswith(SUFFIXES)


def _described(file: Path) -> Upload:
    status = file.stat()
    return Upload(file.name, status.st_size, status.st_mtime_ns)


def _checked(name: str, content: bytes) -> bytes:
    is_list = name.lower().endswith(_LISTS)
    if len(content) > (most := limits.STUDY_FILE_BYTES if is_list else limits.IMAGE_BYTES):
        raise UserError(f"{name} is over the limit of {most / 2**20:g} MB; save it smaller.")
    if not is_list:
        try:
            media_type(content, name)
        except ValueError as error:
            raise UserError(f"{error}.") from error
    return content
