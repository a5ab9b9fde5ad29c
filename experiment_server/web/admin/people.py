"""The list of sessions, one session's page, decisions on it, and erasure."""

from flask import abort, request
from sqlalchemy import Row, select
from werkzeug import Response

from categorylab.experiment_server.dashboard import decisions, erasure, monitoring, roster
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting import payments
from categorylab.experiment_server.sessions import exclusions
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.tables import sessions
from categorylab.experiment_server.web.admin.common import (
    NUMBER,
    database,
    done,
    field,
    page_number,
    routes,
    show,
    watch,
)

_DECISIONS = {"include": True, "exclude": False, "rules": None}


# A search is posted, which keeps recruiter IDs out of URLs and so out of a proxy's log.
@routes.route("/studies/<name>/participants", methods=["GET", "POST"])
def participants(name: str) -> Response:
    watched = watch(name)
    filters = {key: request.values.get(key, "") for key in ("standing", "condition")}
    if not all(map(str.isprintable, filters.values())):
        raise UserError("There is no such standing or condition.")
    search, number = field("search"), request.values.get("page", 1, type=int)
    with database().read() as connection:
        page = roster.listing(connection, watched, number, search=search, **filters)
    return show(
        "participants",
        watched=watched,
        page=page,
        search=search,
        filters=filters,
        standings=monitoring.STANDINGS,
        reasons={row.id: exclusions.exclusion_reasons(row._asdict()) for row in page.rows},
    )


@routes.get(f"/sessions/<{NUMBER}:session_id>")
def session(session_id: int) -> Response:
    found = _session(session_id)
    watched = watch(found.study, found.kind)
    with database().read() as connection:
        person = roster.session(connection, watched, session_id) or abort(404)
        stored = {
            "trials": roster.trials_of(connection, session_id, page_number("trials")),
            "events": roster.events_of(connection, session_id, page_number("events")),
            "interruptions": roster.interruptions(connection, session_id),
            "entries": audit.entries(connection, found.study, page_number(), session_id),
        }
    verdicts = exclusions.session_verdicts(person._asdict())
    return show("session", 200, watched=watched, person=person, verdicts=verdicts, **stored)


@routes.post(f"/sessions/<{NUMBER}:session_id>/decision")
def decide(session_id: int) -> Response:
    if field("decision") not in _DECISIONS:
        raise UserError("Choose whether to include or to exclude.")
    included = _DECISIONS[field("decision")]
    decisions.override(database(), _session(session_id).id, included, field("reason"))
    notice = f"This participant is now {decisions.OVERRIDE_ACTIONS[included]}."
    return done(notice, "session", session_id=session_id)


@routes.post(f"/sessions/<{NUMBER}:session_id>/paid")
def mark_paid(session_id: int) -> Response:
    paid = field("paid") == "yes"
    payments.mark_paid(database(), _session(session_id).id, paid)
    return done(f"Marked as {'paid' if paid else 'unpaid'}.", "session", session_id=session_id)


@routes.route("/erase", methods=["GET", "POST"])
def erase() -> Response:
    """Ask who, then show what would go, then erase."""
    if request.method != "POST":
        return show("erase")
    try:
        with database().read() as connection:
            person = erasure.find_person(connection, field("who"), field("meaning") or None)
    except UserError as error:
        return show("erase", 400, refusal=str(error))
    if field("confirmed") != "yes":
        return show("erase", person=person)
    erasure.erase(database(), person)
    return done("The person is erased.", "overview")


def _session(session_id: int) -> Row:
    query = select(sessions.c.id, sessions.c.study, sessions.c.kind).filter_by(id=session_id)
    with database().read() as connection:
        found = connection.execute(query.where(sessions.c.kind != "preview")).first()
    return found or abort(404, "There is no such participant. They may have been erased.")
