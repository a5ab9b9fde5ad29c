"""A CSV, TSV, Excel or Parquet file as cells of text, under its header, with its row numbers."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from categorylab.analysis.data.cells import as_text, folded, in_order
from categorylab.analysis.data.writing import FORMULA_START
from categorylab.analysis.errors import AnalysisError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
TEXT = (".csv", ".tsv", ".txt")
SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
LONGEST_ROW_BYTES = 16 * 1024 * 1024
_FROM_R = "from R, save the table with write.csv(..., row.names = FALSE)"
_NO_TEXT, _NULL = pa.scalar("", pa.large_string()), pa.scalar(None, pa.large_string())

IsKnown = Callable[[str], bool]


@dataclass
class Cells:
    """Columns of trimmed text, null where empty. Without a header, their names are empty."""

    place: str
    header: list[str]
    columns: list[pa.ChunkedArray]
    rows: np.ndarray  # as a spreadsheet numbers them
    rows_above: int = 0
    separator: str = ""
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        """Drops empty rows, and the empty columns that have no name."""
        trimmed = map(pc.utf8_trim_whitespace, self.columns)
        columns = [pc.if_else(pc.equal(column, _NO_TEXT), _NULL, column) for column in trimmed]
        named = zip(map(str.strip, self.header), columns, strict=True)
        kept = [(name, column) for name, column in named if name or column.null_count < len(column)]
        filled = np.any([column.is_valid().to_numpy() for column in columns], axis=0)
        self.header, self.rows = [name for name, _ in kept], self.rows[filled]
        self.columns = [column if filled.all() else column.filter(filled) for _, column in kept]

    def frame(self) -> pd.DataFrame:
        return text_table(dict(zip(map(column_key, self.header), self.columns, strict=True)))

    def row(self, position: int) -> str:
        return f"{self.place}, row {self.rows[position]}"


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
    try:
        if path.suffix.lower() in PARQUET:
            return _parquet(path)
        if path.suffix.lower() in WORKBOOKS:
            return _workbook(path, is_known, sheet, usual_sheet, any_text)
        return _separated(path, _decoded(path, encoding, any_text), is_known, any_text)
    except (OSError, pa.ArrowInvalid, CalamineError) as error:
        raise AnalysisError(f"{path} cannot be read: {error}") from None


def has_sheet(path: Path, name: str) -> bool:
    if path.suffix.lower() in WORKBOOKS:
        with suppress(CalamineError), CalamineWorkbook.from_path(path) as workbook:
            return name in workbook.sheet_names
    return False


def table_files(folder: Path) -> list[Path]:
    """Without hidden files and the lock files of an open spreadsheet."""
    files = (file for file in folder.iterdir() if not file.name.startswith((".", "~$")))
    tables = (f for f in files if f.suffix.lower() in TEXT + WORKBOOKS + PARQUET and f.is_file())
    return [folder / name for name in in_order(file.name for file in tables)]


def text_table(columns: Mapping[str, pa.ChunkedArray]) -> pd.DataFrame:
    return pd.DataFrame({k: pd.array(v, dtype="str") for k, v in columns.items()}, copy=False)


def _best_row(rows: Sequence[Sequence[str]], is_known: IsKnown) -> tuple[int, int, int]:
    """Its known names, cells and index. Without any known name, it is the first filled row."""
    filled = [at for at, row in enumerate(rows) if any(cell.strip() for cell in row)]
    known = {at: sum(map(is_known, set(map(column_key, set(rows[at]))))) for at in filled}
    best = max(known, key=known.__getitem__, default=0)
    return known.get(best, 0), len(rows[best]), best


def _header(place: str, row: list[str], known: int, any_text: bool) -> list[str]:
    if not known and not any_text:
        unsplit = f" Spaces do not separate columns; {_FROM_R}." * (len(row) == 1)
        raise AnalysisError(
            f"{place}: none of the first {HEADER_WITHIN_ROWS} rows names the columns, such as "
            f"`x1`; the first is {', '.join(row)[:200]!r}. Add a header, or name your columns with "
            f'`columns={{"x1": "YOURS"}}`.{unsplit}'
        )
    return row if known else [""] * max(len(row), 1)


def _decoded(path: Path, encoding: str, any_text: bool) -> str:
    with pa.input_stream(path) as stream:  # Unpacks a file named as in trials.csv.gz.
        content = stream.read()
    try:
        return content.decode(encoding, "replace" if any_text else "strict").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        if path.suffix and not set(TEXT) & {suffix.lower() for suffix in path.suffixes}:
            raise AnalysisError(
                f"{path} is not a text table. Save the table as CSV, Excel or Parquet."
            ) from None
        row = len((content[: error.start] + b".").splitlines())
        raise AnalysisError(
            f"{path}, row {row}: this is not {encoding.upper()} text. Save the file as UTF-8, or "
            'name its encoding, as in `encoding="cp1252"` (Windows) or `encoding="utf-16"`.'
        ) from None
    except LookupError:
        raise AnalysisError(f"There is no encoding `{encoding}`. Try cp1252 or utf-16.") from None


def _separated(path: Path, text: str, is_known: IsKnown, any_text: bool) -> Cells:
    if not text or text.isspace():
        raise AnalysisError(f"{path} is empty.")
    top = text[: csv.field_size_limit()]
    lines = list(islice(io.StringIO(top, newline=""), HEADER_WITHIN_ROWS))
    present = [one for one in SEPARATORS if one in top] or [","]
    split = {one: [next(csv.reader([line], delimiter=one)) for line in lines] for one in present}
    found = {one: _best_row(rows, is_known) for one, rows in split.items()}
    separator = max(found, key=lambda one: found[one][:2])
    known, _, at = found[separator]
    header, start = _header(str(path), split[separator][at], known, any_text), at + bool(known)
    body, notes = text[sum(map(len, lines[:start])) :], []
    columns, rows = _parsed(path, body, separator, len(header), start)
    if '"' in body and (row := _swallowing_row(columns, separator)) is not None:
        notes.append(f"{path}, row {rows[row]}: a stray quote is read as text.")
        columns, rows = _parsed(path, body, separator, len(header), start, quotes=False)
        columns = [pc.replace_substring_regex(column, '^"(.*)"$', r"\1") for column in columns]
    if "'" in body:  # Undo the guard against spreadsheet formulas.
        columns = [pc.replace_substring_regex(c, f"^'({FORMULA_START})", r"\1") for c in columns]
    return Cells(str(path), header, columns, rows, at, separator, notes)


def _parsed(
    path: Path, body: str, separator: str, width: int, rows_before: int, quotes: bool = True
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def skip(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    names = list(map(str, range(width)))
    # The added empty row comes out as one unless an open quote has swallowed it.
    content = body.rstrip("\r\n").encode() + b"\n\n"
    block = min(len(content), LONGEST_ROW_BYTES)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char=quotes and '"',
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=skip,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    for row in (row for row in ragged if row.text.replace(separator, "").strip()):
        cure = f"Complete or remove the row, and put quotes around any cell with {separator!r}."
        if not quotes:
            cure = "A quote in free text is not closed in its own row. Remove it, or its column."
        elif row.number == 1 and row.actual_columns == width + 1:
            cure += f" If each row starts with a row name, head that column, or, {_FROM_R}."
        raise AnalysisError(
            f"{path}, row {rows_before + row.number}: {row.text[:60]!r} has {row.actual_columns} "
            f"cell(s), and the table has {width} column(s). {cure}"
        )
    rows = np.delete(np.arange(len(table) + len(ragged)), [row.number - 1 for row in ragged])
    rows += rows_before + 1
    if table.columns[-1][-1].as_py():
        raise AnalysisError(f"{path}, row {rows[-1]}: a quote is never closed. Close or remove it.")
    return table[:-1].columns, rows[:-1]


def _swallowing_row(columns: list[pa.ChunkedArray], separator: str) -> int | None:
    """Where a quote in free text runs on to a later row's, so that a cell holds whole rows."""
    for at, column in enumerate(columns if len(columns) > 2 else ()):
        for row in np.flatnonzero(pc.match_substring_regex(column, "[\r\n]").to_numpy()):
            counts = [line.count(separator) for line in column[row].as_py().splitlines()]
            rest = [counts[0] + at, *counts[1:-1], counts[-1] + len(columns) - 1 - at]
            if min(rest) >= len(columns) - 1:
                return int(row)
    return None


