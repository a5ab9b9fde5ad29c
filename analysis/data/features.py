"""Features that a file gives in another way than as the columns x1 … xD."""

import pandas as pd

from categorylab.analysis.data import cells
from categorylab.analysis.data.cells import refuse
from categorylab.analysis.data.trials import feature_columns
from categorylab.analysis.errors import AnalysisError

PACKED = "x"


def from_one(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if "x0" not in table or "x1" not in table:
        return table
    names = {name: f"x{int(name[1:]) + 1}" for name in ("x0", *feature_columns(table))}
    notes.append(
        f"The features count from 0, so {', '.join(names)} are {', '.join(names.values())}."
    )
    return table.rename(columns=names)


def unpacked(table: pd.DataFrame) -> pd.DataFrame:
    """From one column that holds a digit for each feature, such as 011."""
    packed = cells.names(table[PACKED])
    refuse(
        ~packed.str.fullmatch("[0-9]{1,32}"),
        packed,
        "a digit for each feature, such as 011, is needed, not {}. For other names, give a table "
        "of their features with `items=`.",
    )
    width = int(packed.str.len().max())
    packed = packed.str.zfill(width)  # A spreadsheet drops leading zeros.
    features = {f"x{d + 1}": packed.str.slice(d, d + 1) for d in range(width)}
    return table.drop(columns=[PACKED, *feature_columns(table)]).assign(**features)


def joined(table: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """The features of `items` take the place of the table's own."""
    features = feature_columns(items)
    if "item" not in items and "name" not in table:  # as a study's spreadsheet of items has it
        items = items.rename(columns={"name": "item"})
    shared = [name for name in items if name in table and name not in (*features, "category")]
    if not features or not shared:
        raise AnalysisError(
            "The table of items needs x1, x2, … and a column that the trials have too, such as "
            f"`item`. It has {', '.join(items)}."
        )
    key = "item" if "item" in shared else shared[0]
    items = items[features].assign(item=cells.names(items[key])).drop_duplicates()
    if (again := items["item"][items["item"].duplicated()]).size:
        raise AnalysisError(f"The table of items gives {again.iloc[0]!r} twice, differently.")
    names = cells.names(table[key])
    row = pd.Index(items["item"]).get_indexer(names)
    refuse(
        row < 0, names, "{} is not in the table of items. Add it, or use `keep=` to leave it out."
    )
    with cells.naming_rows(lambda at: f"The item {items['item'][at]!r}"):
        values = {name: cells.numbers(items[name]).to_numpy()[row] for name in features}
    named = {} if "item" in table else {"item": names}
    return table.drop(columns=feature_columns(table)).assign(**values, **named)
