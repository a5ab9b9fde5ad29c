"""The participants table: one row for everyone who gave consent."""

import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Row, func, select

from categorylab.experiment_server.catalogue.versions import Version
from categorylab.experiment_server.export.cohort import Cohort
from categorylab.experiment_server.export.columns import IDENTIFYING, OUTCOME, SESSION, WHO
from categorylab.experiment_server.export.sheet import Sheet
from categorylab.experiment_server.recruiting import recruiters
from categorylab.experiment_server.sessions.assignment import has_left
from categorylab.experiment_server.sessions.endings import shown_code
from categorylab.experiment_server.sessions.exclusions import exclusion_reasons, session_verdicts
from categorylab.experiment_server.storage.tables import (
    events,
    identities,
    participant_name,
    sessions,
)
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Column

Session = Mapping[str, Any]
# A column that only some sessions fill: its name, its description and one session's value.
Extra = tuple[str, Column, Any]


def described(cohort: Cohort, session: Session) -> dict[str, Any]:
    """The values that the trials table repeats on each of this participant's rows."""
    version = cohort.versions[session["version_id"]]
    levels = version.study.condition(session["condition"]).levels()
    reasons = exclusion_reasons(session)
    return {
        "participant": participant_name(session["id"], cohort.kind),
        "condition": session["condition"],
        "included": not reasons,
        "exclusion_reason": "; ".join(reasons) or None,
        "ended_by": session["ended_by"],
        "task": version.study.task,
        "study": cohort.name,
        "study_version": version.number,
        "design": version.design,
        "simulated": cohort.kind == "simulated",
        **{cohort.factor_names[factor]: level for factor, level in levels.items()},
    }


def participants_sheet(cohort: Cohort, with_ids: bool) -> Sheet:
    attempts, early = _check_attempts(cohort), _early_presses(cohort)
    known = _identities(cohort) if with_ids else {}
    extra_columns: dict[str, Column] = {}
    records = []
    for key, session in cohort.sessions.items():
        version = cohort.versions[session["version_id"]]
        record = described(cohort, session) | _course(session, version)
        study = version.study.under(version.study.condition(session["condition"]))
        record["check_attempts"] = attempts.get(key, 0) if study.checks else None
        record["early_presses"] = early.get(key, 0)
        extras = [*_verdicts(session, version), *_generating_model(session)]
        extras += _answers(session, study, with_ids)
        if with_ids:
            record |= _identifying(session, version, known.get(key))
            extras += _link_values(known.get(key))
        for name, column, value in extras:
            if value is not None:
                # A question may have changed its kind between versions.
                while extra_columns.get(name, column).type is not column.type:
                    name += "_"
                extra_columns[name], record[name] = column, value
        records.append(record)
    columns = WHO | cohort.factor_columns | OUTCOME | SESSION | (IDENTIFYING if with_ids else {})
    return Sheet.from_records(
        "participants", columns | dict(sorted(extra_columns.items())), records
    )


def _course(session: Session, version: Version) -> dict[str, Any]:
    started, finished = session["started_at"], session["finished_at"]
    demographics = session["demographics"] or {}
    is_gone = session["status"] == "active" and has_left(
        session, version.study.recruiting, time.time()
    )
    return {
        "status": "dropped out" if is_gone else session["status"],
        "last_screen": session["screen"],
        "n_trials": session["n_trials"],
        "started_at": int(started),
        "finished_at": None if finished is None else int(finished),
        "duration_s": None if finished is None else round(finished - started, 3),
        "bonus": None if session["bonus_cents"] is None else session["bonus_cents"] / 100,
        "age": demographics.get("age"),
        "gender": demographics.get("gender"),
        "seed": session["seed"],
        "decided_by_hand": session["override"] is not None,
    }


def _verdicts(session: Session, version: Version) -> Iterator[Extra]:
    if session["status"] != "finished":
        return
    for rule, excludes, value, threshold in session_verdicts(session):
        name, the_rule = "rule_" + re.sub(r"\W+", "_", rule), f"the exclusion rule `{rule}`"
        yield f"{name}_failed", Column(bool, f"Whether they failed {the_rule}."), excludes
        meaning = task_type(version.study.task).rules.get(rule, f"What {the_rule} measured.")
        yield f"{name}_measured", Column(float, meaning), value
        yield f"{name}_threshold", Column(float, f"The threshold of {the_rule}."), threshold


def _answers(session: Session, study: Study, with_ids: bool) -> Iterator[Extra]:
    """Free text can name a person, so it is kept with the IDs."""
    for asked in study.questions:
        if asked.values or with_ids:
            meaning = f"Their answer to: {asked.question.strip()}"
            if asked.scale:
                meaning += f" From 1 ({asked.ends[0]}) to {asked.scale} ({asked.ends[1]})."
            given = (session["demographics"] or {}).get(asked.column)
            yield asked.column, Column(int if asked.scale else str, meaning), given


def _generating_model(session: Session) -> Iterator[Extra]:
    if simulator := session["simulator"]:
        column = Column(str, "The model that made this simulated participant's responses.")
        yield "simulated_model", column, simulator["model"]
        for name, value in simulator["parameters"].items():
            yield f"true_{name}", Column(float, f"The generating model's `{name}`."), value


def _identifying(session: Session, version: Version, identity: Row | None) -> dict[str, Any]:
    visitor = recruiters.Visitor(session["recruiter"], identity.recruiter_id if identity else None)
    return {
        "recruiter": visitor.recruiter,
        "recruiter_id": visitor.recruiter_id,
        "completion_code": shown_code(session, version.study.recruiting, visitor),
        "comments": (session["demographics"] or {}).get("comments"),
        "decision_reason": session["override_reason"],
    }


def _link_values(identity: Row | None) -> Iterator[Extra]:
    for name, value in (identity.link_values if identity else {}).items():
        column = Column(str, f"The value of {name} in their recruiting link. Do not share.")
        yield f"link_{name.lower()}", column, value


def _identities(cohort: Cohort) -> dict[int, Row]:
    query = select(identities).join(sessions).where(cohort.is_member)
    return {row.session_id: row for row in cohort.connection.execute(query)}


def _check_attempts(cohort: Cohort) -> dict[int, int]:
    is_checks = events.c.detail["screen"].as_string() == "checks"
    return _tally(cohort, func.count(), (events.c.kind == "screen") & is_checks)


def _early_presses(cohort: Cohort) -> dict[int, int]:
    presses = events.c.detail["presses"].as_float()
    return _tally(
        cohort, func.sum(presses), (events.c.kind == "too_early") & presses.between(1, 1e6)
    )


def _tally(cohort: Cohort, total: ColumnElement, which: ColumnElement[bool]) -> dict[int, int]:
    query = select(events.c.session_id, total).join(sessions).where(cohort.is_member, which)
    rows = cohort.connection.execute(query.group_by(events.c.session_id))
    return {key: int(n) for key, n in rows}
