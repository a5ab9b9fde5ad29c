"""Where trials come from: a file or folder, a stored study, or a DataFrame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, wraps
from inspect import signature
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from categorylab.analysis.data.factors import Factors, factor_levels
from categorylab.analysis.data.headcount import Headcount
from categorylab.analysis.data.labels import with_our_labels
from categorylab.analysis.data.reading import ReadOptions, TrialFile, read_file, read_table
from categorylab.analysis.data.trials import is_export, summary
from categorylab.analysis.errors import AnalysisError, notes_log

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Source:
    """Trials with what is known about them. `notes` are for the reader of the results."""

    name: str
    trials: pd.DataFrame
    participants: pd.DataFrame | None
    notes: list[str]
    simulated: bool = False
    # Finds the study's definitions by version, and only when asked, since few analyses need them.
    versions: Callable[[], dict[int, Any]] = dict

    @cached_property
    def studies(self) -> dict[int, Any]:
        """The definitions of the versions that these participants took, the latest last."""
        taken = set(self.trials["study_version"].unique()) if is_export(self.trials) else ()
        return {n: study for n, study in sorted(self.versions().items()) if n in taken}

    def factors(self, columns: Factors | Sequence[str] = ()) -> Factors:
        """From these columns, or else from the study's file."""
        if columns:
            return factor_levels(self.trials, columns)
        studies = self.studies.values()
        return {one.name: one.levels() for study in studies for one in study.conditions}

    @property
    def task(self) -> str | None:
        """What a stored study or an export says that it is."""
        if is_export(self.trials) and "task" in self.trials:
            tasks = set(self.trials["task"].unique())
        else:
            tasks = {study.task for study in self.studies.values()}
        return tasks.pop() if len(tasks) == 1 else None


SourceLike: TypeAlias = str | Path | pd.DataFrame | Source


def load_source(
    source: SourceLike,
    *,
    simulated: bool = False,
    database: str | None = None,
    studies_folder: str | Path = "studies",
    include_excluded: bool = False,
    study_version: int | str | None = None,
    design: str | None = None,
    keep: str | Sequence[str] = (),
    **how: Any,
) -> Source:
    """Load a path, a stored study's name or a DataFrame, and log what was read.

    The further arguments are those of `read_trials`.
    """
    if isinstance(source, Source):
        return source
    chosen = {"study_version": study_version, "design": design}
    keep = [keep] if isinstance(keep, str) else list(keep)
    keep += [f"{column}={value}" for column, value in chosen.items() if value]
    if isinstance(source, pd.DataFrame):
        loaded = _source("this study", read_table(source, keep=keep, **how))
    elif _is_path(source, Path(studies_folder)):
        found = read_file(source, keep=keep, **how)
        loaded = replace(_source(str(source), found), versions=lambda: _exported(found.folder))
    else:
        loaded = _stored(str(source), database, simulated, keep, bool(how))
    if simulated and not loaded.simulated and "simulated" in loaded.trials:
        raise AnalysisError(f"{loaded.name} holds real participants. Leave out `simulated=True`.")
    if simulated and not loaded.simulated:  # A file need not have the column that says so.
        loaded = replace(loaded, trials=loaded.trials.assign(simulated=True), simulated=True)
    if include_excluded:
        loaded = _all_included(loaded)
    loaded.notes.extend(_pooled_designs(loaded.trials))
    told = list(loaded.notes)
    if not isinstance(source, pd.DataFrame):  # whose owner has it before them
        told.insert(0, summary(loaded.trials))
    if (headcount := Headcount(loaded.trials, loaded.participants)).n:
        told.append(str(headcount))
    for note in told:
        notes_log.warning(note)
    return loaded


_OPTIONS = {*signature(load_source).parameters, *(field.name for field in fields(ReadOptions))}


def source_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Takes those of `load_source` out of a call's keyword arguments."""
    return {name: arguments.pop(name) for name in _OPTIONS & set(arguments)}


def takes_source(function: Callable[..., Result], in_place: bool = False) -> Callable[..., Result]:
    """Let a function of a trial table take any source, and the arguments of `load_source`.

    With `in_place`, a DataFrame without such arguments keeps its index and its order.
    """

    @wraps(function)
    def with_source(trials: SourceLike, *args: Any, **kwargs: Any) -> Result:
        how = source_arguments(kwargs)
        if in_place and isinstance(trials, pd.DataFrame) and not how:
            return function(with_our_labels(trials, {}, [], in_part=True), *args, **kwargs)
        return function(load_source(trials, **how).trials, *args, **kwargs)

    return with_source


def _source(name: str, found: TrialFile) -> Source:
    simulated = "simulated" in found.trials and bool(found.trials["simulated"].any())
    return Source(name, found.trials, found.participants, found.notes, simulated)


def _is_path(source: str | Path, studies_folder: Path) -> bool:
    path = Path(source)
    if isinstance(source, Path) or path.name != source or path.suffix:
        return True
    if not path.exists():
        return False

    from categorylab.experiment_server.catalogue.files import study_files

    if source not in study_files(studies_folder):
        return True
    notes_log.warning(f"Using the stored study {source}. For the folder, write ./{source}.")
    return False


def _stored(
    name: str, database: str | None, simulated: bool, keep: list[str], file_options: bool
) -> Source:
    from categorylab.experiment_server.export import load_study
    from categorylab.experiment_server.export.definitions import stored_definitions

    trials, participants = load_study(name, database, simulated)
    found = read_table(trials, participants, name, keep=keep)
    if file_options:
        found.notes.append(f"{name} is a stored study, so the options for files do not apply.")
    return replace(_source(name, found), versions=lambda: stored_definitions(name, database))


def _exported(folder: Path | None) -> dict[int, Any]:
    if folder is None:
        return {}

    from categorylab.experiment_server.export.definitions import exported_definitions

    return exported_definitions(folder)


def _all_included(source: Source) -> Source:
    trials, participants = source.trials, source.participants
    if n := trials.loc[~trials["included"], "participant"].nunique():
        source.notes.append(f"As asked, excluded participants with trials are let in: {n:,}.")
    if participants is not None:
        has_trials = participants["participant"].isin(trials["participant"].unique())
        participants = participants.assign(included=participants["included"] | has_trials)
    return replace(source, trials=trials.assign(included=True), participants=participants)


def _pooled_designs(trials: pd.DataFrame) -> list[str]:
    if not is_export(trials):
        return []
    people = trials[~trials["participant"].duplicated() & trials["included"]]
    described = [
        f"{design} (n = {len(own):,}, version "
        f"{' and '.join(map(str, sorted(own['study_version'].unique())))})"
        for design, own in people.groupby("design", sort=False)
    ]
    if len(described) < 2:
        return []
    return [
        f"This pools participants who took {len(described)} different designs of the study: "
        f"{', '.join(described)}. To analyse one, give `design=` or `study_version=`."
    ]
