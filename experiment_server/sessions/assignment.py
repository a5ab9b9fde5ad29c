"""How full each condition is, and which one the next participant gets."""

import hmac
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, func, literal, select

from categorylab.experiment_server import limits
from categorylab.experiment_server.storage.tables import NO_SUBMISSION, is_included, sessions
from categorylab.experiment_server.study.settings import Recruiting, Study

GIVEN_UP = ("RETURNED", "TIMED-OUT", "REJECTED", NO_SUBMISSION)


@dataclass(frozen=True)
class Cell:
    condition: str
    quota: int
    usable: int
    active: int

    @property
    def taken(self) -> int:
        return self.usable + self.active


def _is_active(since: Any) -> ColumnElement[bool]:
    return and_(
        sessions.c.status == "active",
        sessions.c.override.is_(None),
        sessions.c.last_seen_at > since,
        func.coalesce(sessions.c.submission, "").not_in([literal(one) for one in GIVEN_UP]),
    )


def is_active(recruiting: Recruiting, now: float) -> ColumnElement[bool]:
    """Whether a session is under way, and its place has not lapsed."""
    return _is_active(now - 60 * recruiting.lapse_minutes)


def has_left(session: Mapping[str, Any], recruiting: Recruiting, now: float) -> bool:
    """Whether the place of this unfinished session has lapsed, or was given up on Prolific."""
    lapsed = session["last_seen_at"] <= now - 60 * recruiting.lapse_minutes
    return lapsed or session["submission"] in GIVEN_UP


# Every start runs this, and building it would take longer than that.
_COUNTS = (
    select(sessions.c.condition, func.count().filter(is_included))
    .add_columns(func.count().filter(_is_active(bindparam("since"))))
    .filter_by(study=bindparam("study"), kind=bindparam("kind"))
    .group_by(sessions.c.condition)
)


def cells(connection: Connection, name: str, study: Study, kind: str, now: float) -> list[Cell]:
    """A place is held by an included participant, or by one who answered recently."""
    since = now - 60 * study.recruiting.lapse_minutes
    rows = connection.execute(_COUNTS, {"study": name, "kind": kind, "since": since})
    counts = {condition: (usable, held) for condition, usable, held in rows}
    return [Cell(c.name, c.quota, *counts.get(c.name, (0, 0))) for c in study.conditions]


def availability(state: str, filling: list[Cell]) -> str:
    """open, paused, closed (by hand or with every quota met) or full (for now)."""
    if state != "open":
        return state
    if all(cell.usable >= cell.quota for cell in filling):
        return "closed"
    return "full" if all(cell.taken >= cell.quota for cell in filling) else "open"


def address_group(secret: str, address: str) -> int:
    """Tells a study's few addresses apart, yet is shared by millions and so names nobody."""
    # One connection to the internet has a whole /64 of IPv6.
    network = address if "." in address else ":".join(address.split(":")[:4])
    return int.from_bytes(hmac.digest(secret.encode(), network.encode(), "sha256")) % 1024


def idle_sessions(connection: Connection, name: str, study: Study, kind: str) -> dict[int, int]:
    """How many are under way without a trial, by address group."""
    query = (
        select(sessions.c.address_group, func.count())
        .filter_by(study=name, kind=kind, n_trials=0)
        .where(is_active(study.recruiting, time.time()))
        .group_by(sessions.c.address_group)
    )
    return {row[0]: row[1] for row in connection.execute(query)}


def obstacle(
    filling: list[Cell], count_idle: Callable[[], dict[int, int]], group: int, sent: bool
) -> str | None:
    """Why a newcomer from this address group gets no place: closed or full.

    People under way keep out nobody who was `sent` by a recruiter, which counts places itself and
    sends a replacement as soon as someone leaves.
    """
    if (places := availability("open", filling)) == "closed":
        return places
    is_welcome = sent or places == "open"
    if is_welcome and sum(cell.active for cell in filling) < limits.IDLE_SESSIONS_AN_ADDRESS:
        return None
    idle = count_idle()
    if idle.pop(group, 0) >= limits.IDLE_SESSIONS_AN_ADDRESS:
        return "full"
    # Sessions without a trial hold their places against their own address, as in a classroom,
    # but only one between them against anyone else.
    released = sum(n - 1 for n in idle.values())
    free = sum(max(cell.quota - cell.usable, 0) for cell in filling)
    held = sum(cell.active for cell in filling if cell.usable < cell.quota) - released
    return None if is_welcome or held < free else "full"


def least_filled(filling: list[Cell], seed: int) -> str:
    """The condition that is furthest from its quota, as a share of it; ties go at random."""
    draw = random.Random(f"{seed}:condition").random
    needy = [cell for cell in filling if cell.usable < cell.quota] or filling
    return min(needy, key=lambda c: (c.taken / c.quota if c.quota else 1e9, draw())).condition
