"""Prolific's finishers are paid in rounds.

A round is a fixed set of people, and nobody is in two, so people who finish while the researcher
is paying are neither missed nor paid twice.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from categorylab.experiment_server.changes import Unchanged, changing_study, require_as_shown
from categorylab.experiment_server.recruiting.payments import (
    ENTRY,
    amount,
    finishers,
    id_list,
    is_listable,
    new_payment,
    to_cents,
)
from categorylab.experiment_server.storage import audit, tables
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import (
    NO_SUBMISSION,
    identities,
    payments,
    sessions,
)

_STARTED = "payment started"


class Round(NamedTuple):
    number: int
    members: list[Row]  # of `ENTRY`; an erased person's has no session and no IDs

    @property
    def unpaid(self) -> list[Row]:
        return [m for m in self.members if m.session_id and not (m.bonus_paid_at and m.paid_at)]

    @property
    def is_ordered(self) -> bool:
        """Whether it is being paid through Prolific's API, and so must not be by hand."""
        return any(m.ordered_at or (m.sent_at and not m.bonus_paid_at) for m in self.members)

    @property
    def marked_at(self) -> float | None:
        """When it was last marked as paid by hand."""
        if any(m.sent_at or m.ordered_at for m in self.members):
            return None
        return max((m.bonus_paid_at or 0 for m in self.members if m.session_id), default=0) or None

    def by_prolific_study(self) -> dict[str, "Round"]:
        """Prolific takes a list for one of its studies only."""
        parts: dict[str, Round] = {}
        for m in self.members:
            if m.session_id:
                parts.setdefault(m.prolific_study, Round(self.number, [])).members.append(m)
        return parts

    def approval_list(self) -> str:
        """Prolific's bulk approval: one ID a line, less those who were paid on their own."""
        return id_list([m for m in self.members if m.paid_at in (None, m.bonus_paid_at)])

    def bonus_list(self) -> str:
        """Prolific's bulk bonus: `id,4.25` lines, of the bonuses that are still to be paid."""
        return "".join(
            f"{member.recruiter_id},{amount(member.bonus_cents)}\n"
            for member in self.members
            if member.bonus_cents
            and not (member.bonus_paid_at or member.ordered_at or member.sent_at)
        )


def rounds(connection: Connection, name: str) -> dict[int, Round]:
    """Latest first."""
    query = (
        select(*ENTRY, *payments.c["id", "session_id", "prolific_study", "problem"])
        .select_from(payments.outerjoin(sessions).outerjoin(identities))
        .where(payments.c.study == name, payments.c.round.is_not(None))
        .order_by(payments.c.round.desc(), payments.c.session_id, payments.c.id)
    )
    found: dict[int, Round] = {}
    for member in connection.execute(query):
        found.setdefault(member.round, Round(member.round, [])).members.append(member)
    return found


def waiting(people: Sequence[Row]) -> list[Row]:
    """The finishers who are in no round, and may still be owed their reward or a bonus."""
    return [
        one
        for one in people
        if is_listable(one)
        and one.submission != NO_SUBMISSION
        and not (one.round or (one.paid_at and one.bonus_paid_at))
    ]


def owed(people: Sequence[Row]) -> list[tuple]:
    """All that decides what a new round would pay them."""
    return [(p.id, p.included, p.earned_cents, p.paid_at, p.bonus_paid_at) for p in people]


