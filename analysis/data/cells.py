"""One column's cells as text, numbers, labels or flags. A cell that is none of these is refused."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError

# How R, pandas, jsPsych and PsychoPy write an empty cell. In a column of names these are names.
EMPTY = frozenset({"", "na", "n/a", "nan", "null", "none"})
# A spreadsheet saves true and false in its own language.
_TRUE_AND_FALSE = (
    "TRUE/FALSE WAHR/FALSCH VRAI/FAUX VERDADERO/FALSO VERDADEIRO/FALSO VERO/FALSO WAAR/ONWAAR "
    "SANT/FALSKT SAND/FALSK SANN/USANN TOSI/EPÄTOSI PRAWDA/FAŁSZ PRAVDA/NEPRAVDA IGAZ/HAMIS "
    "DOĞRU/YANLIŞ ИСТИНА/ЛОЖЬ"
)
SPREADSHEET_FLAGS = {
    word: flag
    for pair in _TRUE_AND_FALSE.casefold().split()
    for word, flag in zip(pair.split("/"), (True, False), strict=True)
}
FLAGS = {
    **SPREADSHEET_FLAGS,
    **dict.fromkeys(("t", "yes", "1", "1.0"), True),
    **dict.fromkeys(("f", "no", "0", "0.0"), False),
}
NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


class BadCell(AnalysisError):
    """Of a column's name, the problem, the row's label and that of any row to compare it with."""

    def __str__(self) -> str:
        return self.located("Row {}".format)

    def located(self, place: Callable[[Any], str], written: str = "") -> str:
        column, problem, row, *others = self.args
        compare = "".join(f" (compare {place(other)})" for other in others)
        return f"{place(row)}, column `{written or column}`{compare}: {problem}"


@contextmanager
def naming_rows(place: Callable[[Any], str]) -> Iterator[None]:
    """A fault then names its row as its file does."""
    try:
        yield
    except BadCell as fault:
        raise AnalysisError(fault.located(place)) from None


def refuse(wrong: pd.Series | np.ndarray, column: pd.Series, problem: str) -> None:
    """Raise for the first wrong cell, if any. `{}` in `problem` stands for its value."""
    if len(rows := np.flatnonzero(wrong)):
        problem = problem.replace("{}", shown(column.iloc[rows[0]]), 1)
        also = f" {len(rows):,} rows have this fault." if len(rows) > 1 else ""
        raise BadCell(column.name, problem + also, column.index[rows[0]])


def shown(value: Any) -> str:
    if pd.isna(value):
        return "an empty cell"
    text = as_text(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


def as_text(value: Any) -> str:
    """Spreadsheets hold every number as a float, so 7.0 is 7."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).strip()


def folded(value: Any) -> str:
    """What is left to compare when letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", as_text(value)).casefold().split())


def without_point(word: str) -> str:
    """pandas and R write 4 as 4.0 in a column that has empty cells."""
    return re.sub(r"^(-?[0-9]+)[.,]0$", r"\1", word)


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct names, alphabetical with numbers by size: four before twelve, n4 before n12."""

    def key(name: str) -> list[str | int]:
        parts = re.split(r"(\d+)", name.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)]

    return sorted(sorted(names.unique() if isinstance(names, pd.Series) else set(names)), key=key)


def each_value(column: pd.Series, convert: Callable[[Any], str | None]) -> pd.Series:
    """A column of text, converting each distinct value once."""
    codes, values = pd.factorize(column)
    before = values.tolist()
    after = [convert(value) for value in before]
    if after == before and column.dtype == "str":
        return column
    cells = pd.array(after, dtype="str").take(codes, allow_fill=True)
    return pd.Series(cells, column.index, name=column.name)


def names(column: pd.Series) -> pd.Series:
    return each_value(column, lambda value: as_text(value) or None)


def labels(column: pd.Series, allowed: Mapping[str, str], problem: str) -> pd.Series:
    """`allowed` gives the label for each folded spelling."""
    unknown = []

    def label(value: Any) -> str | None:
        key = folded(value)
        if key not in allowed and key not in EMPTY:
            unknown.append(value)
        return allowed.get(key)

    result = each_value(column, label)
    if unknown:
        refuse(column.isin(unknown), column, problem)
    return result


def flags(column: pd.Series, default: bool) -> pd.Series:
    if column.dtype == bool:
        return column
    spelled = labels(column, {k: str(v) for k, v in FLAGS.items()}, "{} must be true or false.")
    return spelled != "False" if default else spelled == "True"


def numbers(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan)
    else:
        codes, distinct = pd.factorize(column)
        text = pd.Series(distinct, dtype="str").str.strip().str.replace("−", "-")
        is_number = text.str.fullmatch(NUMBER)
        wrong = ~is_number & ~text.str.lower().isin(EMPTY)
        refuse(
            np.append(wrong, False)[codes],
            column,
            "{} is not a number. Write it without units or words.",
        )
        values = np.append(text.where(is_number).astype(float), np.nan)[codes]
    refuse(np.isinf(values), column, "{} is not a finite number. Correct it.")
    return pd.Series(values, column.index, name=column.name)


def whole_numbers(column: pd.Series, default: int | None = None, empty: bool = False) -> pd.Series:
    """With `empty`, cells may be empty, and the column is then of floats."""
    if column.dtype == "int64":
        return column
    values = numbers(column) if default is None else numbers(column).fillna(default)
    wrong = (values != values.round()) | (values.abs() > 2**53)
    if empty:
        wrong &= values.notna()
    refuse(wrong, column, "a whole number is needed, not {}. Correct it.")
    return values if values.hasnans else values.astype("int64")
