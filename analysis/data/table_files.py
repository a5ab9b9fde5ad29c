"""A CSV, TSV, Excel or Parquet file as cells of text, under its header, with its row numbers."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from categorylab.analysis.data.cells import as_text, folded, in_order
from categorylab.analysis.data.writing import FORMULA_START
from categorylab.analysis.errors import AnalysisError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
TEXT = (".csv", ".tsv", ".txt")
SUFFIXES = (*TEXT, *WORKBOOKS, *PARQUET)
SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
LONGEST_ROW_BYTES = 16 * 1024 * 1024
_FROM_R = "from R, save the table with write.csv(..., row.names = FALSE)"

IsKnown = Callable[[str], bool]


@dataclass(frozen=True)
class Cells:
    """Columns of trimmed text, null where empty. `header` is empty if no row has a known name."""

    place: str
    header: list[str]
    columns: list[pa.ChunkedArray]
    rows: np.ndarray  # as a spreadsheet numbers them
    rows_above: int
    separator: str = ""
    notes: Sequence[str] = ()


def _no_header(place: str, first_row: Sequence[str]) -> AnalysisError:
    unsplit = f" Spaces do not separate columns; {_FROM_R}." * (len(first_row) == 1)
    return AnalysisError(
        f"{place}: none of the first {HEADER_WITHIN_ROWS} rows names the columns, such as `x1`; "
        f"the first is {', '.join(first_row)[:200]!r}. Add a header, or name your columns with "
        f'`columns={{"x1": "YOURS"}}`.{unsplit}'
    )


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """`RT ms` and ` rt_ms` are one name."""
    return re.sub(r"[ \-]", "_", folded(name))


def read_cells(
    path: Path,
    is_known: IsKnown,
    encoding: str = "utf-8",
    sheet: str | None = None,
    usual_sheet: str = "",
    any_text: bool = False,
) -> Cells:
    """The header is the row with the most names that `is_known` knows, by their `column_key`.

    With `any_text`, there need be no header, and bytes that do not decode are replaced.
    """
    if not path.exists():
        raise AnalysisError(f"There is no file or folder {path}.")
    if path.suffix.lower() in PARQUET:
        return _parquet(path)
    if path.suffix.lower() in WORKBOOKS:
        return _workbook(path, is_known, sheet, usual_sheet, not any_text)
    return _separated(path, _decoded(path, encoding, any_text), is_known, not any_text)


def table_files(folder: Path) -> list[Path]:
    """Without hidden files and the lock files of an open spreadsheet."""
    files = (file for file in folder.iterdir() if not file.name.startswith((".", "~$")))
    names = (file.name for file in files if file.suffix.lower() in SUFFIXES and file.is_file())
    return [folder / name for name in in_order(names)]


def text_table(table: pa.Table) -> pd.DataFrame:
    columns = {name: pd.array(table[name], dtype="str") for name in table.column_names}
    return pd.DataFrame(columns, copy=False)


def _header_row(rows: Sequence[Sequence[str]], is_known: IsKnown) -> tuple[int, int]:
    """How many known names the best row has, and its index; without any, the first filled row."""
    filled = [at for at, row in enumerate(rows) if any(cell.strip() for cell in row)]
    known = {at: sum(map(is_known, set(map(column_key, set(rows[at]))))) for at in filled}
    best = max(known, key=known.__getitem__, default=0)
    return known.get(best, 0), best


def _separated(path: Path, text: str, is_known: IsKnown, needs_header: bool) -> Cells:
    if not text.strip():
        raise AnalysisError(f"{path} is empty.")
    top = io.StringIO(text[: csv.field_size_limit()], newline="")
    lines = list(islice(top, HEADER_WITHIN_ROWS))

    def split_by(separator: str) -> tuple[int, int, int, list[str]]:
        rows = [next(csv.reader([line], delimiter=separator)) for line in lines]
        known, at = _header_row(rows, is_known)
        return known, len(rows[at]), at, rows[at]

    present = [separator for separator in SEPARATORS if any(separator in line for line in lines)]
    splits = {separator: split_by(separator) for separator in present or ","}
    separator = max(splits, key=lambda separator: splits[separator][:2])
    known, width, at, first = splits[separator]
    if needs_header and not known:
        raise _no_header(str(path), first)
    start = at + bool(known)
    body = text[sum(map(len, lines[:start])) :]
    columns, rows = _parsed(path, body, separator, max(width, 1), start)
    notes = []
    if '"' in body and (row := _swallowing_row(columns, separator)) is not None:
        notes.append(f"{path}, row {rows[row]}: a stray quote is read as text.")
        columns, rows = _parsed(path, body, separator, width, start, quotes=False)
        columns = [pc.replace_substring_regex(column, '^"(.*)"$', r"\1") for column in columns]
    cells = _tidy(str(path), first if known else [], columns, rows, at)
    columns = list(map(_without_apostrophes, cells.columns))
    return replace(cells, columns=columns, separator=separator, notes=notes)


def _swallowing_row(columns: list[pa.ChunkedArray], separator: str) -> int | None:
    """Where a quote in free text runs on to a later row's, so that a cell holds whole rows."""
    for at, column in enumerate(columns if len(columns) > 2 else ()):
        for row in np.flatnonzero(pc.match_substring_regex(column, "[\r\n]").to_numpy()):
            counts = [line.count(separator) for line in column[row].as_py().splitlines()]
            rest = [counts[0] + at, *counts[1:-1], counts[-1] + len(columns) - 1 - at]
            if min(rest) >= len(columns) - 1:
                return int(row)
    return None


