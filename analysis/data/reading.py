"""Reading a trial table from a file, a folder of files or an export."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from categorylab.analysis.data import folders, translation
from categorylab.analysis.data.cells import BadCell, folded
from categorylab.analysis.data.exports import exported_table, read_participants
from categorylab.analysis.data.id_lists import read_ids
from categorylab.analysis.data.scales import in_our_units
from categorylab.analysis.data.selection import chosen_participants, matching_rows
from categorylab.analysis.data.table_files import Cells, column_key, read_cells, table_files
from categorylab.analysis.data.trials import (
    canonical,
    counted,
    is_standard,
    require_columns,
    unanswered,
)
from categorylab.analysis.errors import AnalysisError

__all__ = ["ReadOptions", "TrialFile", "read_file", "read_ids", "read_trials"]

# What it means that a file lacks a column which it may have under another name.
_IF_ABSENT = {
    "condition": "everyone is in one condition",
    "trial": "trials are in file order",
    "category": "there are no examples or feedback",
}


@dataclass(frozen=True)
class ReadOptions:
    """How to read someone else's file. In each mapping, the keys are our names."""

    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    divide: Mapping[str, float] = field(default_factory=dict)
    keep: str | Sequence[str] = ()
    encoding: str = "utf-8"
    decimal: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class TrialFile:
    """The canonical table, an export's participants table, and what a reader should be told."""

    trials: pd.DataFrame
    participants: pd.DataFrame | None
    notes: list[str]


def read_trials(path: str | Path, **options: Any) -> pd.DataFrame:
    """The canonical table of a file or folder, given `ReadOptions`. Notes are logged."""
    found = read_file(path, **options)
    for note in found.notes:
        logging.getLogger(__name__).warning(note)
    return found.trials


def read_file(path: str | Path, **options: Any) -> TrialFile:
    """As `read_trials`, with the notes and an export's participants table."""
    path, how = Path(path), ReadOptions(**options)
    notes: list[str] = []
    if path.is_dir() and (exported := exported_table(path, "trials")):
        path = exported
        notes.append(f"Read {path}.")
    rows = _Rows(path, how, notes)
    everyone = rows.table.get("participant")
    keep = [how.keep] if isinstance(how.keep, str) else how.keep
    if keep:
        rows.narrow(matching_rows(rows.table, keep, str(path), rows.header))
        notes.append(f"Kept the {len(rows.table):,} of {rows.total:,} rows with {', '.join(keep)}.")
    trials = _trials(rows, how, notes)
    notes += _doubts(trials, rows)

    participants = None if path.is_dir() else read_participants(path, how.encoding, notes)
    if participants is not None:
        participants = chosen_participants(participants, keep, everyone, trials["participant"])
        if disagreement := _disagreement(trials, participants):
            notes.append(f"The participants table is not used, as {disagreement}.")
            participants = None
    return TrialFile(trials, participants, notes)


def empty_responses(trials: pd.DataFrame) -> list[str]:
    """A note that counts them, if there are any."""
    people = trials.loc[unanswered(trials), "participant"]
    if people.empty:
        return []
    return [
        f"Responses left empty, and not scored: {len(people):,}, from "
        f"{counted(people.nunique(), 'participant')}."
    ]


class _Rows:
    """The rows of one or several files as text under our names, and where each came from."""

    def __init__(self, path: Path, how: ReadOptions, notes: list[str]) -> None:
        self.path, self.asked = path, how.columns
        self.theirs = {column_key(k): column_key(v) for k, v in how.columns.items()}
        files = self.files = table_files(path) if path.is_dir() else [path]
        if not files:
            raise AnalysisError(f"{path} holds no CSV, TSV, Excel or Parquet file.")
        self.parts = [
            read_cells(
                file, self._is_known, encoding=how.encoding, sheet=how.sheet, usual_sheet="trials"
            )
            for file in files
        ]
        names = dict.fromkeys(name for part in self.parts for name in part.header if name)
        self.spelling = {column_key(name): name for name in reversed(names)}
        self.header = list(names)
        tables = list(map(self._named, self.parts))
        self.columns = [set(table.column_names) for table in tables]
        if path.is_dir():
            notes += _folder_notes(path, files, tables)
            tables = list(map(_with_participant, tables, files))
        if above := sum(part.rows_above for part in self.parts):
            notes.append(f"Skipped {counted(above, 'row')} above the header.")
        joined = pa.concat_tables(tables, promote_options="default")
        self.table = pd.DataFrame(
            {name: pd.array(joined[name], dtype="str") for name in joined.column_names}, copy=False
        )
        self.file = np.repeat(np.arange(len(files)), [len(part.rows) for part in self.parts])
        self.row = np.concatenate([part.rows for part in self.parts])
        self.total = len(self.row)
        if not self.total:
            raise AnalysisError(f"{path} has a header, but no trials under it.")

    def _is_known(self, key: str) -> bool:
        return is_standard(key) or (bool(key) and key in self.theirs.values())

    def _named(self, part: Cells) -> pa.Table:
        columns: dict[str, pa.ChunkedArray] = {}
        for at, (name, column) in enumerate(zip(part.header, part.columns, strict=True), 1):
            key = column_key(name)
            if key in columns and self._is_known(key):
                raise AnalysisError(
                    f"{part.place}: two columns are called `{name}`. Rename or remove one."
                )
            columns[key if key and key not in columns else f"{key or 'column'}_{at}"] = column
        for ours, theirs in self.asked.items():
            if column_key(theirs) and column_key(theirs) not in columns:
                raise AnalysisError(
                    f"{part.place} has no column `{theirs}` to read as `{ours}`, only "
                    f"{', '.join(part.header)}. Write --column OURS=YOURS."
                )
        mapped = {ours: columns[theirs] for ours, theirs in self.theirs.items() if theirs}
        rest = {
            f"original_{key}" if key in self.theirs else key: column
            for key, column in columns.items()
            if key not in self.theirs.values() or key not in self.theirs
        }
        return pa.table(mapped | rest)

    def as_written(self, column: str) -> str:
        return self.spelling.get(self.theirs.get(column) or column, column)

    def narrow(self, kept: np.ndarray) -> None:
        self.table = self.table[kept].reset_index(drop=True)
        self.file, self.row = self.file[kept], self.row[kept]

    def place(self, row: int) -> str:
        return f"{self.parts[self.file[row]].place}, row {self.row[row]}"


