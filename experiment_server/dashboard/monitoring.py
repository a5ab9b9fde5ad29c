"""How a study is going. Sessions are counted in SQL, and no trial is read."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Text, case, cast, func, select

from categorylab.experiment_server.catalogue.files import study_files
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions import assignment
from categorylab.experiment_server.sessions.exclusions import exclusion_reasons
from categorylab.experiment_server.storage.tables import (
    FAILED_CHECKS,
    events,
    is_included,
    sessions,
    studies,
    study_versions,
    turnaways,
    withdrawals,
)
from categorylab.experiment_server.study.settings import Recruiting, Study

STANDINGS = ("included", "active", "excluded", "dropped out", FAILED_CHECKS, "withdrew")


@dataclass(frozen=True)
class Watched:
    """A study's real or simulated participants, at one moment.

    `fault` says why its file is unusable; `study` is then its last stored version, if any.
    """

    name: str
    kind: str
    now: float
    study: Study | None
    fault: str | None
    is_built_in: bool = False

    @property
    def recruiting(self) -> Recruiting:
        return self.study.recruiting if self.study else Recruiting()

    @property
    def currency(self) -> str:
        """The sign in which the study promises its bonus, if it has one."""
        bonus = getattr(self.study.design, "bonus", None) if self.study else None
        return getattr(bonus, "currency", "")

    @cached_property
    def members(self) -> ColumnElement[bool]:
        return (sessions.c.study == self.name) & (sessions.c.kind == self.kind)

    @cached_property
    def standing(self) -> ColumnElement[str]:
        """Which one of STANDINGS a session has."""
        return case(
            (sessions.c.status == "withdrawn", "withdrew"),
            (is_included, "included"),
            (assignment.is_active(self.recruiting, self.now), "active"),
            ((sessions.c.status == "finished") | sessions.c.override.is_not(None), "excluded"),
            (sessions.c.status == FAILED_CHECKS, FAILED_CHECKS),
            else_="dropped out",
        ).label("standing")


@dataclass(frozen=True)
class Filling:
    state: str  # as the researcher set it
    availability: str  # as a newcomer finds it
    cells: list[assignment.Cell]
    standings: Counter[str]

    @property
    def quota(self) -> int:
        return sum(cell.quota for cell in self.cells)


def study_names(catalogue: Catalogue) -> list[str]:
    """Every study that has a file or stored data."""
    with catalogue.database.read() as connection:
        stored = connection.scalars(select(studies.c.name)).all()
    return sorted({*study_files(catalogue.folder), *stored})


def watch(catalogue: Catalogue, name: str, kind: str, now: float) -> Watched:
    try:
        return Watched(name, kind, now, catalogue.study(name), None, catalogue.is_built_in(name))
    except UserError as error:
        study = None
        with suppress(UserError):  # its task's plug-in may be gone too
            study = catalogue.last_good(name)
        return Watched(name, kind, now, study, str(error))


def filling(connection: Connection, watched: Watched) -> Filling:
    name, study = watched.name, watched.study
    state = connection.scalar(select(studies.c.state).filter_by(name=name))
    cells = assignment.cells(connection, name, study, watched.kind, watched.now) if study else []
    real = cells
    if study and watched.kind != "real":  # simulated people take no places, so they close no study
        real = assignment.cells(connection, name, study, "real", watched.now)
    availability = "broken" if watched.fault else assignment.availability(state or "open", real)
    # A study that is not yet stored has nobody to count.
    counts = _tally(connection, watched.standing, watched.members) if state else {}
    return Filling(state or "open", availability, cells, Counter(counts))


def active_people(connection: Connection, watched: Watched, most: int) -> Sequence[Row]:
    """Those who started last."""
    query = select(sessions).where(watched.members, watched.standing == "active")
    return connection.execute(query.order_by(sessions.c.id.desc()).limit(most)).all()


def dropouts_by_screen(connection: Connection, watched: Watched) -> dict[str, int]:
    """In the order in which the screens come."""
    gone = watched.members & (watched.standing == "dropped out")
    return _tally(connection, sessions.c.screen, gone, func.min(sessions.c.step))


def exclusions_by_reason(connection: Connection, watched: Watched) -> dict[str, int]:
    """Someone who fails two rules counts under both."""
    verdicts = cast(sessions.c.verdicts, Text)
    query = (
        select(sessions.c.override, verdicts, func.count())
        .where(watched.members, watched.standing == "excluded")
        .group_by(sessions.c.override, verdicts)
    )
    counts = Counter[str]()
    for override, stored, n in connection.execute(query).all():
        alike = {"status": "finished", "override": override, "verdicts": json.loads(stored or "[]")}
        counts.update(dict.fromkeys(exclusion_reasons(alike), n))
    return dict(counts.most_common())


def turned_away(connection: Connection, name: str) -> dict[str, int]:
    """Browsers by reason."""
    return _tally(connection, turnaways.c.reason, turnaways.c.study == name, func.count().desc())


def refused_links(connection: Connection, name: str) -> list[str]:
    """The commonest shapes, which hold no IDs."""
    refused = (turnaways.c.study == name) & turnaways.c.link.is_not(None)
    order = (func.count().desc(), func.max(turnaways.c.at).desc())
    return list(_tally(connection, turnaways.c.link, refused, *order))[:20]


def events_by_kind(connection: Connection, session_id: int) -> dict[str, int]:
    return _tally(connection, events.c.kind, events.c.session_id == session_id)


def held_withdrawals(connection: Connection, name: str | None = None) -> Sequence[int]:
    """The sessions whose answers wait for the researcher, in one study or in all."""
    query = select(sessions.c.id).join(withdrawals).where(sessions.c.kind == "real")
    return connection.scalars(query.where(sessions.c.study == name) if name else query).all()


def median_duration(connection: Connection, watched: Watched) -> float | None:
    """Seconds from consent to the last trial, over everyone who finished."""
    query = select(sessions.c.finished_at - sessions.c.started_at).where(watched.members)
    durations = connection.scalars(query.where(sessions.c.status == "finished")).all()
    return median(durations) if durations else None


def count_designs(connection: Connection, watched: Watched) -> int:
    used = select(sessions.c.version_id).where(watched.members)
    query = select(func.count(study_versions.c.design.distinct()))
    return connection.execute(query.where(study_versions.c.id.in_(used))).scalar_one()


def _tally(
    connection: Connection, column: ColumnElement[str], which: ColumnElement[bool], *order: Any
) -> dict[str, int]:
    query = select(column, func.count()).where(which).group_by(column).order_by(*order, column)
    return {row[0]: row[1] for row in connection.execute(query)}
