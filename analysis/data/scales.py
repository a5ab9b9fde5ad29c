"""From a file's units to ours, refusing values that are off their column's scale."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from categorylab.analysis.data import cells
from categorylab.analysis.data.cells import as_text, refuse
from categorylab.analysis.data.trials import feature_columns
from categorylab.analysis.errors import AnalysisError

# Past this, a lone feature is taken for a line's value in percent or pixels.
LONE_FEATURE_LIMIT = 10
# The most that may lie off a scale of 0 to 1 for that still to count as the feature's scale.
STRAY_SHARE = 0.1
# A value this many ranges from all the others, on at most this share of the rows, is a code.
CODE_DISTANCE, CODE_SHARE = 3, 0.25


def in_our_units(table: pd.DataFrame, divide: Mapping[str, float]) -> pd.DataFrame:
    """Dividing by 1 vouches for a column's values as they are."""
    features = feature_columns(table)
    converted = {}
    for name, divisor in divide.items():
        if (
            name not in (*features, "rating", "confidence", "rt_ms")
            or name not in table
            or not divisor > 0
        ):
            raise AnalysisError(
                f"--divide {name}={divisor:g}: name a feature, rating or rt_ms that the file has, "
                "and a number above 0."
            )
        written = cells.numbers(table[name])
        # Rounded so that 4.5 / 10 and 0.45 are the same number.
        converted[name] = written if divisor == 1 else (written / divisor).round(12)
        if name != "rt_ms" and divisor > 1 and (divisor == 100 or written.max() > divisor / 10):
            refuse(
                _already_shares(written, table, percent=divisor == 100),
                written,
                f"{{}} is on a scale of 0 to 1 already, and --divide {name}={divisor:g} would "
                "shrink it. Write the whole column from 0 to 1, and leave out the option.",
            )
    # In our own export, which has a `design`, the task wrote the stimuli, on a scale of its own.
    for name in features if "design" not in table else ():
        if divide.get(name) != 1:
            written = cells.numbers(table[name])
            values = converted.setdefault(name, written)
            _check_feature(
                values, written, table, lone=len(features) == 1, as_is=name not in divide
            )
    return table.assign(**converted)


def _check_feature(
    values: pd.Series, written: pd.Series, table: pd.DataFrame, lone: bool, as_is: bool
) -> None:
    name, x = values.name, values.to_numpy()
    own_scale = f"keep a scale of your own with --divide {name}=1."
    stray = _strays(x, lone)
    large = as_is and values.max() > LONE_FEATURE_LIMIT and written[stray].nunique() != 1
    if large and _already_shares(values, table, percent=False).any():
        refuse(
            x > 1,
            written,
            "{} is on another scale than the rows that run from 0 to 1. Write the whole column "
            f"from 0 to 1, or {own_scale}",
        )
    if as_is and lone and values[~stray].max() > LONE_FEATURE_LIMIT:
        refuse(
            x > 1,
            written,
            "a line's value runs from 0 to 1, and this is {}. Read percentages with --divide "
            f"x1=100, or {own_scale}",
        )
    if stray.any():
        rest, first = written[~stray], as_text(float(written[stray].iloc[0]))
        span = "are 0 or 1" if set(rest.dropna()) == {0, 1} else ""
        span = span or f"run from {rest.min():g} to {rest.max():g}"
        refuse(
            stray,
            written,
            f"{{}} is unlike the other values, which {span}. Correct it, leave out a code for "
            f"missing values with --keep '{name}!={first}', or {own_scale}",
        )


def _strays(x: np.ndarray, lone: bool) -> np.ndarray:
    """The few values off a scale that the others share: binary, 0 to 1, or their own."""
    filled = ~np.isnan(x)
    n, outside = int(filled.sum()), (x < 0) | (x > 1)
    few = max(n * STRAY_SHARE, n > 3)
    not_binary = filled & (x != 0) & (x != 1)
    if not_binary.sum() <= few and (outside.any() or (not lone and n * STRAY_SHARE >= 1)):
        return not_binary
    if not outside.any():
        return outside
    # One of several features may come from a scaling solution, and so pass 0 or 1 by a little.
    if outside.sum() <= few and (lone or ((x <= -0.9) | (x >= 2)).any()):
        return outside
    distinct, counts = np.unique(x[filled], return_counts=True)
    if len(distinct) > 2:
        for end, rest in ((0, distinct[1:]), (-1, distinct[:-1])):
            far = np.abs(rest - distinct[end]).min() > CODE_DISTANCE * np.ptp(rest)
            if far and counts[end] <= n * CODE_SHARE:
                return x == distinct[end]
    return np.zeros(len(x), bool)


def _already_shares(values: pd.Series, table: pd.DataFrame, percent: bool) -> np.ndarray:
    """Fractions among whole percentages, or that are all of someone's examples or tests."""
    fraction = ((values > 0) & (values < 1)).to_numpy()
    if not fraction.any() or (percent and not (values[~fraction] % 1 > 0).any()):
        return fraction
    keys = [table["participant"]]
    if "phase" in table or "category" in table:
        keys.append(table["phase"] if "phase" in table else table["category"].isna())
    highest = values.groupby(keys, dropna=False).transform("max")
    kinds = values.where(fraction).groupby(keys, dropna=False).transform("nunique")
    return fraction & ((highest <= 1) & (kinds > 1)).to_numpy()
