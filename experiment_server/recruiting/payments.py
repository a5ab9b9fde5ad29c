"""Who is owed payment. Finishing decides that; inclusion does not.

A person's reward is marked on their session. Their bonus is marked on their row of `payments`,
which stays, without its session, if they are erased.
"""

import math
import re
import time
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, func, insert, select, union_all, update

from categorylab.experiment_server.catalogue.versions import lock_study
from categorylab.experiment_server.changes import Unchanged, changing_study, require_as_shown
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import (
    identities,
    is_included,
    participant_name,
    payments,
    sessions,
)

# An ID comes from a link that anyone can edit. With a comma it could name its own bonus, and
# with a leading = it would run in a spreadsheet.
_LISTABLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]*")
_AMOUNT = re.compile(r"[0-9]{1,9}(\.[0-9]{0,2})?|\.[0-9]{1,2}")
# Who a person is, and where their reward (`paid_at`) and their bonus stand.
ENTRY = (
    *identities.c["recruiter_id", "link_values"],
    sessions.c.paid_at,
    payments.c.paid_at.label("bonus_paid_at"),
    *payments.c["round", "bonus_cents", "ordered_at", "sent_at"],
)


def amount(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02d}"


def to_cents(given: str | float, what: str, below: int = 1000) -> int:
    text = str(given).strip()
    if not _AMOUNT.fullmatch(text) or Decimal(text) >= below:
        raise UserError(
            f"Give {what} in pounds or dollars, below {below} and with no sign, such as 0.50."
        )
    return int(Decimal(text) * 100)


def accounts() -> Select:
    """Each real session, with what it is owed and has been paid."""
    return (
        select(
            *ENTRY,
            *sessions.c["id", "study", "recruiter", "finished_at", "submission"],
            is_included.label("included"),
            func.coalesce(sessions.c.bonus_cents, 0).label("earned_cents"),
            payments.c.id.label("payment"),
        )
        .select_from(sessions.outerjoin(identities).outerjoin(payments))
        .where(sessions.c.kind == "real")
        .order_by(sessions.c.id)
    )


def account(connection: Connection, session_id: int) -> Row | None:
    return connection.execute(accounts().where(sessions.c.id == session_id)).first()


def finishers(connection: Connection, name: str, recruiter: str) -> Sequence[Row]:
    """Everyone who reached the last trial, also if they were excluded or withdrew afterwards."""
    query = accounts().where(sessions.c.study == name, sessions.c.recruiter == recruiter)
    return connection.execute(query.where(sessions.c.finished_at.is_not(None))).all()


def finishers_by_recruiter(connection: Connection, name: str) -> Sequence[Row]:
    """People who were paid and then erased still count."""
    done = accounts().where(sessions.c.study == name, sessions.c.finished_at.is_not(None))
    known = done.order_by(None).subquery()
    erased = select(payments.c.recruiter, None, payments.c.paid_at, 0)  # type: ignore[call-overload]
    everyone = union_all(
        select(*known.c["recruiter", "recruiter_id", "paid_at", "earned_cents"]),
        erased.where(payments.c.study == name, payments.c.session_id.is_(None)),
    ).subquery()
    query = select(
        everyone.c.recruiter,
        func.count().label("finished"),
        func.count(everyone.c.recruiter_id).label("with_id"),
        func.count(everyone.c.paid_at).label("paid"),
        func.sum(everyone.c.earned_cents).label("earned_cents"),
    )
    return connection.execute(query.group_by("recruiter").order_by("recruiter")).all()


def is_listable(person: Row) -> bool:
    return bool(_LISTABLE.fullmatch(person.recruiter_id or ""))


def id_list(people: Sequence[Row]) -> str:
    return "".join(f"{person.recruiter_id}\n" for person in people if is_listable(person))


def unpaid_bonuses(people: Sequence[Row], finished_by: float = math.inf) -> list[Row]:
    """Those whom a task awarded one, for recruiters that have no rounds."""
    return [p for p in people if p.earned_cents and not p.payment and p.finished_at <= finished_by]


