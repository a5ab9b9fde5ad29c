"""Finding the tables of a categorylab export."""

from pathlib import Path

import pandas as pd

from categorylab.analysis.data import cells
from categorylab.analysis.data.numerals import as_written
from categorylab.analysis.data.table_files import has_sheet, read_cells, table_files
from categorylab.analysis.errors import AnalysisError

MARKS = frozenset({"participant", "condition", "status", "included"})


def exported_table(folder: Path, name: str) -> Path | None:
    """The file that holds the table `name`; the newest, if it was exported in several formats."""
    files = table_files(folder)
    holders = [file for file in files if file.stem.lower() == name]
    if not holders and len(files) == 1 and has_sheet(files[0], name):
        holders = files
    return max(holders, key=lambda file: file.stat().st_mtime, default=None)


def read_participants(trials_file: Path, encoding: str, notes: list[str]) -> pd.DataFrame | None:
    """The participants table that an export puts beside its trials, or None."""
    file = trials_file
    if not has_sheet(file, "participants"):
        file = file.with_stem("participants")
        if trials_file.stem.lower() != "trials" or not file.is_file():
            return None
    try:
        found = read_cells(file, MARKS.__contains__, encoding, usual_sheet="participants")
        marks = (table := found.frame())[list(MARKS)]
    except (AnalysisError, KeyError):
        notes.append(f"{file} is not used, as it does not read as an export's participants table.")
        return None
    with cells.naming_rows(found.row):
        marks["included"] = cells.flags(marks["included"], default=False)
    if "duration_s" in table:  # A spreadsheet may have saved it again with decimal commas.
        table["duration_s"] = table["duration_s"].str.replace(",", ".")
    return table.assign(
        **{key: marks[key] if key in MARKS else as_written(table[key]) for key in table}
    )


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
