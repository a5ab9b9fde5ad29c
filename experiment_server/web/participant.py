"""The participant's page and the JSON routes behind it. No cookies are involved."""

import time
from typing import TypeVar

from flask import Blueprint, Response, request, url_for
from pydantic import ValidationError
from pydantic_core import to_json

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.images import stored_images
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.prolific.arrivals import Arrivals
from categorylab.experiment_server.sessions import events, messages
from categorylab.experiment_server.sessions.admission import Admission, Origin
from categorylab.experiment_server.sessions.running import Sessions
from categorylab.experiment_server.sessions.simulation_key import leave_key
from categorylab.experiment_server.study.settings import digest
from categorylab.experiment_server.web.rate_limit import RateLimit
from categorylab.experiment_server.web.screens import render, reply_body
from categorylab.experiment_server.web.settings import is_loopback

Kind = TypeVar("Kind", bound=messages.Message)
NO_STORE = {"Cache-Control": "no-store"}
_IMAGE_HEADERS = {
    "Cache-Control": "private, max-age=31536000, immutable",
    # An SVG that is opened by itself keeps its styles, and can run and load nothing.
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:",
}


def blueprint(catalogue: Catalogue, is_public: bool) -> Blueprint:
    routes = Blueprint("participant", __name__, url_prefix="/s/<name>")
    running = Sessions(catalogue)
    admission = Admission(running, Arrivals(catalogue.database).is_refuted)
    entries, responses = RateLimit(*limits.ENTRY_RATE), RateLimit(*limits.RESPONSE_RATE)

    def origin() -> Origin:
        address = request.remote_addr or ""
        # A tunnel or proxy can make a server public without its knowing.
        from_afar = "X-Forwarded-For" in request.headers or not is_loopback(address)
        return Origin(address, is_public or from_afar)

    @routes.get("")
    @routes.get("/")
    def page(name: str) -> Response:
        entries.take(request.remote_addr)
        static = url_for("static", filename="")
        try:
            visit = admission.visit(name, request.query_string.decode(errors="replace"), origin())
        except Refusal as refusal:
            if (known := catalogue.last_good(name)) is None:
                raise
            html = render(known, "shell.html", static=static, refusal=str(refusal))
            return Response(html, refusal.status, NO_STORE)
        visitor = visit.visitor
        html = render(
            visit.study,
            "shell.html",
            static=static,
            api=url_for(".arrive", name=name).removesuffix("arrive"),
            # Tells apart the people who share a browser, without keeping their IDs in it.
            person=digest(
                [name, visitor.recruiter, (visitor.recruiter_id or "").lower(), visitor.preview]
            ),
            preview=visitor.kind == "preview",
        )
        return Response(html, headers=NO_STORE)

    @routes.post("/task")
    def task(name: str) -> dict[str, str]:
        """For `simulate`, which picks its default model by the task and looks for the key."""
        entries.take(request.remote_addr)
        return {
            "task": admission.visit(name, "", origin()).study.task,
            "key": leave_key(admission.simulation_key),
        }

    @routes.post("/arrive")
    def arrive(name: str) -> Response:
        return _send(admission.arrive(name, _receive(messages.Arrival, entries), origin()))

    @routes.post("/start")
    def start(name: str) -> Response:
        return _send(admission.start(name, _receive(messages.Start, entries), origin()))

    @routes.post("/leave")
    def leave(name: str) -> Response:
        return _send(admission.leave(name, _receive(messages.Departure, entries), origin()))

    @routes.post("/withdraw")
    def withdraw(name: str) -> Response:
        return _send(admission.withdraw(name, _receive(messages.Arrival, entries), origin()))

    @routes.post("/events")
    def browser_events(name: str) -> dict[str, str]:
        events.record(catalogue.database, name, _receive(messages.Events, responses), time.time())
        return {}

    @routes.get("/images/<digest>")
    def image(name: str, digest: str) -> Response:
        responses.take(request.remote_addr)
        with catalogue.database.read() as connection:
            found = stored_images(connection, [digest] if digest.isalnum() else [])
        if digest not in found:
            raise Refusal(404, "unknown-image", "There is no image at this address.")
        return Response(found[digest].content, 200, _IMAGE_HEADERS, found[digest].media_type)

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
