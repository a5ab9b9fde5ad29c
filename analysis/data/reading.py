"""Reading a trial table from a file, a folder of files, an export or a DataFrame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from categorylab.analysis.data import cells, features, folders, labels, numerals
from categorylab.analysis.data.cells import BadCell, folded
from categorylab.analysis.data.exports import exported_table, if_agreeing, read_participants
from categorylab.analysis.data.labels import Labels
from categorylab.analysis.data.selection import chosen_participants, matching_rows
from categorylab.analysis.data.table_files import column_key, read_cells, table_files, text_table
from categorylab.analysis.data.trials import (
    counted,
    is_export,
    is_feature,
    is_standard,
    prepare_trials,
    require_columns,
    summary,
    unanswered,
)
from categorylab.analysis.errors import AnalysisError, notes_log


@dataclass(frozen=True)
class ReadOptions:
    """How to read someone else's file. In each mapping, the keys are our names."""

    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Labels = field(default_factory=dict)
    divide: Mapping[str, float] = field(default_factory=dict)
    keep: str | Sequence[str] = ()
    items: str | Path | pd.DataFrame | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    sheet: str | None = None

    @cached_property
    def theirs(self) -> dict[str, str]:
        return {column_key(ours): column_key(name) for ours, name in self.columns.items()}

    def knows(self, key: str) -> bool:
        return is_standard(key) or (bool(key) and key in self.theirs.values())


@dataclass(frozen=True)
class TrialFile:
    """The canonical table, an export's participants table and folder, and notes for the reader."""

    trials: pd.DataFrame
    participants: pd.DataFrame | None
    notes: list[str]
    folder: Path | None = None


def read_trials(path: str | Path, **options: Any) -> pd.DataFrame:
    """The trial table of a file or folder, with the options in docs/files.md. Logs what it read."""
    found = read_file(path, **options)
    for note in (summary(found.trials), *found.notes):
        notes_log.warning(note)
    return found.trials


def read_file(path: str | Path, **options: Any) -> TrialFile:
    """As `read_trials`, with the notes and an export's participants table."""
    path, how = Path(path), ReadOptions(**options)
    path = (path.is_dir() and exported_table(path, "trials")) or path
    files = table_files(path) if path.is_dir() else [path]
    if not files:
        raise AnalysisError(f"{path} holds no CSV, TSV, Excel or Parquet file.")
    parts = [read_cells(file, how.knows, how.encoding, how.sheet, "trials") for file in files]
    notes = [note for part in parts for note in part.notes]
    if above := sum(part.rows_above for part in parts):
        notes.append(f"Skipped {counted(above, 'row')} above the header.")
    tables = [pa.table(_named(p.header, p.columns, how, p.place)) for p in parts]
    whole = folders.joined(path, files, tables, notes) if path.is_dir() else tables[0]
    if not len(whole):
        raise AnalysisError(f"{path} has a header, but no trials under it.")
    file = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
    header = list(dict.fromkeys(name for part in parts for name in part.header if name))
    participants = None if path.is_dir() else read_participants(path, how.encoding, notes)
    table = text_table(dict(zip(whole.column_names, whole.columns, strict=True)))
    table, participants = _kept(table, participants, str(path), header, how, notes)

    def place(row: int) -> str:
        return parts[file[row]].row(row - np.searchsorted(file, file[row]))

    with _naming_faults(str(path), place, header, how):
        alike = []  # Files with one separator share a decimal mark.
        for separator in (separators := sorted({part.separator for part in parts})):
            has_it = np.array([part.separator == separator for part in parts])
            own = table[has_it[file[table.index]]] if len(separators) > 1 else table
            alike.append(numerals.with_decimal_points(own, how.decimal, separator))
        table = pd.concat(alike).sort_index()
        if len(files) > 1 and "trial" not in table and "trial" not in how.theirs:
            folders.check_one_file_each(table["participant"], file[table.index])
        trials = _trials(table, header, how, notes)
    if not {"choice", "rating"} & set(table) and trials["choice"].isna().all():
        raise AnalysisError(
            f"{path}: there is no column `choice` or `rating`, only {', '.join(header)}. Name "
            'yours with `columns={"choice": "YOURS"}`.'
        )
    further = [name for name in trials if not is_standard(name)]
    trials = trials.assign(**{name: numerals.as_written(trials[name]) for name in further})
    notes += _doubts(table, trials)
    participants = if_agreeing(participants, trials, notes)
    return TrialFile(trials, participants, notes, path.parent if is_export(trials) else None)


def read_table(
    table: pd.DataFrame,
    participants: pd.DataFrame | None = None,
    name: str = "The table",
    **options: Any,
) -> TrialFile:
    """As `read_file`, for a table that is in memory."""
    how, header, notes = ReadOptions(**options), list(map(str, table.columns)), list[str]()
    columns = [column for _, column in table.reset_index(drop=True).items()]
    named = pd.DataFrame(_named(header, columns, how, name), copy=False)
    named, participants = _kept(named, participants, name, header, how, notes)
    with _naming_faults(name, lambda row: f"Row {table.index[row]}", header, how):
        return TrialFile(_trials(named, header, how, notes, in_part=True), participants, notes)


