"""What a contrast gives back."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from categorylab.analysis.data.headcount import Headcount
from categorylab.analysis.errors import AnalysisError


class NothingToAnalyse(AnalysisError):
    """The table is valid, but neither paper's analysis can be made of it."""


@dataclass(frozen=True)
class Contrast:
    """The tables of one analysis, by name, and sentences on what it assumed or could not do."""

    kind: Literal["lines", "plankton"]
    tables: dict[str, pd.DataFrame]
    notes: list[str]
    trials: pd.DataFrame  # of the participants who were analysed
    left_out: Headcount
    simulated: bool
    options: dict[str, str]  # as they took effect, in words
    critical_range: tuple[float, float] | None = None  # in the units of x1

    def by_condition(self) -> dict[str, dict[str, pd.DataFrame]]:
        """For each condition, its rows of the tables that have any."""
        parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
        for name, table in self.tables.items():
            if "condition" in table:
                for condition, rows in table.groupby("condition", sort=False):
                    parts[condition][name] = rows
        return dict(parts)


@dataclass
class Findings:
    """Collects rows and notes, so that a test with too little data does not stop the others."""

    notes: list[str] = field(default_factory=list)
    _parts: dict[str, list[pd.DataFrame]] = field(default_factory=lambda: defaultdict(list))

    def add(self, table: str, rows: pd.DataFrame | dict[str, Any], **labels: Any) -> None:
        """Append rows, with `labels` as their first columns."""
        frame = pd.DataFrame([rows]) if isinstance(rows, dict) else rows
        if len(frame):
            self._parts[table].append(frame.assign(**labels)[[*labels, *frame.columns]])

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except AnalysisError as error:
            self.notes.append(f"No {what}. {error}")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: pd.concat(parts, ignore_index=True) for name, parts in self._parts.items()}
