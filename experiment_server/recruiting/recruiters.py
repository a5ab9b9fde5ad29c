"""Who a recruiting link says has come, and where each recruiter wants them sent afterwards."""

import hmac
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from categorylab.experiment_server import limits
from categorylab.experiment_server.study.settings import Recruiting

PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete"
SONA_PARAMETER = "survey_code"

# For each recruiter: the parameter that identifies a person, then others worth keeping.
_PARAMETERS = {
    "prolific": ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"),
    "sona": (SONA_PARAMETER,),
    "connect": ("participantId", "assignmentId", "projectId"),
}
# What a researcher pastes into each recruiter's form, after the study's address.
LINK_QUERIES = {
    "plain": "",
    "prolific": "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in _PARAMETERS["prolific"]),
    "sona": f"?{SONA_PARAMETER}=%SURVEY_CODE%",
    "connect": "",
}
_OF_A_RECRUITER = re.compile(r"prolific|survey.?code|^sona|participant.?id|assignment.?id")
_UNFILLED = re.compile(r"[{}<>\[\]\x00-\x1f\x7f]|%\w+%|^$")


class BadLink(ValueError):
    """The link is a recruiter's, but does not say who has come."""


@dataclass(frozen=True)
class Visitor:
    recruiter: str = "plain"
    recruiter_id: str | None = None
    link_values: dict[str, str] = field(default_factory=dict)
    preview: str | None = None


class Ending(NamedTuple):
    code: str | None = None
    url: str | None = None


def read_link(query: str, recruiting: Recruiting) -> Visitor:
    # Prolific appends its filled parameters to any that are there, so the last one counts.
    pairs = parse_qsl(query.removeprefix("?"), keep_blank_values=True)
    values = {name.lower(): value.strip() for name, value in pairs}
    if "preview" in values:
        return Visitor(preview=values["preview"])
    for recruiter, (key, *others) in (_PARAMETERS | {"plain": (recruiting.id_parameter,)}).items():
        if (recruiter_id := values.get(key.lower())) is not None:
            if _UNFILLED.search(recruiter_id) or len(recruiter_id) > limits.RECRUITER_ID_LENGTH:
                raise BadLink(key)
            kept = {name: values[name.lower()] for name in others if name.lower() in values}
            return Visitor(recruiter, recruiter_id, kept)
    # Taken for a plain link, a misspelt parameter would leave the person unpaid.
    if misspelt := next(filter(_OF_A_RECRUITER.search, values), None):
        raise BadLink(misspelt)
    return Visitor()


def ending(recruiting: Recruiting, visitor: Visitor, outcome: str) -> Ending:
    """The code and the URL that the study file sets for this visitor's outcome."""
    setting = getattr(getattr(recruiting, visitor.recruiter), outcome)
    if not setting:
        return Ending()
    if "://" not in setting:
        by_prolific = visitor.recruiter == "prolific"
        url = f"{PROLIFIC_COMPLETION}?{urlencode({'cc': setting})}" if by_prolific else None
        return Ending(setting, url)
    address = urlsplit(setting)
    query = dict(parse_qsl(address.query))
    if visitor.recruiter == "sona" and "credit_token" in query:
        query[SONA_PARAMETER] = str(visitor.recruiter_id)
        return Ending(None, address._replace(query=urlencode(query)).geturl())
    return Ending(query.get("cc"), setting)


def preview_key(secret: str, study: str, condition: str) -> str:
    """Names a condition in a preview link, unreadably and unguessably."""
    return hmac.new(secret.encode(), f"{study}/{condition}".encode(), "sha256").hexdigest()[:20]
