"""Drafting and publishing through Prolific's API."""

from typing import Any

from flask import request
from werkzeug import Response

from categorylab.experiment_server.changes import Unchanged, require_as_shown
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific import drafting
from categorylab.experiment_server.prolific.api import has_token
from categorylab.experiment_server.prolific.study import ProlificStudy
from categorylab.experiment_server.recruiting.drafts import stored_draft
from categorylab.experiment_server.web.admin.common import (
    dashboard,
    database,
    done,
    field,
    routes,
    show,
    shown,
)


def _there(name: str) -> ProlificStudy:
    return ProlificStudy(dashboard().catalogue, name)


@routes.get("/studies/<name>/prolific")
def prolific(name: str, refusal: UserError | None = None) -> Response:
    known, found = stored_draft(database(), name), dict[str, Any]()
    if known and has_token():
        try:
            found["offer"] = _there(name).status()
            if found["offer"].status != "UNPUBLISHED":
                found["mismatches"] = _there(name).mismatches()
        except UserError as error:
            found["fault"] = str(error)
    return show(
        "prolific",
        409 if isinstance(refusal, Unchanged) else 400 if refusal else 200,
        has_token=has_token(),
        known=known,
        draft_shown=_draft_shown(name),
        refusal=refusal,
        public_url=dashboard().settings.public_url or "",
        devices=drafting.DEVICES,
        **found,
    )


def _draft_shown(name: str) -> list[Any]:
    known = stored_draft(database(), name)
    return [known.prolific_id, known.budget_cents] if known else []


@routes.post("/studies/<name>/prolific/draft")
def draft_on_prolific(name: str) -> Response:
    optional = ("budget", "title", "description", "screen_out_reward")
    try:
        require_as_shown(shown(), _draft_shown(name), "the draft")
        _there(name).draft(
            field("public_url"),
            field("reward"),
            request.form.get("minutes", 0, type=int),
            devices=tuple(request.form.getlist("devices")),
            max_minutes=request.form.get("max_minutes", type=int),
            **{key: field(key) for key in optional if field(key)},
        )
    except UserError as error:
        return prolific(name, error)
    return done("The draft is on Prolific. It is not yet published.", "prolific")


@routes.post("/studies/<name>/prolific/publish")
def publish_on_prolific(name: str) -> Response:
    _there(name).publish(shown())
    return done("The study is published.", "prolific")


@routes.post("/studies/<name>/prolific/budget")
def set_budget(name: str) -> Response:
    _there(name).set_budget(field("budget"), shown())
    return done("The budget is set.", "prolific")
