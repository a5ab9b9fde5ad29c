"""A stand-in for Prolific's API on loopback, with the habits that its documentation describes."""

import secrets
import socket
import threading
from collections import Counter
from decimal import Decimal

from flask import Flask, abort, jsonify, request
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.people import Person

TOKEN = "a-token-for-the-stand-in"
HOLDING = ("RESERVED", "ACTIVE", "AWAITING REVIEW", "APPROVED")
REQUIRED = {
    *("name", "description", "external_study_url", "prolific_id_option"),
    *("total_available_places", "estimated_completion_time", "reward"),
}


def with_fees(cents):
    return cents * 14 / 10


def refuse(status, detail):
    error = {"status": status, "error_code": 1, "title": "Error", "detail": detail}
    response = jsonify(error=error)
    response.status_code = status
    abort(response)


class Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class StandIn:
    """`before` and `after` map an endpoint's name to a function that runs once, around its work."""

    def __init__(self):
        self.studies, self.submissions, self.batches = {}, {}, {}
        self.calls, self.approvals = [], Counter()
        self.before, self.after = {}, {}
        self.busy_every = 0  # answer each nth call with 429
        self.has_screening, self.bonus_unit, self.is_down = True, 100, False
        self.pending = None  # a list, to keep paid bonuses from showing yet
        self._lock = threading.Lock()
        self._server = make_server("127.0.0.1", 0, self._app(), True, request_handler=Quiet)
        self.url = f"http://127.0.0.1:{self._server.port}/api/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()

    @property
    def study(self):
        return list(self.studies.values())[-1]

    def lose_reply(self):
        request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)

    def has_place(self):
        return self.study["status"] == "ACTIVE" and self._free(self.study) > 0

    def send(self, app, name="short"):
        """Someone takes a place, and has the link that Prolific fills in."""
        assert self.has_place()
        key, participant = secrets.token_hex(12), secrets.token_hex(12)
        submission = {"id": key, "participant": participant, "study_id": self.study["id"]}
        self.submissions[key] = submission | {"status": "ACTIVE", "entered_code": None}
        self.submissions[key]["bonus_payments"] = []
        link = self.study["external_study_url"].partition("?")[2]
        filled = {"PROLIFIC_PID": participant, "STUDY_ID": self.study["id"], "SESSION_ID": key}
        for placeholder, value in filled.items():
            link = link.replace(f"{{{{%{placeholder}%}}}}", value)
        person = Person(app, name, f"?{link}")
        person.submission = self.submissions[key]
        return person

    def submit(self, person):
        """They enter the code that their page shows."""
        page = str(person.reply)
        (code,) = (one for one in self.study["completion_codes"] if one["code"] in page)
        action = code["actions"][0]["action"]
        status = {"REQUEST_RETURN": "RETURNED", "FIXED_SCREEN_OUT_PAYMENT": "SCREENED OUT"}
        person.submission.update(
            status=status.get(action, "AWAITING REVIEW"), entered_code=code["code"]
        )
        statuses = [one["status"] for one in self._of(self.study["id"])]
        if (
            self.study["status"] == "ACTIVE"
            and not self._free(self.study)
            and "ACTIVE" not in statuses
        ):
            self.study["status"] = "AWAITING REVIEW"
        return person

    def _of(self, study):
        return [one for one in self.submissions.values() if one["study_id"] == study]

    def _free(self, study):
        held = sum(one["status"] in HOLDING for one in self._of(study["id"]))
        return study["total_available_places"] - held

    def _check_codes(self, body):
        codes = body.get("completion_codes", [])
        if len({code["code"] for code in codes}) < len(codes):
            refuse(400, {"completion_codes": ["must be unique"]})
        for action in (action for code in codes for action in code["actions"]):
            if action["action"] == "REQUEST_RETURN" and not action.get("return_reason"):
                refuse(400, "return_reason is required")
            if action["action"] == "FIXED_SCREEN_OUT_PAYMENT":
                is_valid = (
                    10 <= action["fixed_screen_out_reward"] < body["reward"] and action["slots"]
                )
                if not (self.has_screening and is_valid):
                    refuse(400, "custom screening is not available")

    def _app(self):
        app = Flask(__name__)

        def route(method, path):
            return app.route(f"/api/v1/{path}/", methods=[method])

        def found(things, key):
            return things.get(key) or refuse(404, "Not found")

        @app.before_request
        def enter():
            self.calls.append(request.endpoint)
            if request.headers.get("Authorization") != f"Token {TOKEN}":
                refuse(401, f"{request.headers.get('Authorization')} is not valid")
            if self.is_down:
                refuse(503, "Down")
            if self.busy_every and len(self.calls) % self.busy_every == 0:
                refuse(429, "Slow down")
            return self.before.pop(request.endpoint, lambda: None)()

        @app.after_request
        def leave(response):
            if response.status_code < 300:
                self.after.pop(request.endpoint, lambda: None)()
            return response

        @route("POST", "study-cost-calculator")
        def cost():
            body = request.json
            return {"total_cost": with_fees(body["reward"] * body["total_available_places"])}

        @route("POST", "studies")
        def create():
            if missing := REQUIRED - request.json.keys():
                refuse(400, dict.fromkeys(missing, "required"))
            self._check_codes(request.json)
            key = secrets.token_hex(12)
            self.studies[key] = request.json | {"id": key, "status": "UNPUBLISHED"}
            return self.studies[key], 201

        @route("GET", "studies/<key>")
        def study(key):
            return found(self.studies, key)

        @route("GET", "studies/<key>/cost")
        def spent(key):
            nothing = {
                part: {"amount": 0, "currency": "GBP"} for part in ("rewards", "fees", "tax")
            }
            return {"rewards": nothing, "bonuses": nothing}

        @route("PATCH", "studies/<key>")
        def change(key):
            one, body = found(self.studies, key), request.json
            self._check_codes(body)
            if one["status"] != "UNPUBLISHED":
                if body.keys() != {"total_available_places"}:
                    refuse(400, "a published study is frozen")
                if body["total_available_places"] < one["total_available_places"]:
                    refuse(400, "places only rise")
                if one["status"] in ("COMPLETED", "AWAITING REVIEW"):
                    one["status"] = "ACTIVE"
            one.update(body)
            return one

        @route("POST", "studies/<key>/transition")
        def transition(key):
            one = found(self.studies, key)
            before, after = {
                "PUBLISH": (["UNPUBLISHED"], "ACTIVE"),
                "PAUSE": (["ACTIVE"], "PAUSED"),
                "START": (["PAUSED", "AWAITING REVIEW"], "ACTIVE"),
            }[request.json["action"]]
            if one["status"] not in before:
                refuse(400, "not in this status")
            one["status"] = after
            return one

        @route("GET", "submissions")
        def listing():
            everyone = self._of(found(self.studies, request.args["study"])["id"])
            page, size = int(request.args["page"]), min(int(request.args["page_size"]), 20)
            results = [
                {"id": one["id"], "status": one["status"]}
                | {"participant_id": one["participant"], "study_code": one["entered_code"]}
                for one in everyone[(page - 1) * size : page * size]
            ]
            if page > 1 and not results:
                refuse(404, "Invalid page")
            more = f"{request.base_url}?page={page + 1}" if page * size < len(everyone) else None
            links = {"next": {"href": more}}
            return {"results": results, "meta": {"count": len(everyone)}, "_links": links}

        @route("GET", "submissions/<key>")
        def submission(key):
            return found(self.submissions, key)

        @route("POST", "submissions/bulk-approve")
        def approve():
            with self._lock:
                for key in request.json["submission_ids"]:
                    if self.submissions[key]["status"] == "AWAITING REVIEW":
                        self.submissions[key]["status"] = "APPROVED"
                        self.approvals[key] += 1
            return jsonify("The request to bulk approve has been made successfully.")

        @route("POST", "submissions/bonus-payments")
        def price():
            lines = [line.split(",") for line in request.json["csv_bonuses"].splitlines()]
            bonuses = [(key, int(Decimal(text) * self.bonus_unit)) for key, text in lines]
            if {key for key, _ in bonuses} - {
                one["id"] for one in self._of(request.json["study_id"])
            }:
                refuse(400, "an ID is from outside the study")
            self.batches[key := secrets.token_hex(12)] = bonuses
            cents = sum(cents for _, cents in bonuses)
            return {"id": key, "amount": cents, "total_amount": with_fees(cents)}, 201

        @route("POST", "bulk-bonus-payments/<key>/pay")
        def pay(key):
            for who, cents in found(self.batches, key):  # and again, if asked again
                if self.pending is None:
                    self.submissions[who]["bonus_payments"].append(cents)
                else:
                    self.pending.append((who, cents))
            return jsonify("Accepted"), 202

        return app
