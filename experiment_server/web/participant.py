"""The participant's page and the JSON routes behind it. No cookies are involved."""

from typing import TypeVar

from flask import Blueprint, Response, request, url_for
from pydantic import ValidationError
from pydantic_core import to_json

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.sessions import messages
from categorylab.experiment_server.sessions.admission import Admission
from categorylab.experiment_server.sessions.running import Sessions
from categorylab.experiment_server.study.settings import digest
from categorylab.experiment_server.web.rate_limit import RateLimit
from categorylab.experiment_server.web.screens import render, reply_body

Kind = TypeVar("Kind", bound=messages.Message)
NO_STORE = {"Cache-Control": "no-store"}


def blueprint(catalogue: Catalogue) -> Blueprint:
    routes = Blueprint("participant", __name__, url_prefix="/s/<name>")
    running = Sessions(catalogue)
    admission = Admission(running)
    entries, responses = RateLimit(*limits.ENTRY_RATE), RateLimit(*limits.RESPONSE_RATE)

    @routes.get("")
    @routes.get("/")
    def page(name: str) -> Response:
        entries.take(request.remote_addr)
        static = url_for("static", filename="")
        try:
            study, visitor = admission.visitor(name, request.query_string.decode(errors="replace"))
            if visitor.preview is not None:
                admission.previewed_condition(name, study, visitor)
        except Refusal as refusal:
            if (known := catalogue.last_good(name)) is None:
                raise
            html = render(known, "shell.html", static=static, refusal=str(refusal))
            return Response(html, refusal.status, NO_STORE)
        html = render(
            study,
            "shell.html",
            static=static,
            api=url_for(".arrive", name=name).removesuffix("arrive"),
            # Tells apart the people who share a browser, without keeping their IDs in it.
            person=digest(
                [name, visitor.recruiter, (visitor.recruiter_id or "").lower(), visitor.preview]
            ),
            preview=visitor.preview is not None,
        )
        return Response(html, headers=NO_STORE)

    @routes.post("/task")
    def task(name: str) -> dict[str, str]:
        """For `simulate`, which picks its default model by the task."""
        entries.take(request.remote_addr)
        return {"task": admission.visitor(name, "")[0].task}

    @routes.post("/arrive")
    def arrive(name: str) -> Response:
        return _send(admission.arrive(name, _receive(messages.Arrival, entries)))

    @routes.post("/start")
    def start(name: str) -> Response:
        return _send(admission.start(name, _receive(messages.Start, entries)))

    @routes.post("/leave")
    def leave(name: str) -> Response:
        return _send(admission.leave(name, _receive(messages.Departure, entries)))

    @routes.post("/withdraw")
    def withdraw(name: str) -> Response:
        return _send(running.withdraw(name, _receive(messages.Message, entries)))

    @routes.post("/respond")
    def respond(name: str) -> Response:
        reply = running.respond(name, _receive(messages.Response, responses))
        return _send(reply, with_frame=False)

    return routes


def _receive(kind: type[Kind], rate: RateLimit) -> Kind:
    rate.take(request.remote_addr)
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        mistake = error.errors()[0]
        field = ".".join(map(str, mistake["loc"])) or "body"
        raise Refusal(400, "malformed", f"{field}: {mistake['msg']}") from None


def _send(reply: messages.Reply, *, with_frame: bool = True) -> Response:
    body = to_json(reply_body(reply, with_frame=with_frame))
    return Response(body, content_type="application/json")
