"""A researcher's decisions on a study and on who is included. Each enters the audit trail."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select, update

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions import exclusions
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database, insert_if_new
from categorylab.experiment_server.storage.tables import participant_name, sessions, studies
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


def set_state(database: Database, name: str, state: str) -> None:
    """Only newcomers are affected: people under way may finish."""
    if state not in STATE_ACTIONS:
        raise UserError(f"A study's state is one of: {', '.join(STATE_ACTIONS)}.")
    change = update(studies).where(studies.c.name == name, studies.c.state != state)
    with database.write() as connection:
        connection.execute(insert_if_new(connection, studies), {"name": name, "state": "open"})
        if connection.execute(change.values(state=state)).rowcount:
            audit.record(connection, name, STATE_ACTIONS[state])


def override(database: Database, session_id: int, included: bool | None, reason: str) -> None:
    """Include or exclude a session whatever the rules say; None leaves it to them again."""
    reason = reason.strip()
    if not reason:
        raise UserError("Give a reason; it is kept in the audit trail.")
    if len(reason) > limits.FREE_TEXT_LENGTH:
        raise UserError(f"A reason may have at most {limits.FREE_TEXT_LENGTH} characters.")
    change = (
        update(sessions)
        .where(sessions.c.id == session_id, sessions.c.status != "withdrawn")
        .values(override=included, override_reason=None if included is None else reason)
        .returning(sessions.c.study, sessions.c.n_trials)
    )
    with database.write() as connection:
        session = connection.execute(change).first()
        if session is None:
            raise UserError("This participant has withdrawn, so there are no data to decide on.")
        if included and not session.n_trials:
            raise UserError("This participant has no trials to include.")
        audit.record(connection, session.study, OVERRIDE_ACTIONS[included], reason, session_id)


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
