"""Paying a round through Prolific, and nobody twice.

The researcher's order is stored, and then carried out by whichever process gets to it. Approving
is safe to repeat. A bonus is not, so it is stored as sent before it is sent. If no reply follows,
it is watched for on the submission, and sent again only when the researcher says so.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Row, select, update

from categorylab.experiment_server.changes import Unchanged
from categorylab.experiment_server.prolific import submissions
from categorylab.experiment_server.prolific.api import (
    Api,
    ProlificError,
    Refused,
    Unanswered,
    Unavailable,
)
from categorylab.experiment_server.prolific.submissions import (
    APPROVED,
    UNDER_WAY,
    Listing,
    Submission,
)
from categorylab.experiment_server.recruiting import rounds
from categorylab.experiment_server.recruiting.drafts import stored_draft
from categorylab.experiment_server.recruiting.payments import amount
from categorylab.experiment_server.recruiting.rounds import Round
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import payments

APPROVALS_AT_ONCE = 1_000
BONUSES_AT_ONCE = 200
OVERDUE_S = 30 * 60  # Prolific pays within minutes
_PAYABLE = (*UNDER_WAY, "AWAITING REVIEW")


class Due(NamedTuple):
    member: Row
    submission: Submission

    @property
    def needs_approval(self) -> bool:
        return not self.member.paid_at and self.submission.status in _PAYABLE

    @property
    def needs_bonus(self) -> bool:
        return self.member.bonus_cents > 0 and not (
            self.member.bonus_paid_at or self.member.sent_at
        )


class Bill(NamedTuple):
    """What paying a round would cost. Amounts are in cents."""

    round: Round
    n_approvals: int
    rewards_cents: int
    n_bonuses: int
    bonuses_cents: int
    total_cents: int  # with fees and VAT
    by_hand: list[Row]  # members whom the API cannot approve
    currency: str  # the workspace's, such as GBP, if Prolific has said


class WrongAmount(ProlificError):
    pass


def bill(api: Api, database: Database, name: str, round_: Round) -> Bill:
    found, rewards = _matched(api, database, name, round_.unpaid)
    approvals = [one for one in found if one.needs_approval]
    bonuses = [one for one in found if one.needs_bonus]
    total = sum(api.cost(rewards[study], len(some)) for study, some in _batches(approvals, 10**9))
    total += sum(
        round(_price(api, *batch)["total_amount"]) for batch in _batches(bonuses, BONUSES_AT_ONCE)
    )
    possible = {one.member.id for one in found if one.submission.status in (*_PAYABLE, *APPROVED)}
    return Bill(
        round_,
        len(approvals),
        sum(rewards[one.submission.study] for one in approvals),
        len(bonuses),
        sum(one.member.bonus_cents for one in bonuses),
        total,
        [m for m in round_.unpaid if not m.paid_at and m.id not in possible],
        _currency(api, found[0].submission.study) if found else "",
    )


def _currency(api: Api, study: str) -> str:
    with suppress(Refused, KeyError):  # it is only a label, so its lack holds up no payment
        return str(api.get("studies", study, "cost")["rewards"]["rewards"]["currency"])
    return ""


def order(database: Database, name: str, number: int, shown: str | None = None) -> None:
    with rounds.changing(database, name, number, shown) as (connection, round_):
        if not (new := [member.id for member in round_.unpaid if not member.ordered_at]):
            raise Unchanged(f"round {number} is already {'being ' * bool(round_.unpaid)}paid")
        ordered = update(payments).where(payments.c.id.in_(new))
        connection.execute(ordered.values(ordered_at=time.time(), problem=None))
        audit.record(connection, name, "payment ordered", f"round {number}: {len(new)} to pay")


def overdue(round_: Round) -> list[Row]:
    """Bonuses that were sent without a reply, and should long have appeared."""
    long_ago = time.time() - OVERDUE_S
    return [m for m in round_.unpaid if m.sent_at and not m.bonus_paid_at and m.sent_at < long_ago]


def order_again(database: Database, name: str, number: int, shown: str | None = None) -> None:
    """Each overdue bonus is looked for once more before it is sent."""
    with rounds.changing(database, name, number, shown) as (connection, round_):
        if not (late := [member.id for member in overdue(round_)]):
            raise Unchanged(f"no bonus of round {number} has been missing for long enough")
        again = update(payments).where(payments.c.id.in_(late))
        connection.execute(again.values(sent_at=None, ordered_at=time.time(), problem=None))
        audit.record(connection, name, "bonuses ordered again", f"round {number}: {len(late)}")


def studies_with_orders(database: Database) -> Sequence[str]:
    query = select(payments.c.study).where(payments.c.ordered_at.is_not(None)).distinct()
    with database.read() as connection:
        return connection.scalars(query).all()


def carry_out(api: Api, database: Database, name: str) -> None:
    """Take every order as far as it will go now. May be cut off, or run twice at once."""
    if not (members := _ordered(database, name)):
        return
    _change(database, [member for member in members if member.problem], {"problem": None})
    try:
        _carry_out(api, database, name, members)
    except ProlificError as error:
        _change(database, _ordered(database, name), {"problem": str(error)})
        raise


def _carry_out(api: Api, database: Database, name: str, members: list[Row]) -> None:
    found, _ = _matched(api, database, name, members)
    matched = {one.member.id for one in found}
    unknown = [member for member in members if member.id not in matched]
    _give_up(database, unknown, "Prolific has no such submission to this study.")

    submissions.store(database, {one.member.session_id: one.submission.status for one in found})
    ready = [d for d in found if d.needs_approval and d.submission.status not in UNDER_WAY]
    for _, some in _batches(ready, APPROVALS_AT_ONCE):
        api.post("submissions", "bulk-approve", submission_ids=[d.submission.id for d in some])

    unsettled = [one for one in found if not one.member.bonus_paid_at]
    # Also before the first sending: it may have been pasted by hand, or this may be a backup.
    seen = [one for one in unsettled if one.member.bonus_cents and _has_bonus(api, one)]
    # As sent, too: what Prolific has paid cannot be marked as unpaid, and so be listed again.
    now = time.time()
    _change(database, [one.member for one in seen], {"paid_at": now, "sent_at": now}, paid_at=None)
    _change(database, [m for m, _ in unsettled if not m.bonus_cents], {"paid_at": now})
    unsent = [one for one in unsettled if one.needs_bonus and one not in seen]
    for study, some in _batches(unsent, BONUSES_AT_ONCE):
        try:
            _send_bonuses(api, database, name, study, some)
        except (Refused, WrongAmount) as error:
            _give_up(database, [one.member for one in some], str(error))

    statuses = {one.member.id: one.submission.status for one in found}
    paid = [m for m in _ordered(database, name) if m.bonus_paid_at and m.id in statuses]
    _change(database, [member for member in paid if member.paid_at], {"ordered_at": None})
    for member in paid:
        if not member.paid_at and (status := statuses[member.id]) not in _PAYABLE:
            problem = f"The submission is {status.lower()}, so approve it on Prolific's site."
            _give_up(database, [member], problem)


def _send_bonuses(api: Api, database: Database, name: str, study: str, some: list[Due]) -> None:
    batch, members, now = _price(api, study, some), [one.member for one in some], time.time()
    still_due = (
        update(payments)
        .where(payments.c.id.in_([member.id for member in members]))
        .where(payments.c.ordered_at.is_not(None))
        .filter_by(sent_at=None, paid_at=None)
    )
    try:
        with database.write() as connection:
            if connection.execute(still_due.values(sent_at=now)).rowcount != len(members):
                raise Unchanged("another process has sent these, or the round was cancelled")
            detail = f"{len(members)} bonuses, {amount(batch['amount'])} in all"
            audit.record(connection, name, "bonuses sent to Prolific", detail)
    except Unchanged:
        return
    try:
        with suppress(Unanswered):
            api.post_once("bulk-bonus-payments", batch["id"], "pay")
            _change(database, members, {"paid_at": time.time()}, paid_at=None)
    except (Refused, Unavailable):
        _change(database, members, {"sent_at": None}, sent_at=now)
        raise


def _price(api: Api, study: str, some: list[Due]) -> dict[str, Any]:
    """Prolific's batch for these bonuses. Making one pays nothing."""
    lines = "\n".join(f"{d.submission.id},{amount(d.member.bonus_cents)}" for d in some)
    batch = api.post("submissions", "bonus-payments", study_id=study, csv_bonuses=lines)
    priced, meant = round(batch["amount"]), sum(one.member.bonus_cents for one in some)
    if priced != meant:
        raise WrongAmount(
            f"Prolific would pay {amount(priced)} for bonuses of {amount(meant)}, so none was paid."
        )
    return dict(batch, amount=priced)


