"""Result tables as people read them, for the terminal and the page alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from categorylab.analysis.report.numbers import (
    interval,
    number,
    probability,
    short,
)

Cell = Callable[[Any], str] | str  # of a row; or the name of a column of text


@dataclass(frozen=True)
class Layout:
    title: str
    columns: dict[str, Cell]
    note: str = ""
    reshape: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table
    fewest_rows: int = 1  # with fewer, the text says it all


@dataclass(frozen=True)
class Shown:
    name: str
    title: str
    headers: list[str]
    is_text: list[bool]
    rows: list[list[str]]
    note: str


T_TEST: dict[str, Cell] = {
    "t": lambda r: number(r.t),
    "df": lambda r: short(r.df),
    "p": lambda r: probability(r.p),
}


def welch_columns(decimals: int) -> dict[str, Cell]:
    return {
        "n": lambda r: f"{r.n_first}, {r.n_second}",
        "Difference [95% CI]": lambda r: (
            f"{number(r.difference, decimals)} {interval(r.low, r.high, decimals)}"
        ),
        **T_TEST,
        "d [95% CI]": lambda r: f"{number(r.d)} {interval(r.d_low, r.d_high)}",
    }


def shown(tables: Mapping[str, pd.DataFrame], layouts: Mapping[str, Layout | None]) -> list[Shown]:
    """A table without a layout is too long to read, and is only written as CSV."""
    found = []
    for name, layout in layouts.items():
        if layout is None or len(tables.get(name, ())) < layout.fewest_rows:
            continue
        table = layout.reshape(tables[name])
        rows = list(table.itertuples())
        columns = {
            header: [
                str(getattr(row, cell)) if isinstance(cell, str) else cell(row) for row in rows
            ]
            for header, cell in layout.columns.items()
        }
        # A column that says nothing is left out, and a label that all rows share joins the title.
        same = {h: cells[0] for h, cells in columns.items() if len(set(cells)) == 1}
        dropped = [h for h, cell in same.items() if h in ("Stage", "Condition") or cell == "–"]
        if same.get("Measure", "?") in layout.title.lower():
            dropped.append("Measure")
        title = layout.title + (f", in {same['Stage']}" if "Stage" in same else "")
        headers = [header for header in columns if header not in dropped]
        is_text = [isinstance(layout.columns[header], str) for header in headers]
        cells = [list(row) for row in zip(*(columns[header] for header in headers), strict=True)]
        found.append(Shown(name, title, headers, is_text, cells, layout.note))
    return found
