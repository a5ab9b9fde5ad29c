"""What a contrast gives back."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from categorylab.analysis.data.factors import Factors
from categorylab.analysis.data.headcount import Headcount
from categorylab.analysis.errors import AnalysisError

ALL_CONDITIONS = "all conditions"
MOST_CONDITIONS = 12
QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}


class NothingToAnalyse(AnalysisError):
    """The table is valid, but it holds nothing to analyse."""


@dataclass(frozen=True)
class Contrast:
    """The tables of one analysis, by name, and sentences on what it assumed or could not do."""

    tables: dict[str, pd.DataFrame]
    notes: list[str]
    trials: pd.DataFrame  # of the participants who were analysed
    left_out: Headcount  # of everyone
    simulated: bool
    options: dict[str, str]  # as they took effect, in words
    critical_range: tuple[float, float] | None = None  # in the units of x1
    factors: Factors = field(default_factory=dict)

    def rows(self, table: str, **labels: str) -> list[Any]:
        """The rows that have these labels, and none if there is no such table."""
        rows = self.tables[table].itertuples() if table in self.tables else ()
        return [row for row in rows if all(getattr(row, k) == v for k, v in labels.items())]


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

    def __contains__(self, table: str) -> bool:
        return table in self._parts

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except AnalysisError as error:
            self.notes.append(f"No {what}. {error}")

    def __getitem__(self, table: str) -> pd.DataFrame:
        return pd.concat(self._parts[table], ignore_index=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: self[name] for name in self._parts}