def earned_list(people: Sequence[Row]) -> str:
    """An `id,4.25` line for each."""
    return "".join(
        f"{one.recruiter_id if is_listable(one) else participant_name(one.id, 'real')},"
        f"{amount(one.earned_cents)}\n"
        for one in people
    )


def new_payment(person: Row, **values: Any) -> dict[str, Any]:
    return {
        "session_id": person.id,
        "study": person.study,
        "recruiter": person.recruiter,
        "prolific_study": (person.link_values or {}).get("STUDY_ID", ""),
        **values,
    }


def mark_paid(database: Database, session_id: int, paid: bool, shown: str | None = None) -> None:
    """One person's reward, whether or not they finished. Their bonus stays as it is."""
    with database.write() as connection:
        person = _as_shown(connection, session_id, shown)
        if bool(person.paid_at) == paid:
            raise Unchanged(f"this person is already marked as {'paid' if paid else 'unpaid'}")
        marked = update(sessions).filter_by(id=session_id)
        connection.execute(marked.values(paid_at=time.time() if paid else None))
        action = "marked as paid" if paid else "marked as unpaid"
        audit.record(connection, person.study, action, session_id=session_id)


def mark_bonus_paid(
    database: Database, session_id: int, paid: bool, shown: str | None = None
) -> None:
    """One person's bonus was paid by hand, so it is to be in no list; or it was not after all."""
    with database.write() as connection:
        person = _as_shown(connection, session_id, shown)
        if person.ordered_at or person.sent_at:
            raise Unchanged("this bonus is paid through Prolific's API")
        if bool(person.bonus_paid_at) == paid:
            raise Unchanged(f"this bonus is already marked as {'paid' if paid else 'unpaid'}")
        paid_at = time.time() if paid else None
        if person.round:
            connection.execute(update(payments).filter_by(id=person.payment), {"paid_at": paid_at})
        elif paid:
            new = new_payment(person, bonus_cents=person.earned_cents, paid_at=paid_at)
            connection.execute(insert(payments), new)
        else:
            connection.execute(delete(payments).filter_by(id=person.payment))
        action = f"bonus marked as {'paid' if paid else 'unpaid'}"
        audit.record(connection, person.study, action, session_id=session_id)


def mark_list_paid(
    database: Database, name: str, recruiter: str, finished_by: float, shown: str
) -> None:
    """A list of `unpaid_bonuses` was paid, so the next one is to leave those people out."""
    with changing_study(database, name) as connection:
        if not (due := unpaid_bonuses(finishers(connection, name, recruiter), finished_by)):
            raise Unchanged("these bonuses are already marked as paid")
        require_as_shown(shown, earned_list(due), "the list of bonuses")
        new = [new_payment(one, bonus_cents=one.earned_cents, paid_at=time.time()) for one in due]
        connection.execute(insert(payments), new)
        detail = f"{recruiter}: {len(due)}, of {amount(sum(p.earned_cents for p in due))} in all"
        audit.record(connection, name, "bonuses marked as paid", detail)


def keep_totals(connection: Connection, session_id: int) -> None:
    """Before a session is erased: what was paid stays on record, and what was not is dropped."""
    if (person := account(connection, session_id)) is None:
        return
    own = payments.c.id == person.payment
    if paid_at := person.bonus_paid_at or person.sent_at:
        connection.execute(
            update(payments).where(own).values(paid_at=paid_at, ordered_at=None, problem=None)
        )
        return
    connection.execute(delete(payments).where(own))
    if person.paid_at and person.finished_at:
        new = new_payment(person, round=person.round, bonus_cents=0, paid_at=person.paid_at)
        connection.execute(insert(payments), new)


def _as_shown(connection: Connection, session_id: int, shown: str | None) -> Row:
    if (person := account(connection, session_id)) is None:
        raise Unchanged("only real participants are paid")
    lock_study(connection, person.study)
    person = account(connection, session_id)
    require_as_shown(shown, person, "this person's payment")
    return person  # type: ignore[return-value]
