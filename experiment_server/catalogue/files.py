"""Reading and checking TOML study files."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.line_numbers import line_numbers
from categorylab.experiment_server.catalogue.validation import MOST_MISTAKES, validated
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.mistakes import Mistake, Place, field_name
from categorylab.experiment_server.study.settings import NAME_PATTERN, Study
from categorylab.experiment_server.tasks import task_type

BUILT_IN_FOLDER = Path(__file__).with_name("studies")


def study_files(folder: Path | None) -> dict[str, Path]:
    """Every study on offer, by name. A file in `folder` replaces a built-in one of its name."""
    own = sorted(folder.glob("[!.]*.toml")) if folder else []
    return {file.stem: file for file in [*sorted(BUILT_IN_FOLDER.glob("*.toml")), *own]}


def find_study_file(name: str, folder: Path | None) -> Path:
    for place in filter(None, (folder, BUILT_IN_FOLDER)):
        # Every request to start asks this. Unlike `exists`, a listing tells letter case apart.
        with suppress(OSError):
            if f"{name}.toml" in os.listdir(place) and not name.startswith("."):  # noqa: PTH208
                return place / f"{name}.toml"
    raise UserError(
        f"There is no study `{name}`. Choose from: {', '.join(study_files(folder))}. A study of "
        f"your own goes by its file's name without .toml, and lies in {folder} unless "
        "`studies_folder=` names another folder."
    )


def read_study(file: Path, folder: StudyFolder | None = None) -> Study:
    """The study with all defaults filled in, or an error that lists every mistake found.

    A `folder` that is passed in can tell afterwards whether any of the study's files has changed.
    """
    folder = folder or StudyFolder(file.parent)
    folder.watch(file)
    if not re.match(NAME_PATTERN, file.stem):
        raise UserError(f"{file}: rename the file with only letters, digits, - and _.")
    try:
        if not file.is_file() or file.stat().st_size > limits.STUDY_FILE_BYTES:
            raise UserError(
                f"{file}: a study is a file of at most {limits.STUDY_FILE_BYTES} bytes."
            )
        # An accent saved in another form must not make a new condition or a new design.
        text = unicodedata.normalize("NFC", file.read_text(encoding="utf-8-sig"))
        written = tomllib.loads(text)
    except OSError as error:
        raise UserError(f"{file}: this cannot be read: {error.strerror}.") from error
    except RecursionError as error:
        raise UserError(f"{file}: its lists or tables are nested too deeply.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{file}: this is not UTF-8; save it again with that encoding.") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{file}: this is not valid TOML: {error}. The usual causes are a key or [table] "
            "written twice, curly quotes, a decimal comma and a no-break space from pasting."
        ) from error
    result: Study | list[Mistake]
    if "task" not in written:
        result = [Mistake(("task",), 'this is required; start the file with task = "categories"')]
    else:
        try:
            result = validated(written, task_type(str(written["task"])), folder)
        except UserError as error:
            result = [Mistake(("task",), str(error))]
    if isinstance(result, Study):
        return result
    lines = line_numbers(text)
    said = [f"{file}: {_told(mistake, lines, folder)}" for mistake in result[:MOST_MISTAKES]]
    if more := len(result[MOST_MISTAKES:]):
        said.append(f"{file}: and {more} more.")
    raise UserError("\n".join(said))


def _told(mistake: Mistake, lines: Mapping[Place, int], folder: StudyFolder) -> str:
    """A setting that is missing has the line of the table that should hold it."""
    place, fix = mistake
    where = ""
    for length in range(1, len(place) + 1):
        if row := folder.rows.get(place[:length]):
            where = f" ({row})"
        elif line := lines.get(place[:length]):
            where = f" (line {line})"
    return f"{field_name(place)}: {fix}{where}" if place else fix
