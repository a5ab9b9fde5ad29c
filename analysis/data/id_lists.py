"""Reading a list of participants' recruiter IDs."""

import re
from pathlib import Path

from categorylab.analysis.data.exports import exported_table
from categorylab.analysis.data.table_files import column_key, read_cells
from categorylab.analysis.errors import AnalysisError

# By preference: our export, Prolific's export and links, CloudResearch, SONA.
ID_COLUMNS = ("recruiter_id", "participant_id", "prolific_pid", "participantid", "survey_code")
# As the heading of a plain list only: in an export, `participant` is our own number.
LIST_HEADINGS = ("id", "ids", "pid", "participant", "participants", "prolific_id")
WITHHELD = ("CONSENT_REVOKED", "DATA_EXPIRED")

_NOT_IN_AN_ID = re.compile(r"[\s,;\"`\x00-\x1f]")
_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+")


def read_ids(path: str | Path, *, encoding: str = "utf-8", sheet: str | None = None) -> list[str]:
    """The distinct IDs of a list with one a line, of Prolific's export or of ours, in order."""
    path = Path(path)
    if path.is_dir():
        path = exported_table(path, "participants") or _not_an_export(path)
    found = read_cells(
        path,
        (*ID_COLUMNS, *LIST_HEADINGS).__contains__,
        encoding=encoding,
        sheet=sheet,
        usual_sheet="participants",
        needs_header=False,
    )
    keys = list(map(column_key, found.header))
    named = next((name for name in ID_COLUMNS if name in keys), None)
    if named is None and len(found.columns) > 1:
        raise AnalysisError(
            f"{found.place} has several columns, and none is called `Participant id` or "
            "`recruiter_id`. Rename the one with the recruiter's IDs, or list one ID a line. "
            "Our own export holds them only when made --with-ids."
        )
    if len(found.header) == 1 and found.rows_above:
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
        if cell and not named and _NOT_IN_AN_ID.search(cell):
            raise AnalysisError(
                f"{found.place}, row {row}: {cell[:60]!r} is not an ID. List one ID a line, with "
                "nothing else."
            )
    ids = list(dict.fromkeys(cell for cell in column if cell and cell not in WITHHELD))
    if not ids:
        raise AnalysisError(f"{found.place} holds no IDs.")
    return ids


def _not_an_export(folder: Path) -> Path:
    raise AnalysisError(f"{folder} has no participants table. Name the file that holds the IDs.")
