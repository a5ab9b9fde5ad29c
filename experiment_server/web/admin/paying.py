"""Approval and bonus lists, rounds of payment, and one person's payment."""

from io import BytesIO

from flask import abort, request, send_file
from werkzeug import Response

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific.api import has_token
from categorylab.experiment_server.prolific.paying import overdue
from categorylab.experiment_server.recruiting import payments, rounds
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS
from categorylab.experiment_server.web.admin.common import (
    NUMBER,
    database,
    done,
    field,
    routes,
    session_of,
    show,
    shown,
    watch,
)

ROUND = f"/studies/<name>/pay/<{NUMBER}:number>"
_FINISHERS = f"/studies/<name>/finishers/<any({', '.join(RECRUITERS)}):recruiter>"


@routes.get("/studies/<name>/pay")
def pay(name: str) -> Response:
    watched = watch(name, "real")
    with database().read() as connection:
        people = payments.finishers(connection, name, "prolific")
        by_recruiter = payments.finishers_by_recruiter(connection, name)
        made = rounds.rounds(connection, name)
    waiting = rounds.waiting(people)
    return show(
        "pay",
        watched=watched,
        by_recruiter=by_recruiter,
        waiting=waiting,
        owed=rounds.owed(waiting),
        rounds=made,
        has_token=has_token(),
        overdue=overdue,
        unlistable=[one for one in people if not payments.is_listable(one) and not one.paid_at],
    )


@routes.get(f"{_FINISHERS}.txt", defaults={"which": "finishers"})
@routes.get(f"{_FINISHERS}/<any(bonus):which>.txt")
def finishers(name: str, recruiter: str, which: str) -> Response:
    watch(name)
    with database().read() as connection:
        people = payments.finishers(connection, name, recruiter)
    text = payments.earned_list(people) if which == "bonus" else payments.id_list(people)
    return _text_file(text, f"{name}-{recruiter}-{which}.txt")


@routes.post("/studies/<name>/pay")
def start_round(name: str) -> Response:
    number = rounds.start_round(
        database(),
        watch(name).name,
        field("bonus"),
        only_included=field("only_included") == "yes",
        # Whoever has finished since the page was made waits for the next round.
        finished_by=request.form.get("finished_by", 0.0, type=float),
        shown=shown(),
    )
    return done(f"Round {number} is ready to pay.", "pay", name=name)


@routes.get(f"{ROUND}/<any(approval, bonus):which>.txt")
def round_list(name: str, number: int, which: str) -> Response:
    watch(name)
    with database().read() as connection:
        whole = rounds.rounds(connection, name).get(number) or abort(404, "There is no such round.")
    parts = whole.by_prolific_study()
    study = request.args.get("study", next(iter(parts)) if len(parts) == 1 else None)
    if study not in parts:
        raise UserError("This round has a list for each of its studies on Prolific. See under Pay.")
    text = parts[study].approval_list() if which == "approval" else parts[study].bonus_list()
    part = f"-part-{list(parts).index(study) + 1}" if len(parts) > 1 else ""
    return _text_file(text, f"{name}-round-{number}{part}-{which}.txt")


@routes.post(f"{ROUND}/paid")
def mark_round_paid(name: str, number: int) -> Response:
    rounds.mark_round_paid(database(), watch(name).name, number, shown())
    return done(f"Round {number} is marked as paid.", "pay", name=name)


@routes.post(f"{ROUND}/unpaid")
def mark_round_unpaid(name: str, number: int) -> Response:
    rounds.mark_round_unpaid(database(), watch(name).name, number, shown())
    return done(f"Round {number} is to be paid again.", "pay", name=name)


@routes.post(f"{ROUND}/cancel")
def cancel_round(name: str, number: int) -> Response:
    rounds.cancel_round(database(), watch(name).name, number, shown())
    return done(f"Round {number} is cancelled.", "pay", name=name)


@routes.post(f"/sessions/<{NUMBER}:session_id>/paid")
def mark_paid(session_id: int) -> Response:
    paid = field("paid") == "yes"
    payments.mark_paid(database(), session_of(session_id).id, paid, shown())
    return done(f"Marked as {'paid' if paid else 'unpaid'}.", "session", session_id=session_id)


@routes.post(f"/sessions/<{NUMBER}:session_id>/bonus")
def mark_bonus_paid(session_id: int) -> Response:
    paid = field("paid") == "yes"
    payments.mark_bonus_paid(database(), session_of(session_id).id, paid, shown())
    notice = f"The bonus is marked as {'paid' if paid else 'unpaid'}."
    return done(notice, "session", session_id=session_id)


def _text_file(text: str, filename: str) -> Response:
    return send_file(BytesIO(text.encode()), "text/plain", True, filename)
