"""Every way out says what happened, whether the person is paid, and what to do next."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Row, update

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.recruiting.drafts import with_drafted_codes
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS, Ending, Visitor
from categorylab.experiment_server.sessions.exclusions import visitor_of
from categorylab.experiment_server.storage.tables import sessions
from categorylab.experiment_server.study.settings import Recruiting
from categorylab.experiment_server.tasks.base import Screen

# What a visitor chose themselves, and can take back.
OWN_CHOICES = ("no_consent", "unsuitable_device")
# For each reason to turn someone away: its key among the study's endings, and its word on pay.
_TURNED_AWAY = {
    "no_consent": ("no_consent", "pay_none"),
    "unsuitable_device": ("unsuitable_device", "pay_none"),
    "screened_out": ("screened_out", "pay_screened"),
    **dict.fromkeys(("full", "paused", "closed"), ("full", "pay_none")),
    "already_done": (None, "pay_earned"),
    **dict.fromkeys(("already_started", "no_submission", "bad_link", "preview_only"), (None, None)),
}


def recruiting_now(catalogue: Catalogue, name: str) -> Recruiting:
    """Endings follow the study as it is now, so that a wrong code can be mended for everyone."""
    study = catalogue.last_good(name)
    return with_drafted_codes(catalogue.database, name, study.recruiting if study else Recruiting())


def ending(recruiting: Recruiting, visitor: Visitor, outcome: str) -> Ending:
    """The code and the URL that are set for this visitor's outcome."""
    setting = getattr(getattr(recruiting, visitor.recruiter), outcome)
    way = RECRUITERS[visitor.recruiter].ending(setting, visitor) if setting else Ending()
    if outcome == "completed":
        return way
    # What earns the reward is for finishers alone, wherever else it was pasted.
    reward = set(filter(None, ending(recruiting, visitor, "completed")))
    return Ending() if reward & set(way) or "credit_token=" in setting else way


def turned_away(recruiting: Recruiting, visitor: Visitor, reason: str) -> Screen:
    outcome, pay = _TURNED_AWAY[reason]
    if outcome is None:
        return _screen(reason, [reason, pay], Ending())
    way = ending(recruiting, visitor, outcome) if visitor.kind == "real" else Ending()
    return _leaving(reason, reason, pay if any(way) else "pay_none", way, visitor)


def of_session(catalogue: Catalogue, session: Row, name: str, passage: str, outcome: str) -> Screen:
    """Whoever reached the last trial is paid, whatever they did afterwards."""
    finished = session.finished_at is not None or outcome == "completed"
    visitor, way = Visitor(), Ending()
    if session.kind == "real":
        with catalogue.database.read() as connection:
            visitor = visitor_of(connection, session)
        # A file that is being saved may lack an ending that the session began with.
        began_with = catalogue.by_id(session.version_id).study.recruiting
        ways = (
            ending(recruiting, visitor, "completed" if finished else outcome)
            for recruiting in (recruiting_now(catalogue, session.study), began_with)
        )
        way = next(filter(any, ways), Ending())
    if finished and not any(way):
        way = Ending(session.code)
    if session.shown_code != (shown := way.code or ""):
        with catalogue.database.write() as connection:
            connection.execute(update(sessions).filter_by(id=session.id).values(shown_code=shown))
    screen = _leaving(name, passage, "pay_earned" if finished else "pay_none", way, visitor)
    # Whoever leaves early may have read a cover story, and has not come to the debrief's page.
    more = {"bonus_cents": session.bonus_cents, "debriefs": outcome != "completed"}
    screen.context = {**screen.context, **more}
    return screen


def shown_code(stored: Mapping[str, Any], began_with: Recruiting, visitor: Visitor) -> str | None:
    """The code that a session's ending showed. Unless it is stored, it was its version's."""
    if stored["shown_code"] is not None or stored["screen"] != "done":
        return stored["shown_code"] or None
    way = ending(began_with, visitor, "completed")
    return way.code if any(way) and stored["kind"] == "real" else stored["code"]


def _leaving(name: str, passage: str, pay: str | None, way: Ending, visitor: Visitor) -> Screen:
    # A code alone may not free their place at the recruiter.
    to_return = "next_return" if pay == "pay_none" and visitor.recruiter != "plain" else None
    then: str | None = "next_link" if way.url else "next_code"
    if not any(way):
        then = None if to_return else "next_close"
        way = Ending(None, RECRUITERS[visitor.recruiter].home)
    return _screen(name, [passage, pay, then, to_return], way)


def _screen(name: str, passages: list[str | None], way: Ending) -> Screen:
    context = {"passages": list(filter(None, passages)), "ending": way}
    return Screen(name, "ending.html", context | {"may_reconsider": name in OWN_CHOICES})
