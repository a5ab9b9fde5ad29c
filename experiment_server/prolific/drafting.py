"""Making a study on Prolific from its file."""

import secrets
import time
from typing import Any, NamedTuple

from sqlalchemy import Row, update

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.changes import Unchanged
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific.api import Api, Refused, Unanswered, is_secure
from categorylab.experiment_server.prolific.places import people_needed
from categorylab.experiment_server.recruiting.drafts import stored_draft
from categorylab.experiment_server.recruiting.payments import amount, to_cents
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS, Visitor
from categorylab.experiment_server.sessions.endings import ending, recruiting_now
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import insert_if_new
from categorylab.experiment_server.storage.tables import prolific_studies
from categorylab.experiment_server.study.settings import Endings, Recruiting

DEVICES = ("desktop", "tablet", "mobile")
MOST_BUDGET = 1_000_000
_CODE_TYPES = {
    "completed": "COMPLETED",
    "no_consent": "NO_CONSENT",
    "screened_out": "SCREENED_OUT",
    "unsuitable_device": "INCOMPATIBLE_DEVICE",
}
_RETURN_REASONS = {
    "no_consent": "You did not give consent.",
    "unsuitable_device": "Your device cannot show the study.",
    "failed_checks": "You did not pass the comprehension checks in the attempts allowed.",
    "withdrew": "You withdrew from the study.",
    "full": "The study was not taking more people.",
}


class Terms(NamedTuple):
    """What the researcher decides. Amounts are in pounds or dollars."""

    public_url: str
    reward: str | float
    minutes: int
    budget: str | float | None = None  # by default the first places, and no more
    title: str | None = None
    description: str | None = None
    devices: tuple[str, ...] = ()  # by default desktops, since every task is made for a keyboard
    max_minutes: int | None = None
    screen_out_reward: str | float = "0.14"  # the least that Prolific allows in either currency


class Offer(NamedTuple):
    """A study as Prolific has it. Amounts are in cents, and costs include fees and VAT."""

    prolific_id: str
    status: str
    places: int
    reward_cents: int
    cost_cents: int
    screening_cents: int  # the most that paying people who are screened out can add
    budget_cents: int

    @property
    def total_cents(self) -> int:
        return self.cost_cents + self.screening_cents


