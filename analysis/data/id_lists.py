"""Reading a list of participants' recruiter IDs."""

import re
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from categorylab.analysis.data.exports import exported_table
from categorylab.analysis.data.table_files import column_key, read_cells, table_files
from categorylab.analysis.errors import AnalysisError

# By preference and without their spacing: our export, Prolific, CloudResearch, SONA, MTurk.
ID_COLUMNS = ("recruiterid", "prolificpid", "prolificid", "participantid", "surveycode", "workerid")
# As the heading of a plain list only: in an export, `participant` is our own number.
LIST_HEADING = re.compile(r"(participant|subject|prolific|sona|connect|worker|user|p)?(p?id)?s?")
WITHHELD = ("CONSENT_REVOKED", "DATA_EXPIRED")
LARGEST_IN_ZIP = 256 * 1024 * 1024

_NOT_IN_AN_ID = re.compile(r"[\s,;\"`\x00-\x1f\ufffd]")
_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+")
_PROLIFIC_MAIL = re.compile(r"@email\.prolific\.com?$", re.IGNORECASE)


def read_ids(path: str | Path, *, encoding: str = "utf-8", sheet: str | None = None) -> list[str]:
    """The distinct IDs of a list with one a line, of Prolific's export or of ours, in order."""
    path = Path(path)
    if path.suffix.lower() == ".zip":
        return _zipped(path, encoding, sheet)
    if path.is_dir():
        path = exported_table(path, "participants") or _only_table(path)
    # IDs are ASCII, so what other columns hold need not decode.
    found = read_cells(path, _is_heading, encoding, sheet, "participants", any_text=True)
    keys = list(map(_unspaced, found.header))
    named = next((name for name in ID_COLUMNS if name in keys), None)
    if named is None and len(found.columns) > 1:
        raise AnalysisError(
            f"{found.place} has several columns, and none is called `Participant id` or "
            "`recruiter_id`. Rename the one with the recruiter's IDs, or list one ID a line. "
            "Our own export holds them only when it is made with IDs."
        )
    if len(keys) == 1 and keys[0] and found.rows_above:
        raise AnalysisError(
            f"{found.place}, row {found.rows_above + 1}: the heading `{found.header[0]}` is not "
            "on the first row. Remove it, or the rows above it."
        )
    column = found.columns[keys.index(named) if named else 0].to_pylist() if found.columns else []
    for row, cell in zip(found.rows, column, strict=False):
        if cell and _ROUNDED.fullmatch(cell):
            raise AnalysisError(
                f"{found.place}, row {row}: a spreadsheet has rounded an ID to {cell}. Use the "
                "file as it was downloaded, or import its column as text."
            )
        if cell and (not named or "\ufffd" in cell) and _NOT_IN_AN_ID.search(cell):
            raise AnalysisError(
                f"{found.place}, row {row}: {cell[:60]!r} is not an ID. List one ID a line, with "
                "nothing else, and save the file as UTF-8."
            )
    ids = [_PROLIFIC_MAIL.sub("", cell) for cell in column if cell and cell not in WITHHELD]
    if not ids:
        raise AnalysisError(f"{found.place} holds no IDs.")
    return list(dict.fromkeys(ids))


def _unspaced(heading: str) -> str:
    return re.sub(r"[_.:]", "", column_key(heading))


def _is_heading(key: str) -> bool:
    word = _unspaced(key)
    return word in ID_COLUMNS or (len(word) > 1 and LIST_HEADING.fullmatch(word) is not None)


def _only_table(folder: Path) -> Path:
    if len(files := table_files(folder)) != 1:
        raise AnalysisError(f"{folder} has no participants table. Name the file with the IDs.")
    return files[0]


def _zipped(path: Path, encoding: str, sheet: str | None) -> list[str]:
    with TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                tables = [one for one in archive.infolist() if not one.is_dir()]
                tables = [one for one in tables if not Path(one.filename).name.startswith(".")]
                own = [one for one in tables if Path(one.filename).stem == "participants"]
                if sum(one.file_size for one in own or tables) > LARGEST_IN_ZIP:
                    raise AnalysisError(
                        f"{path} unpacks to more than 256 MB. Give the file itself."
                    )
                for one in own or tables:
                    with Path(folder, Path(one.filename).name).open("xb") as file:
                        file.write(archive.read(one))
            return read_ids(folder, encoding=encoding, sheet=sheet)
        except (zipfile.BadZipFile, RuntimeError, FileExistsError):
            raise AnalysisError(f"{path} cannot be unpacked. Give the file with the IDs.") from None
        except AnalysisError as error:
            raise AnalysisError(str(error).replace(folder, str(path))) from None
