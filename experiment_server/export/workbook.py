"""The export as an Excel workbook.

XlsxWriter makes the workbook and its headings. It takes minutes for a million rows, cell by cell,
so the rows are put into its sheets a column at a time.
"""

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.export.sheet import Sheet

EXCEL_ROWS = 1_048_576
_UNIX_EPOCH = 25_569  # in Excel's days
# What XML cannot hold, and what would read as the escape for that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def write_workbook(sheets: Sequence[Sheet], folder: Path) -> None:
    for sheet in sheets:
        if sheet.n_rows >= EXCEL_ROWS:
            raise UserError(
                f"There are {sheet.n_rows:,} rows of {sheet.name}, and an Excel sheet holds "
                f"{EXCEL_ROWS - 1:,}. Export as CSV or Parquet."
            )
    file = folder / "trials.xlsx"
    by_part = {f"xl/worksheets/sheet{n}.xml": sheet for n, sheet in enumerate(sheets, 1)}
    with _headings(sheets) as empty, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for part in empty.namelist():
            if part not in by_part:
                book.writestr(part, empty.read(part))
                continue
            sheet = by_part[part]
            head, end, tail = empty.read(part).decode().partition("</sheetData>")
            head = re.sub(r'(<dimension ref="A1:[A-Z]+)1', rf"\g<1>{sheet.n_rows + 1}", head)
            time_style = "".join(re.findall(r'<col [^>]*style="(\d+)"', head)[:1])
            is_huge = sheet.n_rows * len(sheet.columns) > 20_000_000
            with book.open(part, "w", force_zip64=is_huge) as xml:
                xml.write(head.encode())
                for batch in sheet.batches():
                    cells = [_cells(values, time_style) for values in batch.columns]
                    rows = pc.binary_join_element_wise("<row>", *cells, "</row>", "")
                    xml.write("".join(rows.to_pylist()).encode())
                xml.write((end + tail).encode())


def _headings(sheets: Sequence[Sheet]) -> ZipFile:
    from xlsxwriter import Workbook

    content = BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for sheet in sheets:
            page = book.add_worksheet(sheet.name)
            page.freeze_panes(1, 1)
            for number, field in enumerate(sheet.schema):
                if pa.types.is_timestamp(field.type):
                    page.set_column(number, number, 20, time)
                else:
                    page.set_column(number, number, max(len(field.name) + 2, 12))
                page.write_string(0, number, field.name, bold)
    return ZipFile(content)


def _cells(values: pa.Array, time_style: str) -> pa.Array:
    """Text is always text, never a formula or a link."""
    start, end = "<c><v>", "</v></c>"
    if pa.types.is_string(values.type):
        start, end = '<c t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"
        coded = values.dictionary_encode()
        texts = [
            escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
            for text in coded.dictionary.to_pylist()
        ]
        values = pa.array(texts, pa.string()).take(coded.indices)
    elif pa.types.is_boolean(values.type):
        start, values = '<c t="b"><v>', values.cast(pa.int8())
    elif pa.types.is_timestamp(values.type):
        start = f'<c s="{time_style}"><v>'
        values = pc.add(pc.divide(values.cast(pa.int64()), 86_400.0), _UNIX_EPOCH)
    elif pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_finite(values), values, None)
    return pc.binary_join_element_wise(start, values.cast(pa.string()), end, "").fill_null("<c/>")
