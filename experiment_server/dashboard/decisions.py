"""A researcher's decisions on a study and on who is included. Each enters the audit trail."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, select, update

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.versions import lock_study
from categorylab.experiment_server.changes import Unchanged, changing_study, require_as_shown
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions import exclusions, withdrawal
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database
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
    """A finished session as it is stored, and as the rules judge it now."""

    participant: str
    condition: str
    passed: bool
    passes: bool
    was_included: bool
    included: bool
    session_id: int
    verdicts: list[Verdict]


def set_state(database: Database, name: str, state: str, shown: str | None = None) -> None:
    """Only newcomers are affected: people under way may finish."""
    if state not in STATE_ACTIONS:
        raise UserError(f"A study's state is one of: {', '.join(STATE_ACTIONS)}.")
    with changing_study(database, name) as connection:
        if (before := lock_study(connection, name)) == state:
            raise Unchanged(f"the study is already {state}")
        require_as_shown(shown, before, "the study's state")
        connection.execute(update(studies).filter_by(name=name).values(state=state))
        audit.record(connection, name, STATE_ACTIONS[state])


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
        decided = [session.override, session.override_reason]
        require_as_shown(shown, decided, "the decision on this participant")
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
    finished = select(sessions).filter_by(study=name, kind=kind, status="finished").order_by("id")
    with database.read() as connection:
        if connection.execute(select(studies).filter_by(name=name)).first() is None:
            raise UserError(f"This database holds no sessions of a study `{name}`.")
        verdicts, judged = exclusions.rejudge(connection, name, kind, settings), []
        for one in connection.execute(finished):
            passes = not any(verdict.excludes for verdict in verdicts[one.id])
            was, now = (one.passed, passes) if one.override is None else [one.override] * 2
            who = (participant_name(one.id, kind), one.condition)
            judged.append(Rejudged(*who, one.passed, passes, was, now, one.id, verdicts[one.id]))
    return judged


def apply_verdicts(
    database: Database, name: str, kind: str, settings: Mapping[str, Any], judged: list[Rejudged]
) -> None:
    """Store what `rejudge` found. Decisions by hand still outrank it."""
    given = ", ".join(f"{key}={value}" for key, value in settings.items()) or "the study's settings"
    detail = f"{len(judged)} {kind} participants judged with {given}."
    for label, change in (("Now pass", (False, True)), ("Now fail", (True, False))):
        if names := [one.participant for one in judged if (one.passed, one.passes) == change]:
            detail += f" {label}: {', '.join(names)}."
    # Since they were judged, someone may have withdrawn, or turned out to be unknown to Prolific.
    finished = select(sessions).filter_by(study=name, status="finished").order_by("id")
    verdicts = {one.session_id: one.verdicts for one in judged}
    with database.write() as connection:
        changed = [
            {"session": one.id}
            | exclusions.verdict_columns(
                exclusions.with_submission(verdicts[one.id], one.submission)
            )
            for one in connection.execute(finished.with_for_update())
            if one.id in verdicts
        ]
        if changed:
            connection.execute(update(sessions).filter_by(id=bindparam("session")), changed)
        audit.record(connection, name, "rules run again", detail)
