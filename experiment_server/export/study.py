"""Loading or exporting one study from one snapshot of the database."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import tomlkit

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.export.cohort import Cohort
from categorylab.experiment_server.export.folder import exported_files, replacing
from categorylab.experiment_server.export.formats import WRITERS
from categorylab.experiment_server.export.logs import events_sheet, trials_sheet
from categorylab.experiment_server.export.participants import participants_sheet
from categorylab.experiment_server.export.sheet import codebook
from categorylab.experiment_server.sessions.exclusions import exclusion_reasons
from categorylab.experiment_server.storage.database import open_database


class Exported(NamedTuple):
    files: list[Path]
    n_trials: int
    n_participants: int
    n_included: int


def load_study(
    name: str,
    database: str | None = None,
    simulated: bool = False,
    *,
    exclusion: Mapping[str, Any] | None = None,
    with_ids: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A study's trials and participants tables, excluded people included and marked.

    `database` is a SQLAlchemy URL. `exclusion` changes settings of the study's
    `[exclusions]` for this call only, as in `{"accuracy": 0.7}`.
    """
    with _snapshot(name, database, simulated, exclusion) as cohort:
        trials, participants = trials_sheet(cohort), participants_sheet(cohort, with_ids)
        return trials.whole().to_pandas(), participants.whole().to_pandas()


def export_study(
    name: str,
    folder: str | Path,
    database: str | None = None,
    simulated: bool = False,
    *,
    file_format: str = "csv",
    exclusion: Mapping[str, Any] | None = None,
    with_ids: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Exported:
    """Write a study's tables, codebook and definitions, replacing the folder's earlier export."""
    if file_format not in WRITERS:
        raise UserError(f"The formats are: {', '.join(WRITERS)}.")
    folder = Path(folder)
    about = {
        "study": name,
        "simulated": simulated,
        "with_ids": with_ids,
        "exported_at": datetime.now(UTC).replace(microsecond=0),
        "categorylab": installed_version("categorylab"),
        "changed_exclusions": dict(exclusion or {}),
    }
    with _snapshot(name, database, simulated, exclusion) as cohort, replacing(folder, about) as new:
        sheets = [trials_sheet(cohort), participants_sheet(cohort, with_ids), events_sheet(cohort)]
        sheets.append(codebook(sheets))
        done, total = 0, sum(sheet.n_rows for sheet in sheets)

        def tick(n_rows: int) -> None:
            nonlocal done
            done += n_rows
            if progress:
                progress(done, total)

        WRITERS[file_format]([replace(sheet, tick=tick) for sheet in sheets], new)
        for version in cohort.versions.values():
            definition = tomlkit.dumps(_without_none(version.study.shareable()))
            (new / f"study-v{version.number}.toml").write_text(definition, encoding="utf-8")
    n_included = sum(not exclusion_reasons(session) for session in cohort.sessions.values())
    files = [folder / file for file in exported_files(folder)]
    return Exported(files, sheets[0].n_rows, len(cohort.sessions), n_included)


@contextmanager
def _snapshot(
    name: str, database: str | None, simulated: bool, exclusion: Mapping[str, Any] | None
) -> Iterator[Cohort]:
    with closing(open_database(database)) as opened, opened.read() as connection:
        yield Cohort(connection, name, simulated, exclusion or {})


def _without_none(value: Any) -> Any:
    """TOML has no null: a study file leaves such a setting out."""
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return list(map(_without_none, value)) if isinstance(value, list) else value