def _named(header: list[str], columns: list[Any], how: ReadOptions, place: str) -> dict[str, Any]:
    """The columns under our names, and for the time being under their own as well."""
    named: dict[str, Any] = {}
    for at, (name, column) in enumerate(zip(header, columns, strict=True), 1):
        key = column_key(name)
        if key in named and how.knows(key):
            raise AnalysisError(f"{place}: two columns are called `{name}`. Rename or remove one.")
        named[key if key and key not in named else f"{key or 'column'}_{at}"] = column
    for ours, theirs in how.columns.items():
        if column_key(theirs) and column_key(theirs) not in named:
            raise AnalysisError(
                f"{place} has no column `{theirs}` to read as `{ours}`, only {', '.join(header)}."
            )
    return {ours: named[key] for ours, key in how.theirs.items() if key} | {
        f"original_{key}" if key in how.theirs else key: column
        for key, column in named.items()
        if key not in how.theirs or key not in how.theirs.values()
    }


@contextmanager
def _naming_faults(
    name: str, place: Callable[[int], str], header: list[str], how: ReadOptions
) -> Iterator[None]:
    try:
        yield
    except BadCell as fault:
        key = how.theirs.get(fault.args[0]) or fault.args[0]
        written = next((one for one in header if column_key(one) == key), key)
        raise AnalysisError(fault.located(place, written)) from None
    except AnalysisError as error:
        raise AnalysisError(f"{name}: {error}") from None


def _kept(
    table: pd.DataFrame,
    participants: pd.DataFrame | None,
    name: str,
    header: list[str],
    how: ReadOptions,
    notes: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    if keep := [how.keep] if isinstance(how.keep, str) else how.keep:
        every, table = table, table[matching_rows(table, keep, name, header)]
        notes.append(f"Kept the {len(table):,} of {len(every):,} rows with {', '.join(keep)}.")
        if participants is not None:
            people = every["participant"], table["participant"]
            participants = chosen_participants(participants, keep, *people)
    return table.drop(columns=list(set(how.theirs.values()) - {"", *how.theirs})), participants


def _trials(
    table: pd.DataFrame,
    header: list[str],
    how: ReadOptions,
    notes: list[str],
    in_part: bool = False,
) -> pd.DataFrame:
    """From named columns to the canonical table."""
    if how.items is not None:
        table = features.joined(table, _items(how))
    elif features.PACKED in how.theirs:
        table = features.unpacked(table)
    elif not any(map(is_feature, how.theirs)):
        table = features.from_one(table, notes)
    require_columns(table, ", ".join(header))
    if "phase" not in how.theirs:
        labels.refuse_answer_keys(table)
    table = labels.with_our_labels(labels.with_choices(table, notes), how.labels, notes, in_part)
    table = numerals.divided(table, {column_key(k): n for k, n in how.divide.items()})
    table = numerals.with_usable_confidence(table, notes)
    if "condition" in table and not is_export(table):
        table = table.assign(condition=labels.one_spelling(table["condition"], notes))
    trials = prepare_trials(_numbered_across_sessions(table, notes))
    if len(people := trials.loc[unanswered(trials), "participant"]):
        notes.append(
            f"Responses left empty, and not scored: {len(people):,}, from "
            f"{counted(people.nunique(), 'participant')}."
        )
    return trials


def _items(how: ReadOptions) -> pd.DataFrame:
    if isinstance(how.items, pd.DataFrame):
        return how.items.reset_index(drop=True).rename(columns=lambda name: column_key(str(name)))
    found = read_cells(Path(str(how.items)), is_feature, how.encoding, usual_sheet="items")
    table = text_table(_named(found.header, found.columns, ReadOptions(), found.place))
    with cells.naming_rows(found.row):
        table = numerals.with_decimal_points(table, None, found.separator)
    # The trials' column may have been given one of our names.
    ours = {theirs: name for name, theirs in how.theirs.items() if name not in table}
    return features.from_one(table.rename(columns=ours), [])


def _numbered_across_sessions(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if not {"session", "trial"} <= set(table):
        return table
    keys = {"participant": cells.names(table["participant"])}
    keys["session"] = cells.names(table["session"]).str.extract(r"^\D*(\d+)$")[0].astype(float)
    order = pd.DataFrame(keys).assign(trial=cells.whole_numbers(table["trial"]))
    restarts = order.duplicated(["participant", "trial"]).any()
    if not restarts or order.duplicated().any() or order["session"].hasnans:
        return table
    notes.append("Trial numbers restart in each `session`, so they are counted on across sessions.")
    number = order.sort_values(["session", "trial"]).groupby("participant").cumcount() + 1
    return table.assign(trial=number, original_trial=order["trial"])


def _doubts(written: pd.DataFrame, trials: pd.DataFrame) -> list[str]:
    """What was read by the rules, but may not be what the file's author meant."""
    notes = []
    if "phase" not in written:
        has_learnt = (trials["phase"] == "learn").groupby(trials["participant"]).cummax()
        if late := int((has_learnt & (trials["phase"] == "study")).sum()):
            notes.append(
                f"Rows among the learning trials that have a category and no response: {late:,}. "
                "They are read as study rows; if they are missed responses, add a `phase` column."
            )
    people = pd.Series(trials["participant"].unique())
    bare = people.map(folded).str.replace(r"^0+|\.0$| ?\(\d+\)$", "", regex=True)
    if len(alike := people[bare.duplicated(keep=False)]):
        notes.append(
            f"These IDs look alike, but count as different people: {', '.join(alike[:12])}."
        )
    return notes