def draft(api: Api, catalogue: Catalogue, name: str, terms: Terms) -> Offer:
    """Make the draft, or bring one that is not yet published up to date."""
    database, study = catalogue.database, catalogue.current(name).study
    if not (places := people_needed(catalogue, name)):
        raise UserError("Every quota is met, so there is nobody to recruit.")
    body = _described(name, terms) | {"total_available_places": places}
    known = stored_draft(database, name)
    existing = _unpublished_id(api, known) if known else None
    codes = _codes(recruiting_now(catalogue, name))

    screen_out = to_cents(terms.screen_out_reward, "the reward for being screened out")
    if not 0 < screen_out < body["reward"]:
        raise UserError("`screen_out_reward=` must be above 0, and below the reward.")
    slots = max(10, places // 4)
    cost, screening = api.cost(body["reward"], places), api.cost(screen_out, slots)
    budget = to_cents(terms.budget, "the budget", MOST_BUDGET) if terms.budget else None
    if budget is not None and budget < cost + screening:
        raise UserError(
            f"The budget must be at least {amount(cost + screening)}: {amount(cost)} for "
            f"{places} places, and {amount(screening)} for people who are screened out."
        )

    # Not sent to a draft that exists, where the researcher may have written their own.
    defaults = {
        "name": study.text["title"],
        "description": f"You will see and judge some items, for about {terms.minutes} minutes.",
        "device_compatibility": ["desktop"],
    }

    def send(screened_out: dict[str, Any]) -> str:
        whole = body | {"completion_codes": [_code(*one, screened_out) for one in codes.items()]}
        if existing:
            return str(api.patch("studies", existing, **whole)["id"])
        try:
            return str(api.post_once("studies", **defaults | whole)["id"])
        except Unanswered as error:
            raise UserError(f"{error} If a draft appears there, delete it. Draft again.") from error

    # Prolific wants people who are screened out to be paid, and never asked for a return.
    try:
        paid = {"fixed_screen_out_reward": screen_out, "slots": slots}
        prolific_id = send({"action": "FIXED_SCREEN_OUT_PAYMENT", **paid})
    except Refused as refusal:
        if refusal.status not in (400, 403):
            raise
        prolific_id, screening = send({"action": "MANUALLY_REVIEW"}), 0  # a workspace without it

    budget = budget or max(cost + screening, known.budget_cents if known and existing else 0)
    row = {
        "prolific_id": prolific_id,
        "codes": codes,
        "budget_cents": budget,
        "screening_cents": screening,
        "status": "UNPUBLISHED",
        "paused_by_us": False,
        "problem": None,
    }
    with database.write() as connection:
        new = row | {"study": name, "drafted_at": time.time()}
        connection.execute(insert_if_new(connection, prolific_studies), new)
        connection.execute(update(prolific_studies).filter_by(study=name), row)
        detail = f"{places} places at {amount(body['reward'])}, budget {amount(budget)}"
        audit.record(connection, name, "drafted on Prolific", detail)
    return Offer(prolific_id, "UNPUBLISHED", places, body["reward"], cost, screening, budget)


def _described(name: str, terms: Terms) -> dict[str, Any]:
    if not is_secure(terms.public_url) or set("?#") & set(terms.public_url):
        raise UserError("`public_url=` must be the server's address, such as https://lab.example.")
    if terms.minutes < 1:
        raise UserError("Give the minutes that the study takes, as a whole number from 1.")
    if not set(terms.devices) <= set(DEVICES):
        raise UserError(f"Choose the devices from: {', '.join(DEVICES)}.")
    described = {
        "name": terms.title,
        "description": terms.description,
        "external_study_url": f"{terms.public_url.rstrip('/')}/s/{name}"
        + RECRUITERS["prolific"].query,
        "prolific_id_option": "url_parameters",
        "estimated_completion_time": terms.minutes,
        "maximum_allowed_time": terms.max_minutes,
        "device_compatibility": list(terms.devices),
    }
    reward = {"reward": to_cents(terms.reward, "the reward")}
    return {key: value for key, value in described.items() if value} | reward


def _unpublished_id(api: Api, known: Row) -> str | None:
    """None if a new draft may take its place."""
    try:
        status = api.get("studies", known.prolific_id)["status"]
    except Refused as refusal:
        if refusal.status == 404 and known.status == "UNPUBLISHED":  # it was deleted there
            return None
        raise
    if status not in ("UNPUBLISHED", "COMPLETED"):
        raise Unchanged("the study is published. To recruit more, raise its quotas and budget")
    return known.prolific_id if status == "UNPUBLISHED" else None


def _codes(recruiting: Recruiting) -> dict[str, str]:
    """Those that are in use stay, so that a study which is run by hand as well keeps working."""
    codes: dict[str, str] = {}
    for outcome in Endings.model_fields:
        code = ending(recruiting, Visitor("prolific"), outcome).code
        if code in codes.values():
            raise UserError(f"recruiting.prolific.{outcome}: give it a code of its own, or none.")
        codes[outcome] = code or secrets.token_hex(4).upper()
    return codes


def _code(outcome: str, code: str, screened_out: dict[str, Any]) -> dict[str, Any]:
    reason = _RETURN_REASONS.get(outcome, "You did not complete the study.")
    action = {"completed": {"action": "MANUALLY_REVIEW"}, "screened_out": screened_out}.get(
        outcome, {"action": "REQUEST_RETURN", "return_reason": reason}
    )
    kind = "FIXED_SCREENOUT" if "slots" in action else _CODE_TYPES.get(outcome, "OTHER")
    return {"code": code, "code_type": kind, "actions": [action]}
