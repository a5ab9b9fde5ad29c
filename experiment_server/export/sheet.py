"""A table of the export: described columns, and rows that come a page at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import pyarrow as pa

from categorylab.experiment_server.tasks.base import Column

PAGE_ROWS = 10_000
PAGE_SESSIONS = 500
# For each type that a column may have: Arrow's type, and the codebook's word for it.
TYPES = {
    str: (pa.string(), "text"),
    int: (pa.int64(), "whole number"),
    float: (pa.float64(), "number"),
    bool: (pa.bool_(), "true or false"),
    datetime: (pa.timestamp("s", "UTC"), "time (UTC)"),
}


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: Mapping[str, Column]
    n_rows: int
    pages: Callable[[], Iterator[Mapping[str, pa.Array]]]
    tick: Callable[[int], object] = lambda n_rows: None  # told of the rows as they are taken

    @classmethod
    def from_records(
        cls, name: str, columns: Mapping[str, Column], records: Sequence[Mapping[str, Any]]
    ) -> Self:
        return cls(name, columns, len(records), lambda: iter([arrays(columns, records)]))

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, TYPES[column.type][0]) for name, column in self.columns.items()])

    def batches(self) -> Iterator[pa.RecordBatch]:
        for page in self.pages():
            batch = pa.record_batch([page[name] for name in self.columns], schema=self.schema)
            yield batch
            self.tick(len(batch))

    def whole(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.schema)


def array(values: Sequence[Any], column: Column) -> pa.Array:
    return pa.array(values, TYPES[column.type][0])


def arrays(
    columns: Mapping[str, Column], records: Sequence[Mapping[str, Any]]
) -> dict[str, pa.Array]:
    """A record may lack a column, and may hold more."""
    return {
        name: array([record.get(name) for record in records], column)
        for name, column in columns.items()
    }


def session_pages(n_rows: Mapping[int, int]) -> Iterator[list[int]]:
    """The sessions that have rows, in groups small enough to hold in memory."""
    page: list[int] = []
    size = 0
    for session, n in n_rows.items():
        if n:
            page.append(session)
            size += n
        if size >= PAGE_ROWS or len(page) >= PAGE_SESSIONS:
            yield page
            page, size = [], 0
    if page:
        yield page


def codebook(sheets: Sequence[Sheet]) -> Sheet:
    columns = {
        "table": Column(str, "The table that holds the column."),
        "column": Column(str, "The column's name."),
        "type": Column(str, "What kind of value it holds."),
        "meaning": Column(str, "What the value means."),
    }
    described = {sheet.name: sheet.columns for sheet in sheets} | {"codebook": columns}
    records = [
        {"table": table, "column": name, "type": TYPES[column.type][1], "meaning": column.meaning}
        for table, own in described.items()
        for name, column in own.items()
    ]
    return Sheet.from_records("codebook", columns, records)
