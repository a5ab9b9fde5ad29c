"""Finding the tables of a categorylab export."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from categorylab.analysis.data import cells
from categorylab.analysis.data.cells import BadCell
from categorylab.analysis.data.numerals import as_written
from categorylab.analysis.data.table_files import (
    WORKBOOKS,
    column_key,
    read_cells,
    sheet_names,
    table_files,
    text_table,
)
from categorylab.analysis.errors import AnalysisError

MARKS = frozenset({"participant", "condition", "status", "included"})


def exported_table(folder: Path, name: str) -> Path | None:
    """The file that holds the table `name`; the newest, if it was exported in several formats."""
    files = table_files(folder)
    holders = [file for file in files if file.stem.lower() == name]
    if not holders and len(files) == 1 and _has_sheet(files[0], name):
        holders = files
    return max(holders, key=lambda file: file.stat().st_mtime, default=None)


def _has_sheet(file: Path, name: str) -> bool:
    return file.suffix.lower() in WORKBOOKS and name in sheet_names(file)


def read_participants(trials_file: Path, encoding: str, notes: list[str]) -> pd.DataFrame | None:
    """The participants table that an export puts beside its trials, or None."""
    if _has_sheet(trials_file, "participants"):
        file = trials_file
    elif trials_file.stem.lower() == "trials":
        file = trials_file.with_stem("participants")
    else:
        return None
    if not file.is_file():
        return None
    try:
        found = read_cells(file, MARKS.__contains__, encoding=encoding, usual_sheet="participants")
    except AnalysisError:
        found = None
    keys = list(map(column_key, found.header)) if found else []
    if not found or not MARKS.issubset(keys):
        notes.append(f"{file} is not used, as it does not read as an export's participants table.")
        return None
    table = text_table(pa.table(dict(zip(keys, found.columns, strict=True))))
    try:
        included = cells.flags(table["included"], default=False)
    except BadCell as fault:
        raise fault.located(lambda row: f"{found.place}, row {found.rows[row]}") from None
    if "duration_s" in table:  # A spreadsheet may have saved it again with decimal commas.
        table["duration_s"] = table["duration_s"].str.replace(",", ".")
    further = {key: as_written(table[key]) for key in table if key not in MARKS}
    return table.assign(included=included, **further)


def if_agreeing(
    participants: pd.DataFrame | None, trials: pd.DataFrame, notes: list[str]
) -> pd.DataFrame | None:
    """The participants table, unless one of the two was edited without the other."""
    if participants is None:
        return None
    own = trials.drop_duplicates("participant").set_index("participant")
    listed = participants.drop_duplicates("participant").set_index("participant").reindex(own.index)
    for column in ("condition", "included"):
        if (differs := listed[column] != own[column]).any():
            notes.append(
                f"The participants table is not used, as it and the trials disagree on `{column}` "
                f"for participant {differs.idxmax()}."
            )
            return None
    return participants
