"""Approval and bonus lists, rounds of payment, and one person's payment."""

import math
from io import BytesIO

from flask import abort, request, send_file
from werkzeug import Response

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific import paying
from categorylab.experiment_server.prolific.api import Api, has_token
from categorylab.experiment_server.recruiting import payments, rounds
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS
from categorylab.experiment_server.web.admin.common import (
    NUMBER,
    database,
    done,
    field,
    routes,
    show,
    shown,
)

_ROUND = f"/studies/<name>/pay/<{NUMBER}:number>"
_RECRUITER = f"<any({', '.join(RECRUITERS)}):recruiter>"
_FINISHERS = f"/studies/<name>/finishers/{_RECRUITER}"
_ON_A_ROUND = {
    "paid": (rounds.mark_round_paid, "Round {} is marked as paid."),
    "unpaid": (rounds.mark_round_unpaid, "Round {} is to be paid again."),
    "cancel": (rounds.cancel_round, "Round {} is cancelled."),
    "order": (paying.order, "Round {} is being paid."),
    "resend": (paying.order_again, "The missing bonuses of round {} are being sent again."),
}


@routes.get("/studies/<name>/pay")
def pay(name: str) -> Response:
    with database().read() as connection:
        people = payments.finishers(connection, name, "prolific")
        by_recruiter = payments.finishers_by_recruiter(connection, name)
        bonuses = {
            group.recruiter: payments.unpaid_bonuses(
                payments.finishers(connection, name, group.recruiter)
            )
            for group in by_recruiter
            if group.earned_cents and group.recruiter != "prolific"
        }
        made = rounds.rounds(connection, name)
    waiting = rounds.waiting(people)
    return show(
        "pay",
        by_recruiter=by_recruiter,
        bonuses=bonuses,
        earned_list=payments.earned_list,
        waiting=waiting,
        owed=rounds.owed(waiting),
        rounds=made,
        has_token=has_token(),
        overdue=paying.overdue,
        unlistable=[one for one in people if not payments.is_listable(one) and not one.paid_at],
    )


@routes.get(f"{_FINISHERS}.txt", defaults={"which": "finishers"})
@routes.get(f"{_FINISHERS}/<any(bonus):which>.txt")
def finishers(name: str, recruiter: str, which: str) -> Response:
    with database().read() as connection:
        people = payments.finishers(connection, name, recruiter)
    due = payments.unpaid_bonuses(people, request.args.get("finished_by", math.inf, type=float))
    text = payments.earned_list(due) if which == "bonus" else payments.id_list(people)
    return _text_file(text, f"{name}-{recruiter}-{which}.txt")


@routes.post(f"/studies/<name>/pay/{_RECRUITER}")
def mark_list_paid(name: str, recruiter: str) -> Response:
    finished_by = request.form.get("finished_by", 0.0, type=float)
    payments.mark_list_paid(database(), name, recruiter, finished_by, shown())
    return done("These bonuses are marked as paid.", "pay")


@routes.post("/studies/<name>/pay")
def start_round(name: str) -> Response:
    number = rounds.start_round(
        database(),
        name,
        field("bonus"),
        only_included=field("only_included") == "yes",
        # Whoever has finished since the page was made waits for the next round.
        finished_by=request.form.get("finished_by", 0.0, type=float),
        shown=shown(),
    )
    return done(f"Round {number} is ready to pay.", "pay")


@routes.get(f"{_ROUND}/<any(approval, bonus):which>.txt")
def round_list(name: str, number: int, which: str) -> Response:
    parts = _round(name, number).by_prolific_study()
    study = request.args.get("study", next(iter(parts)) if len(parts) == 1 else None)
    if study not in parts:
        raise UserError("This round has a list for each of its studies on Prolific. See under Pay.")
    text = parts[study].approval_list() if which == "approval" else parts[study].bonus_list()
    part = f"-part-{list(parts).index(study) + 1}" if len(parts) > 1 else ""
    return _text_file(text, f"{name}-round-{number}{part}-{which}.txt")


@routes.get(f"{_ROUND}/order")
def bill(name: str, number: int) -> Response:
    return show("bill", bill=paying.bill(Api(), database(), name, _round(name, number)))


@routes.post(f"{_ROUND}/<any({', '.join(_ON_A_ROUND)}):action>")
def change_round(name: str, number: int, action: str) -> Response:
    change, notice = _ON_A_ROUND[action]
    change(database(), name, number, shown())
    return done(notice.format(number), "pay")


@routes.post(f"/sessions/<{NUMBER}:session_id>/paid")
def mark_paid(session_id: int) -> Response:
    paid = field("paid") == "yes"
    payments.mark_paid(database(), session_id, paid, shown())
    return done(f"Marked as {'paid' if paid else 'unpaid'}.", "session")


@routes.post(f"/sessions/<{NUMBER}:session_id>/bonus")
def mark_bonus_paid(session_id: int) -> Response:
    paid = field("paid") == "yes"
    payments.mark_bonus_paid(database(), session_id, paid, shown())
    notice = f"The bonus is marked as {'paid' if paid else 'unpaid'}."
    return done(notice, "session")


def _round(name: str, number: int) -> rounds.Round:
    with database().read() as connection:
        return rounds.rounds(connection, name).get(number) or abort(404, "There is no such round.")


def _text_file(text: str, filename: str) -> Response:
    return send_file(BytesIO(text.encode()), "text/plain", True, filename)