def start_round(
    database: Database,
    name: str,
    bonus: str | float = "",
    *,
    only_included: bool = False,
    finished_by: float = math.inf,
    shown: str | None = None,
) -> int:
    """Put those who are waiting into a new round, and return its number.

    Each gets what the task awarded them, plus the flat `bonus`.
    """
    flat = to_cents(str(bonus).strip() or "0", "the bonus")
    with changing_study(database, name) as connection:
        people = finishers(connection, name, "prolific")
        due = [one for one in waiting(people) if one.finished_at <= finished_by]
        if not due:
            raise Unchanged("nobody from Prolific is waiting to be paid")
        require_as_shown(shown, owed(due), "the list of people who are waiting")
        number = _next_number(connection, name)
        rows = [
            new_payment(
                one,
                round=number,
                bonus_cents=one.earned_cents + (flat if one.included or not only_included else 0),
            )
            for one in due
            if one.payment is None
        ]
        if rows:
            connection.execute(insert(payments), rows)
        bonus_is_paid = payments.c.id.in_([one.payment for one in due if one.payment])
        connection.execute(update(payments).where(bonus_is_paid).values(round=number))
        total = amount(sum(row["bonus_cents"] for row in rows))
        n_unpaid = sum(not one.paid_at for one in due)
        detail = f"round {number}: {n_unpaid} to approve, bonuses of {total} in all"
        audit.record(connection, name, _STARTED, detail)
    return number


def _next_number(connection: Connection, name: str) -> int:
    """A cancelled round leaves only its audit entries, and its number must never come again."""
    started = select(func.count()).select_from(tables.audit).filter_by(study=name, action=_STARTED)
    return connection.execute(started).scalar_one() + 1


@contextmanager
def changing(
    database: Database, name: str, number: int, shown: str | None
) -> Iterator[tuple[Connection, Round]]:
    """A transaction in which the round is as it was shown, and nobody else changes it."""
    with changing_study(database, name) as connection:
        if (found := rounds(connection, name).get(number)) is None:
            raise Unchanged(f"there is no round {number}. It may have been cancelled")
        require_as_shown(shown, found, f"round {number}")
        yield connection, found


def mark_round_paid(database: Database, name: str, number: int, shown: str | None = None) -> None:
    now = time.time()
    with changing(database, name, number, shown) as (connection, round_):
        _require_unpaid(round_)
        if round_.is_ordered:
            raise Unchanged(f"round {number} is being paid through Prolific's API")
        own = {"study": name, "round": number}
        members = sessions.c.id.in_(select(payments.c.session_id).filter_by(**own))
        rewards = update(sessions).where(members).filter_by(paid_at=None)
        connection.execute(rewards.values(paid_at=now))
        connection.execute(update(payments).filter_by(**own, paid_at=None).values(paid_at=now))
        audit.record(
            connection, name, "marked as paid", f"round {number}: {len(round_.unpaid)} paid"
        )


def mark_round_unpaid(database: Database, name: str, number: int, shown: str | None = None) -> None:
    """Undo `mark_round_paid`. Whoever was marked on their own stays so."""
    with changing(database, name, number, shown) as (connection, round_):
        if (then := round_.marked_at) is None:
            raise Unchanged(f"round {number} is not marked as paid by hand")
        members = [member.session_id for member in round_.members if member.session_id]
        for table, key in ((sessions, sessions.c.id), (payments, payments.c.session_id)):
            marked = update(table).where(key.in_(members), table.c.paid_at == then)
            connection.execute(marked.values(paid_at=None))
        audit.record(connection, name, "marked as unpaid", f"round {number}")


def cancel_round(database: Database, name: str, number: int, shown: str | None = None) -> None:
    """Its unpaid people wait again, unless their bonus may be on its way."""
    with changing(database, name, number, shown) as (connection, round_):
        _require_unpaid(round_)
        if not (freed := [m.id for m in round_.unpaid if m.bonus_paid_at or not m.sent_at]):
            raise Unchanged(f"the bonuses of round {number} have been sent to Prolific")
        theirs = payments.c.id.in_(freed)
        connection.execute(delete(payments).where(theirs).filter_by(paid_at=None))
        connection.execute(update(payments).where(theirs).values(round=None, ordered_at=None))
        audit.record(
            connection, name, "payment cancelled", f"round {number}: {len(freed)} wait again"
        )


def _require_unpaid(round_: Round) -> None:
    if not round_.unpaid:
        raise Unchanged(f"round {round_.number} is already paid")
