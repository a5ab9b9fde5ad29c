"""A contrast with its sections, to show or to write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup
from matplotlib.figure import Figure

from categorylab.analysis.data.writing import write_csv
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.report.section import Section
from categorylab.analysis.stats.result import Contrast


@dataclass(frozen=True, repr=False)
class Results(Contrast):
    sections: Sequence[Section] = ()
    possible_tables: Sequence[str] = ()

    @property
    def figures(self) -> list[str]:
        """The names that `figure` takes."""
        return [one.name for section in self.sections for one in section.figures]

    def figure(self, name: str | None = None) -> Figure:
        """One of `figures`, by default the main one."""
        known = {one.name: one for section in self.sections for one in section.figures}
        if (name := name or next(iter(known), "")) not in known:
            raise AnalysisError(f"These results have the figures: {', '.join(known) or 'none'}.")
        figure = known[name].draw()
        if self.simulated:  # A figure travels without its page.
            figure.suptitle("Simulated data", x=0.01, ha="left", size=8)
        return figure

    def __repr__(self) -> str:
        """The results in APA style, and the notes."""
        opening = ["These data are simulated."] * self.simulated + [str(self.left_out)]
        said = [text for section in self.sections for text in section.paragraphs]
        plain = [text.striptags() if isinstance(text, Markup) else text for text in said]
        return "\n\n".join([*opening, *plain, *self.notes]) + "\n"

    def write(self, folder: str | Path, reword: Callable[[str], str] = str) -> list[str]:
        """Write a CSV for each table, and results.txt.

        Returns the files of other tables that an earlier run left there.
        """
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")
        (folder / "results.txt").write_text(reword(str(self)), encoding="utf-8")
        others = [f"{name}.csv" for name in self.possible_tables if name not in self.tables]
        return [name for name in dict.fromkeys(others) if (folder / name).exists()]
