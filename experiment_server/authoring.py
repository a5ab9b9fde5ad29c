"""Making, checking and previewing a study from Python, as the commands of the same names do.

Each imports what only it needs, so that `check` waits for neither the database nor the templates.
"""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from categorylab.experiment_server.catalogue.advice import advice
from categorylab.experiment_server.catalogue.files import find_study_file, read_study, study_files
from categorylab.experiment_server.catalogue.outline import in_words
from categorylab.experiment_server.study.settings import Study


@dataclass(frozen=True, repr=False)
class Checked:
    """A sound study. `notes` are on what its author probably did not mean."""

    name: str
    study: Study
    notes: list[str]

    def lines(self, outline: bool = True) -> list[str]:
        cells = ", ".join(f"{cell.name} (quota {cell.quota})" for cell in self.study.conditions)
        more = [*(in_words(self.study) if outline else ()), *(f"Note: {n}" for n in self.notes)]
        return [f"{self.name}: OK. Conditions: {cells}.", *(f"  {line}" for line in more)]

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def new(name: str, base: str, *, studies_folder: str | Path = "studies") -> Path:
    """Copy the study `base` into your studies folder, with every text written out."""
    from categorylab.experiment_server.catalogue.copies import editable_copy, write_new

    folder = Path(studies_folder)
    return write_new(editable_copy(find_study_file(base, folder)), folder, name)


def check(
    study: str | Path, output: str | Path | None = None, *, studies_folder: str | Path = "studies"
) -> Checked:
    """Read a study by its name or path, and raise an error that lists every mistake.

    `output` is an HTML file for the sheet of its phases and items.
    """
    name, folder = str(study), Path(studies_folder)
    read = read_study(
        Path(name) if name.lower().endswith(".toml") else find_study_file(name, folder)
    )
    checked = Checked(name, read, list(advice(read, study_files(folder))))
    if output:
        write_sheet([checked], Path(output))
    return checked


def write_sheet(studies: Iterable[Checked], file: Path) -> None:
    from categorylab.experiment_server.web.sheet import sheet_page

    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(sheet_page({one.name: one.study for one in studies}), encoding="utf-8")


def preview(
    study: str,
    url: str = "http://127.0.0.1:8000",
    *,
    database: str | None = None,
    studies_folder: str | Path = "studies",
) -> dict[str, str]:
    """A preview link for each condition, on the running server at `url`."""
    from categorylab.experiment_server.recruiting.links import preview_links
    from categorylab.experiment_server.storage.database import open_database

    read = read_study(find_study_file(study, Path(studies_folder)))
    with closing(open_database(database, create=True)) as opened:
        return preview_links(opened, f"{url.rstrip('/')}/s/{study}", study, read)
