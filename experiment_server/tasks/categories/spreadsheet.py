"""A set of items from a spreadsheet beside the study file."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from categorylab.experiment_server import limits
from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.mistakes import Place


def read_items(folder: StudyFolder, path: str, place: Place) -> list[dict[str, Any]]:
    """The rows as a study file would list them. `place` is where the file names this one."""
    content = folder.read(path, limits.STUDY_FILE_BYTES)
    rows = _workbook(content) if path.lower().endswith((".xlsx", ".ods")) else _text(content, path)
    cleaned = ([unicodedata.normalize("NFC", cell).strip() for cell in row] for row in rows)
    filled = [(number, row) for number, row in enumerate(cleaned, 1) if any(row)]
    if len(filled) < 2:
        raise ValueError(f"{path} needs a row of headings, and then a row for each item")
    headings = [heading.lower() for heading in filled[0][1]]
    if twice := [heading for heading in headings if heading and headings.count(heading) > 1]:
        raise ValueError(f"{path} has two columns called `{twice[0]}`; remove one")
    items = []
    for index, (number, row) in enumerate(filled[1:]):
        where = folder.rows[(*place, index)] = f"{path}, row {number}"
        if any(row[len(headings) :]):
            raise ValueError(f"{where} has more cells than there are headings; look for a comma")
        items.append(_item({key: cell for key, cell in zip(headings, row, strict=False) if cell}))
        if stray := [key for key in items[-1] if re.fullmatch(r"x\d+", key)]:
            raise ValueError(f"{where} has {stray[0]} but no x{len(items[-1].get('x', ())) + 1}")
    return items


def _item(cells: dict[str, str]) -> dict[str, Any]:
    item: dict[str, Any] = {}
    while cell := cells.pop(f"x{len(item.get('x', ())) + 1}", None):
        item.setdefault("x", []).append(_number(cell))
    for key, cell in cells.items():
        if re.fullmatch(r"p_[a-l]", key):
            item.setdefault("p", {})[key[-1].upper()] = _number(cell)
        else:
            item[key] = _number(cell) if key in ("repeats", "frequency") else cell
    return item


def _number(cell: str) -> float | str:
    """What is no number stays text, for validation to name."""
    with suppress(ValueError):
        number = float(cell.replace(",", "."))
        return int(number) if number.is_integer() else number
    return cell


def _text(content: bytes, path: str) -> Sequence[Sequence[str]]:
    try:
        text = content.decode("utf-8-sig")
        delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
        return list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, strict=True))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8; save it as CSV UTF-8, or as .xlsx") from error
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read: {error}; look for a stray quote") from error


def _workbook(content: bytes) -> Sequence[Sequence[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = book.get_sheet_by_index(0, load_merged_cells=False)
    except CalamineError as error:
        raise ValueError(f"this workbook cannot be read: {error}; save it again") from error
    return [
        [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, nrows=2 * limits.ITEMS)
    ]
