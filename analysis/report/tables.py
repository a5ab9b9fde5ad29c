"""Result tables as people read them, for the terminal and the page alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from categorylab.analysis.report.numbers import UNDEFINED, filled

Cell = Callable[[Any], str] | str  # of a row; or a template, which without a format is text
USUAL: dict[str, Cell] = {
    "Response": "{response_type}",
    "n": "{n:short}",
    "Reached it": "{n_reached:d} of {n:d}",
    "t": "{t:number}",
    "F": "{F:number}",
    "df": "{df:short}",
    "p": "{p:probability}",
    "p (Holm)": "{p_holm:probability}",
    "Partial η²": "{partial_eta_squared:bounded}",
}


def usual(*headers: str) -> dict[str, Cell]:
    """Any other header is the text column of that name."""
    return {header: USUAL.get(header, f"{{{header.lower()}}}") for header in headers}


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


def difference(decimals: int) -> str:
    return "{difference:#} [{low:#}, {high:#}]".replace("#", f"number.{decimals}")


def welch_columns(decimals: int) -> dict[str, Cell]:
    return {
        "n": "{n_first:d}, {n_second:d}",
        "Difference [95% CI]": difference(decimals),
        **usual("t", "df", "p"),
        "d [95% CI]": "{d:number} [{d_low:number}, {d_high:number}]",
    }


def shown(tables: Mapping[str, pd.DataFrame], layouts: Mapping[str, Layout | None]) -> list[Shown]:
    """A table without a layout is too long to read, and is only written as CSV."""
    found = []
    for name, layout in layouts.items():
        if layout is None or len(tables.get(name, ())) < layout.fewest_rows:
            continue
        rows = list(layout.reshape(tables[name]).itertuples())
        columns = {
            header: [filled(cell, row) if isinstance(cell, str) else cell(row) for row in rows]
            for header, cell in layout.columns.items()
        }
        # A column that says nothing is left out, and a label that all rows share joins the title.
        same = {h: cells[0] for h, cells in columns.items() if len(set(cells)) == 1}
        dropped = [
            h for h, cell in same.items() if h in ("Stage", "Condition") or cell == UNDEFINED
        ]
        if same.get("Measure", "?") in layout.title.lower():
            dropped.append("Measure")
        title = layout.title + (f", in {same['Stage']}" if "Stage" in same else "")
        headers = [header for header in columns if header not in dropped]
        is_text = [isinstance(c, str) and ":" not in c for c in map(layout.columns.get, headers)]
        cells = [list(row) for row in zip(*(columns[header] for header in headers), strict=True)]
        found.append(Shown(name, title, headers, is_text, cells, layout.note))
    return found
