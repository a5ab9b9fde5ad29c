"""The recruiters: how each names a person, and where it wants them sent afterwards."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit


@dataclass(frozen=True)
class Visitor:
    recruiter: str = "plain"
    recruiter_id: str | None = None
    link_values: dict[str, str] = field(default_factory=dict)
    preview: str | None = None  # the key in one of our preview links
    # Sent by the recruiter's own preview. Anyone can forge that, so it opens no door.
    is_trying_out: bool = False

    @property
    def kind(self) -> str:
        return "preview" if self.preview is not None or self.is_trying_out else "real"


class Ending(NamedTuple):
    code: str | None = None
    url: str | None = None


def _as_written(setting: str, visitor: Visitor) -> Ending:
    if "://" not in setting:
        return Ending(setting)
    return Ending(dict(parse_qsl(urlsplit(setting).query)).get("cc"), setting)


def _to_prolific(setting: str, visitor: Visitor) -> Ending:
    if "://" not in setting:
        setting = f"https://app.prolific.com/submissions/complete?{urlencode({'cc': setting})}"
    return _as_written(setting, visitor)


def _to_sona(setting: str, visitor: Visitor) -> Ending:
    address = urlsplit(setting)
    query = dict(parse_qsl(address.query))
    if "credit_token" not in query:
        return _as_written(setting, visitor)
    query["survey_code"] = str(visitor.recruiter_id)
    return Ending(None, address._replace(query=urlencode(query)).geturl())


class Recruiter(NamedTuple):
    title: str
    # The link's parameter that names a person, then others worth keeping.
    parameters: tuple[str, ...] = ()
    query: str = ""  # what a researcher pastes into its form, after the study's address
    ending: Callable[[str, Visitor], Ending] = _as_written  # from the study file's setting
    home: str | None = None  # where to go with no code
    # A parameter that only the person and the recruiter know, and so proves who has come.
    submission: str | None = None
    ids_span_studies: bool = False  # one ID is one person, in whichever study
    counts_places: bool = True  # it sends no more people than the researcher has asked it for


_PROLIFIC = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
RECRUITERS = {
    "prolific": Recruiter(
        "Prolific",
        _PROLIFIC,
        "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in _PROLIFIC),
        _to_prolific,
        home="https://app.prolific.com/submissions",
        submission="SESSION_ID",
        ids_span_studies=True,
    ),
    "sona": Recruiter("SONA", ("survey_code",), "?survey_code=%SURVEY_CODE%", _to_sona),
    "connect": Recruiter(
        "Connect",
        ("participantId", "assignmentId", "projectId"),
        submission="assignmentId",
        ids_span_studies=True,
    ),
    "plain": Recruiter("Plain link", counts_places=False),
}
