"""A researcher's decisions on a study and on who is included. Each enters the audit trail."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, select, update

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.versions import lock_study
from categorylab.experiment_server.changes import Unchanged, require_as_shown
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions import exclusions, withdrawal
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database, insert_if_new
from categorylab.experiment_server.storage.tables import (
    participant_name,
    sessions,
    studies,
    withdrawals,
)
from categorylab.experiment_server.tasks.base import Verdict

STATE_ACTIONS = {"open": "reopened", "paused": "paused", "closed": "closed"}
OVERRIDE_ACTIONS = {True: "included by hand", False: "excluded by hand", None: "left to the rules"}


class Rejudged(NamedTuple):
    """A finished session's verdicts, as stored and as the rules give them now."""

    session_id: int
    participant: str
    condition: str
    override: bool | None
    before: list[Verdict]
    after: list[Verdict]

    @property
    def passed(self) -> bool:
        return not any(verdict.excludes for verdict in self.before)

    @property
    def passes(self) -> bool:
        return not any(verdict.excludes for verdict in self.after)

    @property
    def was_included(self) -> bool:
        return self.passed if self.override is None else self.override

    @property
    def included(self) -> bool:
        return self.passes if self.override is None else self.override

    @property
    def rules(self) -> str:
        return "; ".join(
            verdict.rule
            + ("" if verdict.value is None else f" {verdict.value:.4g}")
            + ("" if verdict.threshold is None else f" (threshold {verdict.threshold:g})")
            for verdict in self.after
        )


def set_state(database: Database, name: str, state: str, shown: str | None = None) -> None:
    """Only newcomers are affected: people under way may finish."""
    if state not in STATE_ACTIONS:
        raise UserError(f"A study's state is one of: {', '.join(STATE_ACTIONS)}.")
    with database.write() as connection:
        connection.execute(insert_if_new(connection, studies), {"name": name, "state": "open"})
        if (before := lock_study(connection, name)) == state:
            raise Unchanged(f"the study is already {state}")
        require_as_shown(shown, before, "the study's state")
        connection.execute(update(studies).filter_by(name=name).values(state=state))
        audit.record(connection, name, STATE_ACTIONS[state])


def decided(connection: Connection, session_id: int) -> Row | None:
    """What a decision by hand would replace."""
    query = select(*sessions.c["override", "override_reason"]).filter_by(id=session_id)
    return connection.execute(query).first()


def override(
    database: Database,
    session_id: int,
    included: bool | None,
    reason: str,
    shown: str | None = None,
) -> None:
    """Include or exclude a session whatever the rules say; None leaves it to them again."""
    reason = reason.strip()
    if not reason:
        raise UserError("Give a reason; it is kept in the audit trail.")
    if len(reason) > limits.FREE_TEXT_LENGTH:
        raise UserError(f"A reason may have at most {limits.FREE_TEXT_LENGTH} characters.")
    with database.write() as connection:
        session = _locked(connection, session_id)
        if session.status == "withdrawn":
            raise Unchanged("this participant has withdrawn, so there are no data to decide on")
        if session.override == included:
            raise Unchanged(f"this participant is already {OVERRIDE_ACTIONS[included]}")
        require_as_shown(shown, decided(connection, session_id), "the decision on this participant")
        if included and not session.n_trials:
            raise UserError("This participant has no trials to include.")
        change = {"override": included, "override_reason": None if included is None else reason}
        connection.execute(update(sessions).filter_by(id=session_id), change)
        audit.record(connection, session.study, OVERRIDE_ACTIONS[included], reason, session_id)


def settle_withdrawal(
    database: Database, session_id: int, restore: bool, shown: str | None = None
) -> None:
    """Restore, or delete for good, the answers of someone who withdrew in another browser."""
    since = select(withdrawals.c.at).filter_by(session_id=session_id)
    with database.write() as connection:
        study = _locked(connection, session_id).study
        if (held_since := connection.scalar(since)) is None:
            raise Unchanged("no answers of this participant are waiting")
        require_as_shown(shown, held_since, "this withdrawal")
        (withdrawal.restore_held if restore else withdrawal.delete_held)(connection, session_id)
        action = f"withdrawn answers {'restored' if restore else 'deleted'}"
        audit.record(connection, study, action, session_id=session_id)


def _locked(connection: Connection, session_id: int) -> Row:
    query = select(sessions).filter_by(id=session_id).with_for_update()
    if (session := connection.execute(query).first()) is None:
        raise Unchanged("this participant has been erased")
    return session


def rejudge(
    database: Database, name: str, kind: str, settings: Mapping[str, Any]
) -> list[Rejudged]:
    """What the rules would say of every finished session, with these settings. Stores nothing."""
    finished = select(sessions).filter_by(study=name, kind=kind, status="finished")
    with database.read() as connection:
        if connection.execute(select(studies).filter_by(name=name)).first() is None:
            raise UserError(f"This database holds no sessions of a study `{name}`.")
        verdicts = exclusions.rejudge(connection, name, kind, settings)
        rows = connection.execute(finished.order_by(sessions.c.id)).mappings().all()
    return [
        Rejudged(
            row["id"],
            participant_name(row["id"], kind),
            row["condition"],
            row["override"],
            exclusions.session_verdicts(dict(row)),
            verdicts[row["id"]],
        )
        for row in rows
    ]


def apply_verdicts(
    database: Database,
    name: str,
    kind: str,
    settings: Mapping[str, Any],
    rejudged: Sequence[Rejudged],
) -> None:
    """Store what `rejudge` found. Decisions by hand still outrank it."""
    # Someone may have withdrawn, or been erased, since they were judged.
    store = update(sessions).where(
        sessions.c.id == bindparam("session"), sessions.c.status == "finished"
    )
    changed = [
        {"session": one.session_id} | exclusions.verdict_columns(one.after)
        for one in rejudged
        if one.after != one.before
    ]
    flipped = [one for one in rejudged if one.passes != one.passed]
    given = ", ".join(f"{key}={value}" for key, value in settings.items()) or "the study's settings"
    detail = f"{len(rejudged)} {kind} participants judged with {given}."
    for label, passes in (("Now pass", True), ("Now fail", False)):
        if names := [one.participant for one in flipped if one.passes == passes]:
            detail += f" {label}: {', '.join(names)}."
    with database.write() as connection:
        if changed:
            connection.execute(store, changed)
        audit.record(connection, name, "rules run again", detail)