def _with_participant(table: pa.Table, file: Path) -> pa.Table:
    if "participant" in table.column_names:
        return table
    name = pa.scalar(file.stem, pa.large_string())
    return table.append_column("participant", pa.repeat(name, len(table)))


def _folder_notes(folder: Path, files: list[Path], tables: list[pa.Table]) -> list[str]:
    notes = [f"Read {counted(len(files), 'file')} in {folder}."]
    if unnamed := sum("participant" not in table.column_names for table in tables):
        notes.append(f"In {unnamed:,} of them, the participant is the file's name.")
    lists = {
        "Without trials": [f for f, table in zip(files, tables, strict=True) if not len(table)],
        "Not read": sorted(set(folder.glob("[!.]*")) - set(files)),
    }
    for what, some in lists.items():
        if some:
            notes.append(f"{what}: {folders.listed(some)}.")
    return notes


def _trials(rows: _Rows, how: ReadOptions, notes: list[str]) -> pd.DataFrame:
    # A column that was read under our name is not kept under its own as well.
    copies = [key for key in rows.theirs.values() if key and key not in rows.theirs]
    table = rows.table = rows.table.drop(columns=copies)
    notes += folders.check_same_columns(rows.files, rows.parts, rows.columns, rows.file)
    try:
        _check_columns(rows)
        unnamed = [at for at, names in enumerate(rows.columns) if "participant" not in names]
        notes += folders.check_copies(rows.files, unnamed, table, rows.file)
        table = translation.with_our_labels(table, how.labels)
        table = translation.with_decimal_points(table, rows.file, how.decimal)
        if how.decimal is None:
            # These separators are the ones used where a point marks thousands.
            doubted = np.array([part.separator in (";", "\t") for part in rows.parts])
            translation.refuse_thousands_points(table, rows.file, doubted[rows.file])
        table = in_our_units(table, {column_key(k): v for k, v in how.divide.items()})
        # In our own export, which has a `design`, no condition was typed by hand.
        if "condition" in table and "design" not in table:
            table = table.assign(condition=translation.one_spelling(table["condition"], notes))
        trials = canonical(table)
        if "trial" not in table:
            folders.check_one_file_each(table["participant"], rows.file)
    except BadCell as fault:
        raise fault.located(rows.place, rows.as_written(fault.column)) from None
    except AnalysisError as error:
        raise AnalysisError(f"{rows.path}: {error}") from None
    further = [name for name in trials if not is_standard(name)]
    return trials.assign(**{name: translation.as_written(trials[name]) for name in further})


def _check_columns(rows: _Rows) -> None:
    present = ", ".join(rows.header)
    if "participant" not in rows.table:
        raise AnalysisError(
            f"There is no column `participant`, only {present}. Add it, or name yours with "
            "--column participant=YOURS. If this is one person's file, call it after them, put it "
            "in a folder and give the folder instead."
        )
    require_columns(rows.table, present)
    if "choice" not in rows.table and "rating" not in rows.table:
        raise AnalysisError(
            f"There is no column `choice` or `rating`, only {present}. "
            "Rename yours, or name it with --column choice=YOURS."
        )


def _doubts(trials: pd.DataFrame, rows: _Rows) -> list[str]:
    """What was read by the rules, but may not be what the file's author meant."""
    notes, written = empty_responses(trials), rows.table
    unused = [rows.as_written(name) for name in written if not is_standard(name)]
    absent = [f"no `{name}`, so {then}" for name, then in _IF_ABSENT.items() if name not in written]
    if unused and absent:
        notes.append(
            f"There is {'; '.join(absent)}. If one of {', '.join(unused[:12])} is that column, "
            "name it with --column."
        )
    if "phase" not in written:
        has_learnt = (trials["phase"] == "learn").groupby(trials["participant"]).cummax()
        if late := int((has_learnt & (trials["phase"] == "study")).sum()):
            notes.append(
                f"Rows among the learning trials that have a category and no response: {late:,}. "
                "They are read as study rows; if they are missed responses, add a `phase` column."
            )
    people = pd.Series(trials["participant"].unique())
    bare = people.map(lambda name: folded(folders.without_copy_number(name)))
    bare = bare.str.lstrip("0").str.removesuffix(".0")
    if len(alike := people[bare.duplicated(keep=False)]):
        notes.append(
            f"These IDs look alike, but count as different people: {', '.join(alike[:12])}."
        )
    return notes


def _disagreement(trials: pd.DataFrame, participants: pd.DataFrame) -> str:
    own = trials.drop_duplicates("participant").set_index("participant")
    listed = participants.drop_duplicates("participant").set_index("participant").reindex(own.index)
    for column in ("condition", "included"):
        if (differs := listed[column] != own[column]).any():
            return f"it and the trials disagree on `{column}` for participant {differs.idxmax()}"
    return ""
