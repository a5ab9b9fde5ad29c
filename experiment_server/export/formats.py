"""Writing the export's tables as CSV, Parquet or Excel."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from categorylab.analysis.data.writing import FORMULA_START
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.export.sheet import Sheet

EXCEL_ROWS = 1_048_576
# Called with the number of rows that were just written.
Tick = Callable[[int], None]


def _batches(sheet: Sheet, tick: Tick) -> Iterator[pa.RecordBatch]:
    for batch in sheet.batches():
        yield batch
        tick(len(batch))


def write_csv(sheets: Sequence[Sheet], folder: Path, tick: Tick) -> None:
    from pyarrow import csv

    for sheet in sheets:
        names = _as_text(pa.array(list(sheet.columns))).to_pylist()
        types = [pa.string() if pa.types.is_timestamp(t) else t for t in sheet.schema.types]
        schema = pa.schema(zip(names, types, strict=True))
        with (folder / f"{sheet.name}.csv").open("wb") as file, csv.CSVWriter(file, schema) as out:
            for batch in _batches(sheet, tick):
                out.write(pa.record_batch(list(map(_for_csv, batch.columns)), schema=schema))


def _for_csv(values: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(values.type):
        times = [time and f"{time.isoformat()}Z" for time in _in_utc(values).to_pylist()]
        return pa.array(times, pa.string())
    return _as_text(values) if pa.types.is_string(values.type) else values


def _as_text(texts: pa.Array) -> pa.Array:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not pc.any(pc.match_substring_regex(texts.unique(), f"^{FORMULA_START}")).as_py():
        return texts
    is_formula = pc.match_substring_regex(texts, f"^{FORMULA_START}")
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)


def _in_utc(times: pa.Array) -> pa.Array:
    """Without the zone, which Excel cannot hold and for which Arrow needs the system's files."""
    return times.cast(pa.timestamp(times.type.unit))


def write_parquet(sheets: Sequence[Sheet], folder: Path, tick: Tick) -> None:
    from pyarrow.parquet import ParquetWriter

    for sheet in sheets:
        path = folder / f"{sheet.name}.parquet"
        with path.open("wb") as file, ParquetWriter(file, sheet.schema) as out:
            for batch in _batches(sheet, tick):
                out.write(batch)


def write_xlsx(sheets: Sequence[Sheet], folder: Path, tick: Tick) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for sheet in sheets:
        if sheet.n_rows >= EXCEL_ROWS:
            raise UserError(
                f"There are {sheet.n_rows:,} rows of {sheet.name}, and an Excel sheet holds "
                f"{EXCEL_ROWS - 1:,}. Export as CSV or Parquet."
            )
    options = {
        "constant_memory": True,
        "tmpdir": folder,
        "use_zip64": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    book = Workbook(folder / "trials.xlsx", options)
    bold = book.add_format({"bold": True})
    for sheet in sheets:
        page = book.add_worksheet(sheet.name)
        page.freeze_panes(1, 1)
        writers = []
        for number, field in enumerate(sheet.schema):
            is_time = pa.types.is_timestamp(field.type)
            page.set_column(number, number, 20 if is_time else max(len(field.name) + 2, 12))
            page.write_string(0, number, field.name, bold)
            # Never the general `write`, which turns text into formulas and links.
            by_type = {pa.string(): page.write_string, pa.bool_(): page.write_boolean}
            write = page.write_datetime if is_time else by_type.get(field.type, page.write_number)
            writers.append(write)
        row = 0
        for batch in _batches(sheet, tick):
            plain = (_in_utc(v) if pa.types.is_timestamp(v.type) else v for v in batch.columns)
            for cells in zip(*(values.to_pylist() for values in plain), strict=True):
                row += 1
                for number, cell in enumerate(cells):
                    if cell is not None:
                        writers[number](row, number, cell)
    try:
        book.close()
    except FileCreateError as error:
        raise UserError(f"Cannot write the workbook: {error}") from error


WRITERS = {"csv": write_csv, "parquet": write_parquet, "xlsx": write_xlsx}