def _workbook(
    path: Path, is_known: IsKnown, sheet: str | None, usual_sheet: str, any_text: bool
) -> Cells:
    found = {}
    with CalamineWorkbook.from_path(path) as workbook:
        sheets = workbook.sheet_names
        chosen = [name for name in sheets if folded(name) == folded(sheet or usual_sheet)]
        if sheet and not chosen:
            raise AnalysisError(f"{path} has no sheet `{sheet}`, only {', '.join(sheets)}.")
        for name in chosen or sheets:
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if grid := cells.to_python(skip_empty_area=False):
                top = [list(map(str, row)) for row in grid[:HEADER_WITHIN_ROWS]]
                found[name] = (*_best_row(top, is_known), grid)
    if not found:
        raise AnalysisError(f"{path} is empty.")
    most = max(known for known, *_ in found.values())
    # A codebook may have a known name or two; a second table has about as many as the first.
    tables = [name for name, (known, *_) in found.items() if known >= min(most, 2)]
    if len(tables) > 1:
        raise AnalysisError(
            f"{path} has a table on several sheets: {', '.join(tables)}. Choose with `sheet=`."
        )
    known, width, at, grid = found[tables[0]]
    place, start = f"{path}, sheet {tables[0]}", at + bool(known)
    header = _header(place, list(map(as_text, grid[at])), known, any_text)
    columns = [_text([as_text(row[i]) for row in grid[start:]]) for i in range(width)]
    return Cells(place, header, columns, np.arange(start, len(grid)) + 1, at)


def _parquet(path: Path) -> Cells:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(path).read()
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    columns = [
        _text([None if cell is None else str(cell) for cell in column.to_pylist()])
        if pa.types.is_nested(column.type)
        else column.cast(pa.large_string())
        for column in table.columns
    ]
    return Cells(str(path), table.column_names, columns, np.arange(len(table)) + 1)


def _text(cells: Sequence[str | None]) -> pa.ChunkedArray:
    return pa.chunked_array([cells], pa.large_string())
