"""Keeping a published study in step: Prolific counts submissions, and we count included people."""

import time

from sqlalchemy import Row, select

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific import submissions
from categorylab.experiment_server.prolific.api import Api, Unanswered
from categorylab.experiment_server.prolific.submissions import SUBMITTED, UNDER_WAY, Listing
from categorylab.experiment_server.recruiting.drafts import change_draft
from categorylab.experiment_server.recruiting.payments import amount
from categorylab.experiment_server.sessions import assignment
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import studies

_NOT_YET_OPEN = ("UNPUBLISHED", "SCHEDULED", "PUBLISHING")
_DONE = {"PUBLISH": "published", "PAUSE": "paused", "START": "started"}


def people_needed(catalogue: Catalogue, name: str) -> int:
    study = catalogue.study(name)
    with catalogue.database.read() as connection:
        cells = assignment.cells(connection, name, study, "real", time.time())
    return sum(max(cell.quota - cell.usable, 0) for cell in cells)


def keep_in_step(api: Api, catalogue: Catalogue, known: Row) -> str | None:
    """Look once, and put right what differs. Returns what only the researcher can put right."""
    database, name = catalogue.database, known.study
    there = api.get("studies", known.prolific_id)
    status, places = there["status"], there["total_available_places"]
    if status != known.status:
        change_draft(database, name, status=status)
    if status in _NOT_YET_OPEN:
        return None
    listing = Listing(api, known.prolific_id)
    submissions.verify(api, database, known, listing)

    # In this order, someone who finishes meanwhile makes the need look smaller, and never larger.
    finished = submissions.finished_here(submissions.people(database, name), listing)
    needed = _needed_while_open(catalogue, name)
    holding = [one for one in listing.by_id.values() if one.status in (*UNDER_WAY, *SUBMITTED)]
    spent = sum(one.status in SUBMITTED or one in finished for one in holding)
    to_come = needed - (len(holding) - spent)

    if to_come <= 0:
        if status == "ACTIVE" and (not needed or places > len(holding)):
            change_draft(database, name, paused_by_us=True)  # first, in case the reply is lost
            transition(api, database, known, "PAUSE")
        return None
    if status == "PAUSED" and not known.paused_by_us:
        return "It was paused on Prolific, or its screen-out slots ran out. Start it again there."
    if status == "COMPLETED" and len(holding) < places:
        return "It was stopped on Prolific. To go on, draft it again."

    wanted = spent + needed
    if (allowed := _affordable(api, known, round(there["reward"]), places, wanted)) > places:
        status = api.patch("studies", known.prolific_id, total_available_places=allowed)["status"]
        added = f"{places} to {allowed}"
        change_draft(database, name, "places added on Prolific", added, status=status)
    # A full study does not refill a returned place by itself.
    if status == "PAUSED" or (status == "AWAITING REVIEW" and allowed > len(holding)):
        if allowed > len(holding):
            transition(api, database, known, "START")
            change_draft(database, name, paused_by_us=False)
    elif known.paused_by_us:
        change_draft(database, name, paused_by_us=False)
    if allowed < wanted:
        return (
            f"The quotas need {wanted} places, and the budget of {amount(known.budget_cents)} "
            f"covers {allowed}. Raise it to go on."
        )
    return None


def transition(api: Api, database: Database, known: Row, action: str, detail: str = "") -> None:
    try:
        status = api.post_once("studies", known.prolific_id, "transition", action=action)["status"]
    except Unanswered:
        status = api.get("studies", known.prolific_id)["status"]
        if status not in (("PAUSED",) if action == "PAUSE" else ("ACTIVE", "PUBLISHING")):
            raise
    change_draft(database, known.study, f"{_DONE[action]} on Prolific", detail, status=status)


def _needed_while_open(catalogue: Catalogue, name: str) -> int:
    """Nobody is needed while newcomers would be turned away."""
    with catalogue.database.read() as connection:
        state = connection.scalar(select(studies.c.state).filter_by(name=name))
    try:
        is_open = state == "open" and not catalogue.is_built_in(name)
        return people_needed(catalogue, name) if is_open else 0
    except UserError:
        return 0


def _affordable(api: Api, known: Row, reward: int, places: int, wanted: int) -> int:
    """The most places, from those there are up to those wanted, by Prolific's own prices."""
    money = known.budget_cents - known.screening_cents
    while wanted > places and (cost := api.cost(reward, wanted)) > money:
        # One above the estimate, which rounding may have made too low.
        wanted = min(wanted - 1, wanted * money // cost + 1)
    return max(wanted, places)
