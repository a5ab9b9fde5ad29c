"""Looking after a study's participants from Python, as the commands of the same names do."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from categorylab.experiment_server.catalogue.files import find_study_file
from categorylab.experiment_server.changes import fingerprint
from categorylab.experiment_server.dashboard import decisions, erasure
from categorylab.experiment_server.recruiting.earlier import Imported, import_ids
from categorylab.experiment_server.storage.database import open_database
from categorylab.experiment_server.storage.tables import participant_name
from categorylab.experiment_server.tasks.base import Verdict

if TYPE_CHECKING:
    import pandas as pd


def erase(
    who: str | None = None,
    *,
    meaning: str | None = None,
    database: str | None = None,
    confirm: Callable[[erasure.Person], bool] = lambda person: True,
) -> list[str]:
    """Erase one person from every study, for good, and return their participant names.

    `who` is a recruiter ID or a name such as p00012. Where it could mean several people, `meaning`
    is "participant" or a recruiter. Without `who`, only clears deleted rows out of the files.
    """
    with closing(open_database(database)) as opened:
        if who is None:
            erasure.compact(opened)
            return []
        with opened.read() as connection:
            person = erasure.find_person(connection, who, meaning)
        if not confirm(person):
            return []
        erasure.erase(opened, who, meaning, fingerprint(person.extent))
    return [participant_name(one.id, one.kind) for one in person.sessions]


def exclusions(
    study: str,
    settings: Mapping[str, Any] | None = None,
    *,
    simulated: bool = False,
    apply: bool = False,
    database: str | None = None,
) -> "pd.DataFrame":
    """Run the exclusion rules again, with `settings` changed, and store that only if `apply`.

    A row for each finisher: whether they `passed` as stored, and whether each `passes` now; the
    same with decisions by hand (`was_included`, `included`); and what the `rules` measured.
    """
    import pandas as pd

    kind, settings = "simulated" if simulated else "real", settings or {}
    with closing(open_database(database)) as opened:
        judged = decisions.rejudge(opened, study, kind, settings)
        if apply:
            decisions.apply_verdicts(opened, study, kind, settings, judged)
    table = pd.DataFrame(judged, columns=decisions.Rejudged._fields).drop(columns="session_id")
    return table.assign(rules=table.pop("verdicts").map(_in_words))


def _in_words(verdicts: list[Verdict]) -> str:
    return "; ".join(
        verdict.rule
        + ("" if verdict.value is None else f" {verdict.value:.4g}")
        + ("" if verdict.threshold is None else f" (threshold {verdict.threshold:g})")
        for verdict in verdicts
    )


def earlier(
    study: str,
    ids: str | Path | Iterable[str],
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    database: str | None = None,
    studies_folder: Path | None = Path("studies"),
) -> Imported:
    """Add to the earlier participants whom a study turns away: the IDs, or a file of them."""
    from categorylab.analysis.data.id_lists import read_ids

    find_study_file(study, studies_folder and Path(studies_folder))
    if isinstance(ids, str | Path):
        ids = read_ids(ids, encoding=encoding, sheet=sheet)
    with closing(open_database(database, create=True)) as opened:
        return import_ids(opened, study, map(str, ids))
