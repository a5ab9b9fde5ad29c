"""Who is owed payment. Finishing decides that; inclusion does not.

Prolific's finishers are paid in rounds. A round is a fixed set of people, and nobody is in two,
so people who finish while the researcher is paying are neither missed nor paid twice.
"""

import re
import time
from collections.abc import Sequence
from decimal import Decimal

from sqlalchemy import Connection, Row, Select, delete, func, insert, select, update

from categorylab.experiment_server.catalogue.versions import lock_study
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import identities, is_included, payments, sessions

# An ID comes from a link that anyone can edit. With a comma it could name its own bonus, and
# with a leading = it would run in a spreadsheet.
_LISTABLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]*")
_AMOUNT = re.compile(r"[0-9]{1,3}(\.[0-9]{0,2})?|\.[0-9]{1,2}")


def finishers(connection: Connection, name: str, recruiter: str) -> Sequence[Row]:
    """Everyone who reached the last trial, also if they were excluded or withdrew afterwards."""
    return connection.execute(_finishers(name).where(sessions.c.recruiter == recruiter)).all()


def finishers_by_recruiter(connection: Connection, name: str) -> Sequence[Row]:
    done = _finishers(name).subquery()
    query = select(
        done.c.recruiter,
        func.count().label("finished"),
        func.count(done.c.recruiter_id).label("with_id"),
        func.count(done.c.paid_at).label("paid"),
    )
    return connection.execute(query.group_by(done.c.recruiter).order_by(done.c.recruiter)).all()


def is_listable(person: Row) -> bool:
    return bool(_LISTABLE.fullmatch(person.recruiter_id or ""))


def waiting(people: Sequence[Row]) -> list[Row]:
    """Those who are unpaid and in no round."""
    return [one for one in people if is_listable(one) and not (one.round or one.paid_at)]


def rounds(people: Sequence[Row]) -> dict[int, list[Row]]:
    """Each round's people, latest round first."""
    members: dict[int, list[Row]] = {}
    for person in people:
        if person.round:
            members.setdefault(person.round, []).append(person)
    return dict(sorted(members.items(), reverse=True))


def approval_list(people: Sequence[Row]) -> str:
    """Prolific's bulk approval: one ID a line."""
    return "".join(f"{person.recruiter_id}\n" for person in people if is_listable(person))


def bonus_list(people: Sequence[Row]) -> str:
    """Prolific's bulk bonus: `id,4.25` lines, for those in a round who are not yet paid."""
    return "".join(
        f"{person.recruiter_id},{amount(person.bonus_cents)}\n"
        for person in people
        if person.bonus_cents and not person.paid_at
    )


def amount(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02d}"


def start_round(database: Database, name: str, bonus: str, *, only_included: bool) -> int:
    """Put everyone who is waiting into a new round, and return its number."""
    bonus = bonus.strip() or "0"
    if not _AMOUNT.fullmatch(bonus):
        raise UserError("Give the bonus in pounds or dollars, below 1000, such as 0.50 or 4.25.")
    cents = int(Decimal(bonus) * 100)
    with database.write() as connection:
        if connection.execute(_finishers(name).limit(1)).first():
            lock_study(connection, name)
        people = finishers(connection, name, "prolific")
        if not (due := waiting(people)):
            raise UserError("Nobody from Prolific is waiting to be paid.")
        number = max(rounds(people), default=0) + 1
        rows = [
            {
                "session_id": person.id,
                "round": number,
                "bonus_cents": person.earned_cents
                + (cents if person.included or not only_included else 0),
            }
            for person in due
        ]
        connection.execute(insert(payments), rows)
        total = amount(sum(row["bonus_cents"] for row in rows))
        detail = f"round {number}: {len(due)} to approve, bonuses of {total} in all"
        audit.record(connection, name, "payment started", detail)
    return number


def mark_round_paid(database: Database, name: str, number: int) -> None:
    members = select(payments.c.session_id).filter_by(round=number)
    paid = update(sessions).where(sessions.c.id.in_(_unpaid(name)), sessions.c.id.in_(members))
    with database.write() as connection:
        if n := connection.execute(paid.values(paid_at=time.time())).rowcount:
            audit.record(connection, name, "marked as paid", f"round {number}: {n} paid")


def cancel_round(database: Database, name: str, number: int) -> None:
    """Its unpaid people wait again."""
    unpaid = delete(payments).where(payments.c.session_id.in_(_unpaid(name)))
    with database.write() as connection:
        if n := connection.execute(unpaid.filter_by(round=number)).rowcount:
            audit.record(connection, name, "payment cancelled", f"round {number}: {n} wait again")


def mark_paid(database: Database, session_id: int, paid: bool) -> None:
    """For one person, whatever their recruiter and whether or not they finished."""
    change = (
        update(sessions)
        .where(sessions.c.id == session_id, sessions.c.paid_at.is_(None) == paid)
        .values(paid_at=time.time() if paid else None)
        .returning(sessions.c.study)
    )
    with database.write() as connection:
        if name := connection.scalar(change):
            action = "marked as paid" if paid else "marked as unpaid"
            audit.record(connection, name, action, session_id=session_id)


def _unpaid(name: str) -> Select:
    return select(sessions.c.id).filter_by(study=name, paid_at=None)


def _finishers(name: str) -> Select:
    return (
        select(
            sessions.c.id,
            sessions.c.recruiter,
            sessions.c.paid_at,
            func.coalesce(sessions.c.bonus_cents, 0).label("earned_cents"),
            is_included.label("included"),
            identities.c.recruiter_id,
            payments.c.round,
            payments.c.bonus_cents,
        )
        .select_from(sessions.outerjoin(identities).outerjoin(payments))
        .where(sessions.c.study == name, sessions.c.kind == "real")
        .where(sessions.c.finished_at.is_not(None))
        .order_by(sessions.c.id)
    )
