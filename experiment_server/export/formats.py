"""Writing the export's tables as CSV, Parquet or Excel."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from categorylab.analysis.data.writing import FORMULA_START
from categorylab.experiment_server.export.sheet import Sheet
from categorylab.experiment_server.export.workbook import write_workbook


def write_csv(sheets: Sequence[Sheet], folder: Path) -> None:
    from pyarrow import csv

    for sheet in sheets:
        names = _as_text(pa.array(list(sheet.columns))).to_pylist()
        types = [pa.string() if pa.types.is_timestamp(t) else t for t in sheet.schema.types]
        schema = pa.schema(zip(names, types, strict=True))
        with (folder / f"{sheet.name}.csv").open("wb") as file, csv.CSVWriter(file, schema) as out:
            for batch in sheet.batches():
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
    """Without the zone, for which Arrow needs the system's files."""
    return times.cast(pa.timestamp(times.type.unit))


def write_parquet(sheets: Sequence[Sheet], folder: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    for sheet in sheets:
        path = folder / f"{sheet.name}.parquet"
        with path.open("wb") as file, ParquetWriter(file, sheet.schema) as out:
            for batch in sheet.batches():
                out.write(batch)


WRITERS = {"csv": write_csv, "parquet": write_parquet, "xlsx": write_workbook}
