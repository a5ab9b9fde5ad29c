"""From a file's decimal marks and units to ours."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from categorylab.analysis.data import cells
from categorylab.analysis.data.cells import refuse
from categorylab.analysis.data.trials import feature_columns, is_standard
from categorylab.analysis.errors import AnalysisError

MEASURES = ("rating", "confidence", "rt_ms")
# Names and hashes that may look like numbers.
TEXT_COLUMNS = ("study", "design", "exclusion_reason", "ended_by", "gender", "recruiter_id")
_THOUSANDS_POINTS = (";", "\t")  # the separators of countries that write 1.234 for 1234
_SPACES = " '’\u00a0\u202f"
_WHOLE = r"-?(?:0|[1-9][0-9]{0,14})"
_PLAIN = _WHOLE + r"(?:\.[0-9]+(?:e-?[0-9]+)?|e-[0-9]+)?"


def with_decimal_points(table: pd.DataFrame, mark: str | None, separator: str) -> pd.DataFrame:
    """One file's text, read with the decimal mark under which all its numbers are numbers."""
    if mark not in (None, ".", ","):
        raise AnalysisError(f"The decimal mark is a point or a comma, not {mark!r}.")
    numeric = table.filter([*feature_columns(table), *MEASURES, "trial", "count"])
    # Between commas, and in a workbook, a point is a decimal point.
    if mark == "." or (mark is None and separator not in _THOUSANDS_POINTS):
        with suppress(pa.ArrowInvalid):
            plain = {name: pa.array(numeric[name]).cast(pa.float64()) for name in numeric}
            return table.assign(**{k: v.to_numpy(zero_copy_only=False) for k, v in plain.items()})
    marked = {name: numeric[name].str.contains(f"[.,{_SPACES}]") for name in numeric}
    marked = {name: rows for name, rows in marked.items() if rows.any()}
    unread = {
        one: {
            name: rows & ~table[name].str.fullmatch(_number(one)) for name, rows in marked.items()
        }
        for one in mark or ".,"
    }
    faults = {one: sum(rows.sum() for rows in unread[one].values()) for one in unread}
    best = min(faults, key=faults.__getitem__)
    for name in marked:
        problem = f"{{}} is not a number with {best!r} as its decimal mark. Correct it."
        refuse(unread[best][name], table[name], problem)
    if list(faults.values()) == [0, 0] and separator in _THOUSANDS_POINTS:
        for name in marked:
            refuse(
                table[name].str.contains("[.,]"),
                table[name],
                "the mark in {} may be for decimals or for thousands. Name the decimal mark with "
                '`decimal="."` or `decimal=","`.',
            )
    # Further columns follow the file, if they hold nothing but numbers.
    further = [name for name in table if not is_standard(name) and name not in TEXT_COLUMNS]
    following = [
        name
        for name in further
        if best == "," and table[name].dropna().str.fullmatch(_WHOLE + "(?:,[0-9]+)?").all()
    ]
    thousands = f"[{_other(best)}{_SPACES}]"
    return table.assign(
        **{
            name: table[name].str.replace(thousands, "", regex=True).str.replace(",", ".")
            for name in (*marked, *following)
        }
    )


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _number(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_other(mark)}{_SPACES}][0-9]{{3}})+"
    return rf"[+\-−]?(?:[0-9]*|{grouped})(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?"


def divided(table: pd.DataFrame, divide: Mapping[str, float]) -> pd.DataFrame:
    for name, divisor in divide.items():
        if name not in table.filter([*feature_columns(table), *MEASURES]) or not divisor > 0:
            raise AnalysisError(
                f'`divide={{"{name}": {divisor:g}}}` must name a feature, rating, confidence or '
                "rt_ms that the file has, and a number above 0."
            )
    # Rounded so that 4.5 / 10 and 0.45 are the same number.
    return table.assign(
        **{
            name: np.round(cells.numbers(table[name]) / n, 12)
            for name, n in divide.items()
            if n != 1
        }
    )


def with_usable_confidence(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Confidence on a scale of its own is no reason to refuse the choices."""
    written = table.get("confidence")
    with suppress(cells.BadCell):
        if written is None or cells.numbers(written).dropna().between(0, 1).all():
            return table
    notes.append("`confidence` does not run from 0 to 1, and is not used. `divide=` converts it.")
    return table.rename(columns={"confidence": "original_confidence"})


def as_written(column: pd.Series) -> pd.Series:
    """A further column as numbers or flags where every cell plainly is one; 007 is not."""
    if column.dtype != "str" or column.name in TEXT_COLUMNS:
        return column
    values = pd.Series(column.unique()).dropna()
    if values.empty or values.str.fullmatch(_PLAIN).all():
        whole = not column.hasnans and values.str.fullmatch(_WHOLE).all()
        return cells.numbers(column).astype("int64" if whole else float)
    if all(cells.folded(value) in cells.SPREADSHEET_FLAGS for value in values):
        flags = cells.flags(column, default=False)
        return flags.astype("boolean").mask(column.isna()) if column.hasnans else flags
    return column
