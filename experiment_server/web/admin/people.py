"""The list of sessions, one session's page, decisions on it, and erasure."""

from flask import abort, g, request
from werkzeug import Response

from categorylab.experiment_server.dashboard import decisions, erasure, monitoring, roster
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting import payments
from categorylab.experiment_server.sessions import exclusions
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.web.admin.common import (
    NUMBER,
    dashboard,
    database,
    done,
    field,
    page_number,
    routes,
    show,
    shown,
)
from categorylab.experiment_server.web.admin.searches import searched, to_results

_DECISIONS = {"include": True, "exclude": False, "rules": None}


@routes.route("/studies/<name>/participants", methods=["GET", "POST"])
def participants(name: str) -> Response:
    filters = {key: request.values.get(key, "") for key in ("standing", "condition")}
    if not all(map(str.isprintable, filters.values())):
        raise UserError("There is no such standing or condition.")
    if request.method == "POST":
        chosen = {key: value for key, value in filters.items() if value}
        return to_results("participants", field("search"), **chosen)
    with database().read() as connection:
        page = roster.listing(connection, g.watched, page_number(), search=searched(), **filters)
    return show(
        "participants",
        page=page,
        search=searched(),
        filters=filters,
        standings=monitoring.STANDINGS,
        reasons={row.id: exclusions.exclusion_reasons(row._asdict()) for row in page.rows},
    )


@routes.get(f"/sessions/<{NUMBER}:session_id>")
def session(session_id: int) -> Response:
    with database().read() as connection:
        person = roster.session(connection, g.watched, session_id) or abort(404)
        return show(
            "session",
            person=person,
            verdicts=exclusions.session_verdicts(person._asdict()),
            code=roster.code_shown(dashboard().catalogue, person),
            account=payments.account(connection, session_id),
            trials=roster.trials_of(connection, session_id, page_number("trials")),
            events=roster.events_of(connection, session_id, page_number("events")),
            interruptions=monitoring.events_by_kind(connection, session_id),
            entries=audit.entries(connection, person.study, page_number(), session_id),
        )


@routes.post(f"/sessions/<{NUMBER}:session_id>/decision")
def decide(session_id: int) -> Response:
    if field("decision") not in _DECISIONS:
        raise UserError("Choose whether to include or to exclude.")
    included = _DECISIONS[field("decision")]
    decisions.override(database(), session_id, included, field("reason"), shown())
    notice = f"This participant is now {decisions.OVERRIDE_ACTIONS[included]}."
    return done(notice, "session")


@routes.post(f"/sessions/<{NUMBER}:session_id>/withdrawal/<any(delete, restore):choice>")
def settle_withdrawal(session_id: int, choice: str) -> Response:
    restore = choice == "restore"
    decisions.settle_withdrawal(database(), session_id, restore, shown())
    notice = "The answers are restored." if restore else "The answers are deleted for good."
    return done(notice, "session")


@routes.route("/erase", methods=["GET", "POST"])
def erase() -> Response:
    """Ask who, then show what would go."""
    meaning = request.values.get("meaning") or None
    if request.method == "POST":
        return to_results("erase", field("who"), meaning=meaning)
    if not (who := searched()):
        return show("erase")
    try:
        with database().read() as connection:
            person = erasure.find_person(connection, who, meaning)
    except UserError as error:
        return show("erase", 400, who=who, refusal=str(error))
    return show("erase", who=who, person=person)


@routes.post("/erase/confirmed")
def erase_confirmed() -> Response:
    erasure.erase(database(), field("who"), field("meaning") or None, shown())
    return done("The person is erased.", "overview")
