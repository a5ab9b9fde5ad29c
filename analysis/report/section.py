"""A part of the results: what it found, its text, its figures and its tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from categorylab.analysis.report.tables import Shown


@dataclass(frozen=True)
class Illustration:
    """Drawn only when it is wanted."""

    name: str
    title: str
    note: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Section:
    """Text is escaped unless it is `Markup`. `findings` open the page, a sentence or two each."""

    title: str
    findings: Sequence[str] = ()
    paragraphs: Sequence[str] = ()
    figures: Sequence[Illustration] = ()
    tables: Sequence[Shown] = ()
    references: Sequence[str] = ()  # keys of `references.REFERENCES`
    pictures: Sequence["Pictures"] = ()

    def __bool__(self) -> bool:
        return bool(self.paragraphs or self.figures or self.tables or self.pictures)


@dataclass(frozen=True)
class Pictures:
    """Stimuli as participants saw them: rows under a heading, of a caption and its HTML each."""

    title: str
    note: str
    rows: dict[str, list[tuple[str, str]]]
