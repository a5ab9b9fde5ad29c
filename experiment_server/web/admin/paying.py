"""Approval and bonus lists, and rounds of payment."""

from io import BytesIO

from flask import abort, send_file
from werkzeug import Response

from categorylab.experiment_server.recruiting import payments
from categorylab.experiment_server.web.admin.common import (
    NUMBER,
    database,
    done,
    field,
    routes,
    show,
    watch,
)

_ROUND = f"/studies/<name>/pay/<{NUMBER}:number>"


@routes.get("/studies/<name>/pay")
def pay(name: str) -> Response:
    watched = watch(name, "real")
    with database().read() as connection:
        people = payments.finishers(connection, name, "prolific")
        by_recruiter = payments.finishers_by_recruiter(connection, name)
    return show(
        "pay",
        watched=watched,
        by_recruiter=by_recruiter,
        waiting=payments.waiting(people),
        rounds=payments.rounds(people),
        unlistable=[one for one in people if not payments.is_listable(one) and not one.paid_at],
        approval_list=payments.approval_list,
        bonus_list=payments.bonus_list,
    )


@routes.get("/studies/<name>/finishers/<any(prolific, sona, connect, plain):recruiter>.txt")
def finishers(name: str, recruiter: str) -> Response:
    watch(name)
    with database().read() as connection:
        people = payments.finishers(connection, name, recruiter)
    return _text_file(payments.approval_list(people), f"{name}-{recruiter}-finishers.txt")


@routes.post("/studies/<name>/pay")
def start_round(name: str) -> Response:
    only_included = field("only_included") == "yes"
    watch(name)
    number = payments.start_round(database(), name, field("bonus"), only_included=only_included)
    return done(f"Round {number} is ready to pay.", "pay", name=name)


@routes.get(f"{_ROUND}/<any(approval, bonus):which>.txt")
def round_list(name: str, number: int, which: str) -> Response:
    watch(name)
    with database().read() as connection:
        rounds = payments.rounds(payments.finishers(connection, name, "prolific"))
    people = rounds.get(number) or abort(404, "There is no such round.")
    text = payments.approval_list(people) if which == "approval" else payments.bonus_list(people)
    return _text_file(text, f"{name}-round-{number}-{which}.txt")


@routes.post(f"{_ROUND}/paid")
def mark_round_paid(name: str, number: int) -> Response:
    payments.mark_round_paid(database(), watch(name).name, number)
    return done(f"Round {number} is marked as paid.", "pay", name=name)


@routes.post(f"{_ROUND}/cancel")
def cancel_round(name: str, number: int) -> Response:
    payments.cancel_round(database(), watch(name).name, number)
    return done(f"Round {number} is cancelled.", "pay", name=name)


def _text_file(text: str, filename: str) -> Response:
    return send_file(BytesIO(text.encode()), "text/plain", True, filename)
