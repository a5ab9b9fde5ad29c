"""From another lab's labels and decimal marks to ours. Tables here hold text."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.data import cells
from categorylab.analysis.data.cells import folded, refuse
from categorylab.analysis.data.trials import CHOICES, PHASES, feature_columns, is_standard
from categorylab.analysis.errors import AnalysisError

NUMBER_COLUMNS = ("trial", "rating", "count", "rt_ms")
# Names and hashes that may look like numbers.
TEXT_COLUMNS = ("study", "design", "exclusion_reason", "ended_by", "gender", "recruiter_id")

_COMMA_NUMBER = r"[+\-−]?[0-9]*,[0-9]+(?:[eE][+-]?[0-9]+)?"
_MAYBE_THOUSANDS = r"[+\-−]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_PLAIN_WHOLE = r"-?(?:0|[1-9][0-9]{0,14})"
_PLAIN_NUMBER = _PLAIN_WHOLE + r"(?:\.[0-9]+(?:e-?[0-9]+)?|e-[0-9]+)?"
_MIXED_MARKS = (
    "{} is marked unlike other numbers in the file. Use either decimal points or decimal commas, "
    "and no thousands separators."
)


def with_our_labels(table: pd.DataFrame, labels: Mapping[str, str | Sequence[str]]) -> pd.DataFrame:
    """`labels` gives, for each of our labels and phases, the file's word or words for it."""
    for_choice: dict[str, str] = {}
    for_phase: dict[str, str] = {}
    for ours, theirs in labels.items():
        label = (CHOICES | PHASES).get(folded(ours))
        if label is None:
            raise AnalysisError(
                f"Write --label OURS=YOURS, where OURS is A, B, not-A, study, learn or test, not "
                f"`{ours}`."
            )
        words = for_phase if label in PHASES else for_choice
        for word in [theirs] if isinstance(theirs, str | int) else theirs:
            if words.setdefault(folded(word), label) != label:
                raise AnalysisError(f"--label gives `{word}` two meanings. Keep one.")
    by_column = dict.fromkeys(("category", "choice", "most_likely"), for_choice)
    by_column["phase"] = for_phase
    return table.assign(
        **{name: _relabelled(table[name], by_column[name]) for name in table if by_column.get(name)}
    )


def _relabelled(column: pd.Series, words: dict[str, str]) -> pd.Series:
    # pandas writes the labels 1 and 2 as 1.0 and 2.0 in a column with empty cells.
    words = {f"{word}.0": label for word, label in words.items() if word.isdigit()} | words
    return cells.each_value(column, lambda value: words.get(folded(value), value))


def refuse_thousands_points(table: pd.DataFrame, file: np.ndarray, doubted: np.ndarray) -> None:
    """Refuse 1.234 in the `doubted` rows, unless another number in its file has a decimal point."""
    if not doubted.any():
        return
    like_thousands, telling = {}, np.zeros(len(table), bool)
    for name in _numeric(table):
        has_point = table[name].str.contains(".", regex=False).to_numpy()
        if has_point.any():
            like_thousands[name] = has_point & table[name].str.fullmatch(_MAYBE_THOUSANDS)
            telling |= has_point & ~like_thousands[name].to_numpy()
    unsettled = doubted & ~np.isin(file, np.unique(file[telling]))
    for name, rows in like_thousands.items():
        refuse(rows & unsettled, table[name], _unsettled("point", "."))


def _unsettled(name: str, mark: str) -> str:
    return (
        f"the {name} in {{}} may mark decimals or thousands. For decimals add --decimal '{mark}', "
        "and otherwise save the file without thousands separators."
    )


def _numeric(table: pd.DataFrame) -> list[str]:
    return [name for name in (*feature_columns(table), *NUMBER_COLUMNS) if name in table]


def with_decimal_points(table: pd.DataFrame, file: np.ndarray, mark: str | None) -> pd.DataFrame:
    """Read commas as decimal marks in the files that have no other kind. `file` is by row."""
    if mark not in (None, ".", ","):
        raise AnalysisError(f"The decimal mark is a point or a comma, not {mark!r}.")
    numeric = _numeric(table)
    has_comma = {name: table[name].str.contains(",", regex=False) for name in numeric}
    if mark == "." or (mark is None and not any(rows.any() for rows in has_comma.values())):
        return table

    def in_files_with(rows: np.ndarray) -> np.ndarray:
        return np.isin(file, np.unique(file[rows]))

    commas = {name: table[name].str.fullmatch(_COMMA_NUMBER).to_numpy() for name in numeric}
    points = {name: table[name].str.contains(".", regex=False).to_numpy() for name in numeric}
    if mark is None:
        any_comma, any_point = (np.any(list(marks.values()), axis=0) for marks in (commas, points))
        mixed = in_files_with(any_comma) & in_files_with(any_point)
        n_commas, n_points = (
            sum(rows[mixed].sum() for rows in m.values()) for m in (commas, points)
        )
        rarer = commas if n_commas <= n_points else points
        telling = [commas[n] & ~table[n].str.fullmatch(_MAYBE_THOUSANDS) for n in numeric]
        settled = in_files_with(np.any(telling, axis=0))
        for name in numeric:
            refuse(rarer[name] & mixed, table[name], _MIXED_MARKS)
        for name in numeric:
            refuse(commas[name] & ~settled, table[name], _unsettled("comma", ","))
    else:
        for name in numeric:
            refuse(points[name], table[name], "{} has a point, but the decimal mark is a comma.")
    # Further columns follow the file, if they hold nothing but numbers.
    for name in table:
        if not is_standard(name) and name not in TEXT_COLUMNS:
            is_comma = table[name].str.fullmatch(_COMMA_NUMBER)
            if (is_comma | table[name].str.fullmatch(_PLAIN_WHOLE) | table[name].isna()).all():
                commas[name] = is_comma
    return table.assign(
        **{
            name: table[name].mask(rows, table[name].str.replace(",", ".", regex=False))
            for name, rows in commas.items()
            if rows.any()
        }
    )


def one_spelling(conditions: pd.Series, notes: list[str]) -> pd.Series:
    """Conditions that differ only in case or spacing are one: in lower case, or as most have it."""
    spellings: dict[str, list[str]] = {}
    for name in cells.names(conditions).value_counts().index:
        spellings.setdefault(folded(name), []).append(name)
    chosen = {key: key if key in names else names[0] for key, names in spellings.items()}
    for key, names in spellings.items():
        if len(names) > 1:
            notes.append(f"Read {' and '.join(map(repr, names))} as one condition, {chosen[key]}.")
    return cells.each_value(conditions, lambda name: chosen.get(folded(name)))


def as_written(column: pd.Series) -> pd.Series:
    """A further column as numbers or flags where every cell plainly is one; 007 is not."""
    if column.dtype != "str" or column.name in TEXT_COLUMNS:
        return column
    values = pd.Series(column.unique()).dropna()
    if values.empty or values.str.fullmatch(_PLAIN_NUMBER).all():
        whole = not column.hasnans and values.str.fullmatch(_PLAIN_WHOLE).all()
        return cells.numbers(column).astype("int64" if whole else float)
    if all(folded(value) in cells.SPREADSHEET_FLAGS for value in values):
        flags = cells.flags(column, default=False)
        return flags.astype("boolean").mask(column.isna()) if column.hasnans else flags
    return column
