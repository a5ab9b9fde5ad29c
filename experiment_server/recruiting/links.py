"""Who a recruiting link says has come."""

import hmac
import re
from collections.abc import Sequence
from urllib.parse import parse_qsl

from categorylab.experiment_server import limits
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS, Visitor
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.keys import secret_key
from categorylab.experiment_server.study.settings import Recruiting, Study

_PLAIN_NAMES = ("id", "participant", "subject", "pid")
# Taken for an anonymous link, one with such a name would leave the person unpaid.
_MEANT_AS_ID = re.compile(
    r"prolific|survey|sona|participant|subject|worker|user|(?<!cl)(?<!utm_)id$|code$|\d{2}"
)
_UNFILLED = re.compile(r"[{}<>\[\]\x00-\x1f\x7f]|%\w+%|^$")
_ID_LIKE = re.compile(r"\d{2}|@")
_SONA_CODE = re.compile(r"[0-9]{2,7}")
_PROLIFIC_ID = re.compile(r"[0-9a-fA-F]{24}")


class BadLink(ValueError):
    """The link is meant to name a person, but does not."""


def read_link(query: str, recruiting: Recruiting, former_names: Sequence[str] = ()) -> Visitor:
    """`former_names` are the study's earlier `id_parameter`s, which links still carry."""
    values = {name.lower(): value for name, value in _pairs(query)}
    if "preview" in values:
        return Visitor(preview=values["preview"])
    for name, recruiter in RECRUITERS.items():
        if recruiter.parameters and (key := recruiter.parameters[0].lower()) in values:
            others = {other: values.get(other.lower(), "") for other in recruiter.parameters[1:]}
            kept = {other: value for other, value in others.items() if _is_filled(value)}
            visitor = Visitor(name, _checked(values[key]), kept)
            return Visitor(name, is_trying_out=True) if _is_prolifics_preview(visitor) else visitor
    for key in map(str.lower, (recruiting.id_parameter, *former_names, *_PLAIN_NAMES)):
        if key in values:
            # SONA's guides write the link as ?id=%SURVEY_CODE%.
            by_sona = key == "id" and "sona" in recruiting.set_up()
            by_sona &= bool(_SONA_CODE.fullmatch(values[key]))
            return Visitor("sona" if by_sona else "plain", _checked(values[key]))
    if any(map(_MEANT_AS_ID.search, values)):
        raise BadLink
    return Visitor()


def without_values(query: str) -> str:
    """A link's shape, for the researcher. Nobody has consented yet, so it holds no ID."""
    parts = [f"{name}={'…' if _is_filled(value) else value}" for name, value in _pairs(query)]
    shape = "".join(filter(str.isprintable, "?" * bool(parts) + "&".join(parts)))
    # An ID can also stand in a name's place, or within a placeholder's brackets.
    return re.sub(r"[\w.@+-]+", lambda word: "…" if _ID_LIKE.search(word[0]) else word[0], shape)[
        :200
    ]


def preview_key(secret: str, study: str, condition: str) -> str:
    """Names a condition in a preview link, unreadably and unguessably."""
    return hmac.new(secret.encode(), f"{study}/{condition}".encode(), "sha256").hexdigest()[:20]


def preview_links(database: Database, link: str, name: str, study: Study) -> dict[str, str]:
    """For each condition. `link` is the study's own."""
    secret = secret_key(database, "preview")
    return {c.name: f"{link}?preview={preview_key(secret, name, c.name)}" for c in study.conditions}


def _pairs(query: str) -> list[tuple[str, str]]:
    """A recruiter appends its parameters to any that are there, at times after a second `?`."""
    pairs = parse_qsl(re.sub(r"\?|&amp;", "&", query), keep_blank_values=True)
    return [(name.strip(), value.strip()) for name, value in pairs]


def _is_filled(value: str) -> bool:
    return not _UNFILLED.search(value)


def _checked(recruiter_id: str) -> str:
    if not _is_filled(recruiter_id) or len(recruiter_id) > limits.RECRUITER_ID_LENGTH:
        raise BadLink
    return recruiter_id


def _is_prolifics_preview(visitor: Visitor) -> bool:
    """It names a real account and a real study, but no real submission."""
    study, submission = (visitor.link_values.get(name, "") for name in ("STUDY_ID", "SESSION_ID"))
    real = [bool(_PROLIFIC_ID.fullmatch(v)) for v in (str(visitor.recruiter_id), study, submission)]
    return bool(submission) and real == [True, True, False]
