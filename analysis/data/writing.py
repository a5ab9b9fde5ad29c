"""Writing result tables."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

# Text that already has apostrophes there gets one more, so that reading can undo the change.
FORMULA_START = r"'*[=+\-@\t\r]"
_FORMULA = re.compile(FORMULA_START)


def write_csv(table: pd.DataFrame, path: str | Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.rename(columns=_as_text)
    for name in safe.select_dtypes(["object", "string", "category"]):
        if any(_as_text(value) is not value for value in safe[name].unique()):
            safe[name] = safe[name].astype(object).map(_as_text)
    safe.to_csv(path, index=False, encoding="utf-8")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