def _decoded(path: Path, encoding: str, any_text: bool) -> str:
    try:
        with pa.input_stream(path) as stream:  # Unpacks a file named as in trials.csv.gz.
            content = stream.read()
    except OSError as error:
        raise AnalysisError(f"{path} cannot be read: {error}") from None
    try:
        return content.decode(encoding, "replace" if any_text else "strict").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        if path.suffix and not set(TEXT) & {suffix.lower() for suffix in path.suffixes}:
            raise AnalysisError(
                f"{path} is not a text table in {encoding.upper()}, a workbook or a Parquet file. "
                "Save the table as CSV, Excel or Parquet."
            ) from None
        row = len((content[: error.start] + b".").splitlines())
        raise AnalysisError(
            f"{path}, row {row}: this is not {encoding.upper()} text. Save the file as UTF-8, or "
            'name its encoding, as in `encoding="cp1252"` (Windows) or `encoding="utf-16"`.'
        ) from None
    except LookupError:
        raise AnalysisError(f"There is no encoding `{encoding}`. Try cp1252 or utf-16.") from None


def _parsed(
    path: Path, body: str, separator: str, width: int, rows_before: int, quotes: bool = True
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    blank: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.replace(separator, "").strip():
            ragged.append(row)
            return "error"
        blank.append(row.number - 1)
        return "skip"

    names = list(map(str, range(width)))
    # The added empty row comes out as one unless an open quote has swallowed it.
    content = body.encode() + b"\n\n"
    block = min(len(content), LONGEST_ROW_BYTES)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=quotes and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise AnalysisError(f"{path} cannot be read as a table: {error}") from None
        row = ragged[0]
        if not quotes:
            raise AnalysisError(
                f"{path}: a quote in free text is not closed in its own row, and would swallow "
                "the rows after it. Remove that quote, or the column."
            ) from None
        row_names = row.number == 1 and row.actual_columns == width + 1
        also = f" If each row starts with a row name, head that column, or, {_FROM_R}." * row_names
        raise AnalysisError(
            f"{path}, row {rows_before + row.number}: {row.text[:60]!r} has {row.actual_columns} "
            f"cell(s), and the table has {width} column(s). Complete or remove the row, and put "
            f"quotes around any cell that holds {separator!r}.{also}"
        ) from None
    rows = np.delete(np.arange(len(table) + len(blank)), blank) + rows_before + 1
    if table.columns[-1][-1].as_py():
        raise AnalysisError(f"{path}, row {rows[-1]}: a quote is never closed. Close or remove it.")
    return table.columns, rows


def _without_apostrophes(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Undo the guard against spreadsheet formulas."""
    if not pc.any(pc.starts_with(column, "'")).as_py():
        return column
    return pc.replace_substring_regex(column, f"^'({FORMULA_START})", r"\1", max_replacements=1)


def _workbook(
    path: Path, is_known: IsKnown, sheet: str | None, usual_sheet: str, needs_header: bool
) -> Cells:
    sheets = sheet_names(path)
    chosen = [name for name in sheets if folded(name) == folded(sheet or usual_sheet)]
    if sheet and not chosen:
        raise AnalysisError(f"{path} has no sheet `{sheet}`, only {', '.join(sheets)}.")

    from python_calamine import CalamineWorkbook

    found = {}
    with CalamineWorkbook.from_path(path) as workbook:
        for name in chosen or sheets:
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
            grid = cells.to_python(skip_empty_area=False)
            top = [list(map(str, row)) for row in grid[:HEADER_WITHIN_ROWS]]
            if grid:
                found[name] = (*_header_row(top, is_known), grid)
    if not found:
        raise AnalysisError(f"{path} is empty.")
    most = max(known for known, _, _ in found.values())
    # A codebook may have a known name or two; a second table has about as many as the first.
    tables = [name for name, (known, _, _) in found.items() if known >= min(most, 2)]
    if len(tables) > 1:
        raise AnalysisError(
            f"{path} has a table on several sheets: {', '.join(tables)}. Choose with `sheet=`."
        )
    known, at, grid = found[tables[0]]
    place, first = f"{path}, sheet {tables[0]}", list(map(as_text, grid[at]))
    if needs_header and not known:
        raise _no_header(place, first)
    start = at + bool(known)
    columns = [
        pa.chunked_array([[as_text(row[i]) for row in grid[start:]]], pa.large_string())
        for i in range(len(first))
    ]
    return _tidy(place, first if known else [], columns, np.arange(start, len(grid)) + 1, at)


def sheet_names(path: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            return workbook.sheet_names
    except CalamineError as error:
        raise AnalysisError(
            f"{path} cannot be opened as a workbook ({error}). Save it again, without a password."
        ) from None


def _parquet(path: Path) -> Cells:
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(path).read()
    except pa.ArrowInvalid as error:
        raise AnalysisError(f"{path} cannot be read as Parquet: {error}") from None
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    columns = []
    for column in table.columns:
        if pa.types.is_nested(column.type):
            text = [None if cell is None else str(cell) for cell in column.to_pylist()]
            column = pa.chunked_array([text], pa.large_string())
        columns.append(column.cast(pa.large_string()))
    return _tidy(str(path), table.column_names, columns, np.arange(len(table)) + 1, 0)


def _tidy(
    place: str, header: list[str], columns: list[pa.ChunkedArray], rows: np.ndarray, above: int
) -> Cells:
    """Trim the cells, and drop empty rows and the empty columns that have no name."""
    filled = np.zeros(len(rows), bool)
    names, kept = [], []
    for name, column in zip(header or [""] * len(columns), columns, strict=True):
        column = pc.utf8_trim_whitespace(column)
        has_text = pc.not_equal(column, _NO_TEXT).fill_null(False)
        own = has_text.to_numpy()
        filled |= own
        if name.strip() or own.any():
            names.append(name.strip())
            kept.append(pc.if_else(has_text, column, _NULL))
    last = len(filled) - filled[::-1].argmax() if filled.any() else 0
    if filled[:last].all():
        kept = [column[:last] for column in kept]
    else:
        kept = [column.filter(filled) for column in kept]
    return Cells(place, names if header else [], kept, rows[filled], above)


_NO_TEXT, _NULL = pa.scalar("", pa.large_string()), pa.scalar(None, pa.large_string())
