"""How full each condition is, and which one the next participant gets."""

import random
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, and_, func, select

from categorylab.experiment_server.storage.tables import is_included, sessions
from categorylab.experiment_server.study.settings import Recruiting, Study


@dataclass(frozen=True)
class Cell:
    condition: str
    quota: int
    usable: int
    active: int

    @property
    def taken(self) -> int:
        return self.usable + self.active


def is_active(recruiting: Recruiting, now: float) -> ColumnElement[bool]:
    """Whether a session is under way, and its place has not lapsed."""
    return and_(
        sessions.c.status == "active",
        sessions.c.override.is_(None),
        sessions.c.last_seen_at > now - 60 * recruiting.lapse_minutes,
    )


def cells(connection: Connection, name: str, study: Study, kind: str, now: float) -> list[Cell]:
    """A place is held by an included participant, or by one who answered recently."""
    active = is_active(study.recruiting, now)
    query = (
        select(sessions.c.condition, func.count().filter(is_included), func.count().filter(active))
        .where(sessions.c.study == name, sessions.c.kind == kind)
        .group_by(sessions.c.condition)
    )
    counts = {condition: (usable, held) for condition, usable, held in connection.execute(query)}
    return [Cell(c.name, c.quota, *counts.get(c.name, (0, 0))) for c in study.conditions]


def availability(state: str, filling: list[Cell]) -> str:
    """open, paused, closed (by hand or with every quota met) or full (for now)."""
    if state != "open":
        return state
    if all(cell.usable >= cell.quota for cell in filling):
        return "closed"
    return "full" if all(cell.taken >= cell.quota for cell in filling) else "open"


def least_filled(filling: list[Cell], seed: int) -> str:
    """The condition that is furthest from its quota, as a share of it; ties go at random."""
    draw = random.Random(f"{seed}:condition").random
    return min(filling, key=lambda c: (c.taken / c.quota if c.quota else 1e9, draw())).condition
