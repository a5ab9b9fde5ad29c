"""Matching Prolific's submissions with our sessions."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Row, select, update

from categorylab.experiment_server.prolific.api import Api, Refused
from categorylab.experiment_server.recruiting import payments
from categorylab.experiment_server.sessions import exclusions
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import NO_SUBMISSION, sessions

UNDER_WAY = ("RESERVED", "ACTIVE")
APPROVED = ("APPROVED", "PARTIALLY APPROVED")
SUBMITTED = ("AWAITING REVIEW", *APPROVED)
_LOOKUPS_AT_ONCE = 50


class Submission(NamedTuple):
    id: str
    participant: str
    study: str
    status: str
    code: str | None


class Listing:
    """One of Prolific's studies' submissions."""

    def __init__(self, api: Api, study: str) -> None:
        found = api.every("submissions", study=study, ordering="started_at")
        self.by_id = {
            one["id"]: Submission(
                one["id"], one["participant_id"], study, one["status"], one.get("study_code")
            )
            for one in found
        }
        self._by_participant = {one.participant.lower(): one for one in self.by_id.values()}

    def of(self, recruiter_id: str, link_values: Mapping[str, str]) -> Submission | None:
        if "SESSION_ID" not in link_values:
            return self._by_participant.get(recruiter_id.lower())
        found = self.by_id.get(link_values["SESSION_ID"])
        return found if found and found.participant.lower() == recruiter_id.lower() else None


class Mismatches(NamedTuple):
    # Submitted by people who did not finish here, with the ending whose code they entered.
    without_session: list[tuple[Submission, str | None]]
    # Sessions that Prolific does not know, or that finished here and cannot be approved there.
    without_submission: list[Row]


def study_if_ours(api: Api, prolific_id: str, name: str) -> dict[str, Any] | None:
    """A study in the token's account, if its link leads to this study of ours."""
    there = _unless_unknown(api, "studies", prolific_id)
    path = urlsplit(there["external_study_url"]).path if there else ""
    return there if path.rstrip("/").endswith(f"/s/{name}") else None


def look_up(api: Api, known: Row, recruiter_id: str, submission_id: str) -> str:
    """The status of this person's submission to this study, or NO_SUBMISSION."""
    found = _unless_unknown(api, "submissions", submission_id)
    if found and str(found["participant"]).lower() == recruiter_id.lower():
        is_drafted = known.prolific_id in (found["study_id"], found.get("parent_study_id"))
        if is_drafted or study_if_ours(api, found["study_id"], known.study):
            return str(found["status"])
    # With another account's token everyone would look made up, and this fails instead.
    api.get("studies", known.prolific_id)
    return NO_SUBMISSION


def people(database: Database, name: str) -> Sequence[Row]:
    query = payments.accounts().add_columns(sessions.c.started_at)
    with database.read() as connection:
        own = query.where(sessions.c.study == name, sessions.c.recruiter == "prolific")
        return connection.execute(own).all()


def verify(api: Api, database: Database, known: Row, listing: Listing) -> None:
    """Store each session's status on Prolific."""
    statuses, unlisted = {}, []
    for person in people(database, known.study):
        if found := listing.of(person.recruiter_id, person.link_values):
            if found.status != person.submission:
                statuses[person.id] = found.status
        elif person.started_at > known.drafted_at and person.submission in (None, *UNDER_WAY):
            unlisted.append(person)
    store(database, statuses)
    # They came after the listing, or through another of the researcher's studies, or made it up.
    for person in sorted(unlisted, key=lambda one: bool(one.submission))[:_LOOKUPS_AT_ONCE]:
        if submission_id := person.link_values.get("SESSION_ID"):
            status = look_up(api, known, person.recruiter_id, submission_id)
        else:
            status = NO_SUBMISSION  # until a listing has their ID
        if status != person.submission:
            store(database, {person.id: status})


def store(database: Database, statuses: Mapping[int, str]) -> None:
    """An approval marks the reward as paid, and a session without a submission is excluded."""
    if not statuses:
        return
    query = select(sessions).where(sessions.c.id.in_(statuses)).order_by("id").with_for_update()
    with database.write() as connection:
        for session in connection.execute(query).mappings().all():
            status = statuses[session["id"]]
            change: dict[str, Any] = {"submission": status}
            if status in APPROVED and not session["paid_at"]:
                change["paid_at"] = time.time()
                audit.record(
                    connection, session["study"], "approved on Prolific", "", session["id"]
                )
            if session["status"] == "finished":
                verdicts = exclusions.session_verdicts(dict(session))
                change |= exclusions.verdict_columns(exclusions.with_submission(verdicts, status))
            connection.execute(update(sessions).filter_by(id=session["id"]), change)


def mismatches(database: Database, known: Row, listing: Listing) -> Mismatches:
    everyone = people(database, known.study)
    finished = finished_here(everyone, listing)
    endings = {code: outcome for outcome, code in known.codes.items()}
    return Mismatches(
        [
            (one, endings.get(one.code))
            for one in listing.by_id.values()
            if one.status in SUBMITTED and one not in finished
        ],
        [
            one
            for one in everyone
            if one.submission == NO_SUBMISSION
            or (
                one.finished_at
                and not one.paid_at
                and one.submission not in (None, *UNDER_WAY, *SUBMITTED)
            )
        ],
    )


def finished_here(everyone: Sequence[Row], listing: Listing) -> set[Submission | None]:
    return {listing.of(one.recruiter_id, one.link_values) for one in everyone if one.finished_at}


def _unless_unknown(api: Api, *path: str) -> dict[str, Any] | None:
    try:
        return dict(api.get(*path))
    except Refused as refusal:
        if refusal.status in (400, 403, 404):
            return None
        raise
