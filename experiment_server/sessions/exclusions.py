"""Exclusion rules. An exclusion is a flag with its reason and measured value, never a deletion."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, Row, bindparam, select

from categorylab.experiment_server.catalogue.versions import stored_versions
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS, Visitor
from categorylab.experiment_server.sessions.trial_log import read_trials
from categorylab.experiment_server.storage.tables import (
    FAILED_CHECKS,
    NO_SUBMISSION,
    earlier_participants,
    identities,
    sessions,
)
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Task, Trial, Verdict

UNVERIFIED = "no submission"
NOT_FINISHED = "not finished"
EARLIER_PARTICIPATION = "earlier participation"
_LISTED = select(earlier_participants.c.study).filter_by(
    study=bindparam("study"), recruiter_id=bindparam("person")
)


def visitor_of(connection: Connection, session: Row) -> Visitor:
    query = select(identities.c.recruiter_id).where(identities.c.session_id == session.id)
    return Visitor(session.recruiter, connection.scalar(query))


def took_part_earlier(
    connection: Connection, name: str, study: Study, visitor: Visitor, before: int | None = None
) -> bool:
    """Whether the visitor is on the imported list, or started a related study `before` this."""
    if visitor.recruiter_id is None or not study.exclusions.earlier_participation:
        return False
    person = visitor.recruiter_id.lower()
    # SONA numbers each study's people anew, so its codes are on no earlier list either.
    spans_studies = RECRUITERS[visitor.recruiter].ids_span_studies
    may_be_listed = spans_studies or visitor.recruiter == "plain"
    if may_be_listed and connection.scalar(_LISTED, {"study": name, "person": person}):
        return True
    if not (spans_studies and (others := set(study.recruiting.related_studies) - {name})):
        return False
    related = select(identities).filter_by(recruiter=visitor.recruiter, lower_id=person)
    if before is not None:
        related = related.where(identities.c.session_id < before)
    return bool(connection.scalar(select(related.where(identities.c.study.in_(others)).exists())))


def judge(
    connection: Connection, session: Row, task: Task, trials: Sequence[Trial], ended_by: str
) -> list[Verdict]:
    """Every rule's verdict on a session that has ended."""
    submission = connection.scalar(select(sessions.c.submission).filter_by(id=session.id))
    verdicts = with_submission(task.judge(trials, ended_by), submission)
    visitor = visitor_of(connection, session)
    if took_part_earlier(connection, session.study, task.study, visitor, session.id):
        return [*verdicts, Verdict(EARLIER_PARTICIPATION, True)]
    return verdicts


def with_submission(verdicts: Sequence[Verdict], status: str | None) -> list[Verdict]:
    """Someone whom Prolific does not know is excluded, for as long as that is so."""
    others = [verdict for verdict in verdicts if verdict.rule != UNVERIFIED]
    return [*others, Verdict(UNVERIFIED, True)] if status == NO_SUBMISSION else others


def verdict_columns(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """The verdicts as the sessions table holds them."""
    return {
        "verdicts": [verdict._asdict() for verdict in verdicts],
        "passed": not any(verdict.excludes for verdict in verdicts),
    }


def session_verdicts(session: Mapping[str, Any]) -> list[Verdict]:
    """A stored session's verdicts. One that has not ended fails the rule of finishing."""
    if session["status"] == "finished":
        return [Verdict(**verdict) for verdict in session["verdicts"]]
    rules = {"withdrawn": "withdrew", FAILED_CHECKS: FAILED_CHECKS}
    rule = rules.get(session["status"], NOT_FINISHED)
    return [Verdict(rule, True, session["n_trials"])]


def exclusion_reasons(session: Mapping[str, Any]) -> list[str]:
    """Why a stored session is left out; empty if it is included."""
    if session["override"] is not None:
        return [] if session["override"] else ["by hand"]
    return [verdict.rule for verdict in session_verdicts(session) if verdict.excludes]


def rejudge(
    connection: Connection, name: str, kind: str, settings: Mapping[str, Any]
) -> dict[int, list[Verdict]]:
    """Run the rules again on every finished session, with these `[exclusions]` settings changed.

    Nothing is stored. The result is by session id.
    """
    changed = {v.id: _with_settings(v.study, settings) for v in stored_versions(connection, name)}
    finished = select(sessions).filter_by(study=name, kind=kind, status="finished")
    verdicts = {}
    for session in connection.execute(finished).all():
        study = changed[session.version_id]
        task = task_type(study.task)(study, study.condition(session.condition), session.seed)
        trials = read_trials(connection, session.id)
        verdicts[session.id] = judge(connection, session, task, trials, session.ended_by)
    return verdicts


def _with_settings(study: Study, settings: Mapping[str, Any]) -> Study:
    rules = type(study.exclusions)
    try:
        changed = rules.model_validate(study.exclusions.model_dump() | dict(settings), strict=False)
    except ValidationError as error:
        mistake = error.errors()[0]
        raise UserError(
            f"{mistake['loc'][0]}: {mistake['msg']}. This study's exclusion settings are: "
            + ", ".join(f"{key}={value}" for key, value in study.exclusions)
        ) from error
    return study.model_copy(update={"exclusions": changed})