def _has_bonus(api: Api, due: Due) -> bool:
    paid = api.get("submissions", due.submission.id).get("bonus_payments") or []
    return due.member.bonus_cents in map(round, paid)


def _matched(
    api: Api, database: Database, name: str, members: Sequence[Row]
) -> tuple[list[Due], dict[str, int]]:
    """The members who have a submission, and the reward of each of Prolific's studies."""
    known = stored_draft(database, name)
    named = {member.prolific_study for member in members} | {known.prolific_id if known else ""}
    found: dict[int, Due] = {}
    rewards = {}
    for study in sorted(named - {""}):
        if there := submissions.study_if_ours(api, study, name):
            listing, rewards[study] = Listing(api, study), round(there["reward"])
            for member in members:
                if submission := listing.of(member.recruiter_id, member.link_values):
                    found[member.id] = Due(member, submission)
    return list(found.values()), rewards


def _batches(dues: list[Due], size: int) -> Iterator[tuple[str, list[Due]]]:
    def study(due: Due) -> str:
        return due.submission.study

    for key, group in groupby(sorted(dues, key=study), study):
        some = list(group)
        yield from ((key, some[start : start + size]) for start in range(0, len(some), size))


def _ordered(database: Database, name: str) -> list[Row]:
    with database.read() as connection:
        made = rounds.rounds(connection, name).values()
    return [member for round_ in made for member in round_.members if member.ordered_at]


def _give_up(database: Database, members: Sequence[Row], problem: str) -> None:
    _change(database, members, {"ordered_at": None, "problem": problem})


def _change(
    database: Database, members: Sequence[Row], values: dict[str, Any], **only: Any
) -> None:
    if members:
        theirs = update(payments).where(payments.c.id.in_([member.id for member in members]))
        with database.write() as connection:
            connection.execute(theirs.filter_by(**only).values(values))
