"""SOURCE: a stored study or a trial table file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from categorylab.experiment_server.cli.options import (
    database_option,
    encoding_option,
    name_value_pairs,
    sheet_option,
    simulated_option,
    studies_option,
)
from categorylab.experiment_server.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from categorylab.analysis.data.reading import TrialFile

_OPTIONS = (
    click.argument("source"),
    simulated_option,
    database_option,
    studies_option,
    click.option("--include-excluded", is_flag=True, help="Analyse excluded participants too."),
    click.option("--study-version", metavar="V", help="Only those who took this version."),
    click.option("--design", metavar="HASH", help="Only those who took this design."),
    click.option(
        "--keep",
        multiple=True,
        metavar="COLUMN=V1,V2",
        help="Only the rows with one of these values; with != only the others.",
    ),
    click.option(
        "--column",
        multiple=True,
        metavar="OURS=YOURS",
        help="A file's name for a column, as in participant=subject.",
    ),
    click.option(
        "--label",
        multiple=True,
        metavar="OURS=YOURS",
        help="A file's word for a category or phase, as in A=Blicket.",
    ),
    click.option(
        "--divide", multiple=True, metavar="COLUMN=N", help="A file's units, as in rating=100."
    ),
    click.option("--decimal", metavar=".|,", help="A file's decimal mark, if it is ambiguous."),
    encoding_option,
    sheet_option,
)


@dataclass
class Source:
    """`notes` are for the reader of the results; loading has printed them to stderr."""

    name: str
    trials: "pd.DataFrame"
    participants: "pd.DataFrame | None"
    provenance: dict[str, Any]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SourceOptions:
    name: str
    simulated: bool = False
    database: str | None = None
    studies_folder: Path | None = None
    include_excluded: bool = False
    version_rules: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    file_options: dict[str, Any] = field(default_factory=dict)

    def load(self, name: str | None = None) -> Source:
        """SOURCE, or another one read the same way, but in all its versions."""
        from categorylab.analysis.data.reading import read_file

        keep = self.keep if name else (*self.keep, *self.version_rules)
        name = name or self.name
        if self._is_file(name):
            found = read_file(name, keep=keep, **self.file_options)
            if self.simulated and "simulated" in found.trials and not found.trials["simulated"][0]:
                raise UserError(f"{name} holds real participants. Leave out --simulated.")
        else:
            found = self._stored(name, keep)
        trials, participants, notes = found.trials, found.participants, found.notes
        if self.include_excluded and (n := trials["participant"][~trials["included"]].nunique()):
            notes.append(f"As asked, excluded participants with trials are let in: {n:,}.")
            trials, participants = _all_included(trials, participants)
        notes += _pooled_designs(trials)
        for note in notes:
            click.echo(note, err=True)
        given = {"simulated": self.simulated, "include_excluded": self.include_excluded}
        given_too = {key: value for key, value in (given | {"keep": keep}).items() if value}
        # Without the database's URL, which may hold a password.
        provenance = {"source": name, **given_too, **self.file_options}
        return Source(name, trials, participants, provenance, notes)

    def _is_file(self, name: str) -> bool:
        path = Path(name)
        looks_like_a_path = path.name != name or bool(path.suffix)
        if looks_like_a_path and not path.exists():
            raise UserError(f"There is no file or folder {name}.")
        if looks_like_a_path or not path.exists():
            return looks_like_a_path

        from categorylab.experiment_server.catalogue.files import study_files

        if name not in study_files(self.studies_folder):
            return True
        click.echo(f"Using the stored study {name}. For the folder, write ./{name}.", err=True)
        return False

    def _stored(self, name: str, keep: tuple[str, ...]) -> "TrialFile":
        from categorylab.analysis.data.reading import TrialFile, empty_responses
        from categorylab.analysis.data.selection import chosen_participants, matching_rows
        from categorylab.analysis.data.trials import prepare_trials
        from categorylab.experiment_server.export import load_study

        every, participants = load_study(name, self.database, self.simulated)
        trials, notes = every, []
        if self.file_options:
            notes.append(f"{name} is a stored study, so the options for files do not apply to it.")
        if keep:
            trials = every[matching_rows(every, keep, name)]
            people = every["participant"], trials["participant"]
            participants = chosen_participants(participants, keep, *people)
            notes.append(f"Kept the {len(trials):,} of {len(every):,} rows with {', '.join(keep)}.")
        trials = prepare_trials(trials)
        return TrialFile(trials, participants, notes + empty_responses(trials))


def _all_included(
    trials: "pd.DataFrame", participants: "pd.DataFrame | None"
) -> "tuple[pd.DataFrame, pd.DataFrame | None]":
    if participants is not None:
        has_trials = participants["participant"].isin(trials["participant"].unique())
        participants = participants.assign(included=participants["included"] | has_trials)
    return trials.assign(included=True), participants


def _pooled_designs(trials: "pd.DataFrame") -> list[str]:
    if "design" not in trials:
        return []
    described = []
    people = trials[~trials["participant"].duplicated() & trials["included"]]
    for design, own in people.groupby("design", sort=False):
        versions = sorted(own["study_version"].unique()) if "study_version" in own else []
        taken = f", version {' and '.join(map(str, versions))}" if versions else ""
        described.append(f"{design} (n = {len(own):,}{taken})")
    if len(described) < 2:
        return []
    return [
        f"This pools participants who took {len(described)} different designs of the study: "
        f"{', '.join(described)}. To analyse one, add --design or --study-version."
    ]


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds SOURCE and its options, and hands the command one argument, `source`."""

    @wraps(command)
    def gather(**given: Any) -> Any:
        versions = {name: given.pop(name) for name in ("study_version", "design")}
        source = SourceOptions(
            given.pop("source"),
            given.pop("simulated"),
            given.pop("database"),
            given.pop("studies_folder"),
            given.pop("include_excluded"),
            tuple(f"{name}={value}" for name, value in versions.items() if value),
            given.pop("keep"),
            _file_options(given),
        )
        return command(source=source, **given)

    for option in reversed(_OPTIONS):
        gather = option(gather)
    return gather


def _file_options(given: dict[str, Any]) -> dict[str, Any]:
    """Takes them out of `given`, as keyword arguments of `read_trials`."""
    options = {name: given.pop(name) for name in ("decimal", "encoding", "sheet")}
    options["labels"] = name_value_pairs("label", given.pop("label"), repeats=True)
    options["columns"] = {
        k: v for k, (v,) in name_value_pairs("column", given.pop("column")).items()
    }
    divisors = name_value_pairs("divide", given.pop("divide"))
    try:
        options["divide"] = {name: float(n) for name, (n,) in divisors.items()}
    except ValueError:
        raise click.UsageError("Write --divide COLUMN=N with a number, as in x1=100.") from None
    return {name: value for name, value in options.items() if value}
