"""The schema. Change it only together with a revision in `migrations/`.

Times are seconds since the Unix epoch.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    func,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)


def _session_key(**options: Any) -> Column[int]:
    return Column("session_id", Integer, ForeignKey("sessions.id", ondelete="CASCADE"), **options)


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

studies = Table(
    "studies",
    metadata,
    Column("name", Text, primary_key=True),
    Column("state", Text, nullable=False),  # open, paused or closed
)

study_versions = Table(
    "study_versions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study", Text, ForeignKey("studies.name"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("digest", Text, nullable=False),
    Column("design", Text, nullable=False),
    Column("definition", Text, nullable=False),  # JSON, with every default written out
    Column("created_at", Double, nullable=False),
    UniqueConstraint("study", "digest"),
)

images = Table(
    "images",
    metadata,
    Column("digest", Text, primary_key=True),  # of the content; definitions name images by it
    Column("media_type", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("study", Text, ForeignKey("studies.name"), nullable=False),
    Column("version_id", Integer, ForeignKey("study_versions.id"), nullable=False),
    Column("kind", Text, nullable=False),  # real, simulated or preview
    Column("recruiter", Text, nullable=False),
    Column("condition", Text, nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("status", Text, nullable=False),  # active, finished, withdrawn or FAILED_CHECKS
    Column("step", Integer, nullable=False),  # how many screens have been answered
    Column("screen", Text, nullable=False),  # the name of the one that waits for an answer
    Column("state", JSON, nullable=False),
    Column("n_trials", Integer, nullable=False),
    # Known only after its trial is stored, so it waits here for the next trial's row.
    Column("last_feedback_ms", Double),
    Column("started_at", Double, nullable=False),
    Column("last_seen_at", Double, nullable=False),
    Column("finished_at", Double),
    Column("ended_by", Text),
    Column("verdicts", JSON(none_as_null=True)),  # what each exclusion rule measured
    Column("passed", Boolean, nullable=False),  # finished, and no rule excludes
    Column("override", Boolean),  # the researcher's own decision
    Column("override_reason", Text),
    Column("demographics", JSON(none_as_null=True)),
    Column("simulator", JSON(none_as_null=True)),  # the model behind a simulated participant
    Column("code", Text, nullable=False),  # shown where the study sets no completion code
    Column("paid_at", Double),
    Column("bonus_cents", Integer),  # what the task awarded for performance
    Column("first_token_hash", Text),  # the browser that began the session, if that is known
    # One of 1,024 groups that all addresses fall into; see `assignment.address_group`.
    Column("address_group", Integer),
    Column("shown_code", Text),  # what their ending last showed; empty if it was only a link
    Column("submission", Text),  # its status on Prolific, once that has been asked
    Column("last_timing", Text),  # like last_feedback_ms: what followed the last trial
    Index("ix_sessions_study_kind", "study", "kind"),
    # An erased person's number must never pass to someone else.
    sqlite_autoincrement=True,
)

NO_SUBMISSION = "NONE"
FAILED_CHECKS = "failed checks"
is_included = func.coalesce(sessions.c.override, sessions.c.passed)

trials = Table(
    "trials",
    metadata,
    _session_key(primary_key=True),
    Column("trial", Integer, primary_key=True),
    Column("step", Integer, nullable=False),
    Column("phase", Text, nullable=False),
    Column("stimulus", Text, nullable=False),  # JSON list, canonical
    Column("category", Text),
    Column("choice", Text),
    Column("rating", Double),
    Column("details", Text, nullable=False),  # JSON object of the task's own columns
    Column("answer", Text),  # JSON object as the browser sent it; none for an example
    Column("rt_ms", Double),
    Column("previous_feedback_ms", Double),
    Column("at", Double, nullable=False),
    Column("rt_lost", Text),  # why there is no rt_ms
    # JSON object: what the parts of this trial lasted, and what followed the trial before it
    Column("timing", Text),
    sqlite_with_rowid=False,
)

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    _session_key(nullable=False),
    Column("step", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("detail", JSON, nullable=False),
    Column("at", Double, nullable=False),
    Column("key", Text),  # the browser's name for the event, so that a repeat adds no row
    Index("ix_events_step", "session_id", "step", "key", unique=True),
)

identities = Table(
    "identities",
    metadata,
    _session_key(primary_key=True),
    Column("study", Text, nullable=False),
    Column("recruiter", Text, nullable=False),
    Column("recruiter_id", Text, nullable=False),
    Column("lower_id", Text, nullable=False),  # people are matched on this, and paid by the above
    Column("link_values", JSON, nullable=False),  # such as Prolific's SESSION_ID
    UniqueConstraint("lower_id", "recruiter", "study"),
)

earlier_participants = Table(
    "earlier_participants",
    metadata,
    Column("study", Text, primary_key=True),
    Column("recruiter_id", Text, primary_key=True),  # lower case
)

# People who never started have not consented, so nothing here says who they are.
turnaways = Table(
    "turnaways",
    metadata,
    Column("study", Text, primary_key=True),
    Column("token_hash", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("link", Text),  # of a link that was refused: its parameters, without their values
)

# The answers of someone who withdrew in another browser, until the researcher decides.
withdrawals = Table(
    "withdrawals",
    metadata,
    _session_key(primary_key=True),
    Column("held", JSON, nullable=False),
    Column("at", Double, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study", Text, nullable=False),
    _session_key(),
    Column("action", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("at", Double, nullable=False),
)

# A session has one at most, so no bonus is listed twice. It outlasts an erasure, without a name.
payments = Table(
    "payments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", Integer, ForeignKey("sessions.id", ondelete="SET NULL"), unique=True),
    Column("study", Text, nullable=False),
    Column("recruiter", Text, nullable=False),
    Column("prolific_study", Text, nullable=False),  # the link's STUDY_ID, or empty
    Column("round", Integer),  # none if the bonus was paid on its own
    Column("bonus_cents", Integer, nullable=False),
    Column("paid_at", Double),  # the bonus; the reward's is on the session
    Column("ordered_at", Double),  # while it is to be paid through Prolific's API
    Column("sent_at", Double),  # stored before the bonus is sent, so that it is sent only once
    Column("problem", Text),
    sqlite_autoincrement=True,
)

prolific_studies = Table(
    "prolific_studies",
    metadata,
    Column("study", Text, ForeignKey("studies.name"), primary_key=True),
    Column("prolific_id", Text, nullable=False),
    Column("codes", JSON, nullable=False),  # by outcome
    Column("budget_cents", Integer, nullable=False),
    Column("screening_cents", Integer, nullable=False),  # the most that screen-outs can cost
    Column("status", Text, nullable=False),
    Column("paused_by_us", Boolean, nullable=False),
    Column("checked_at", Double),
    Column("problem", Text),
    Column("drafted_at", Double),
)

logins = Table(
    "logins",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)

login_attempts = Table(
    "login_attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("browser", Text, nullable=False),  # its last login's token hash; empty if it had none
    Column("at", Double, nullable=False),
)


def participant_name(session_id: int, kind: str) -> str:
    """What a session is called wherever a researcher sees it."""
    prefix = {"real": "p", "simulated": "sim", "preview": "preview"}[kind]
    return f"{prefix}{session_id:05d}"
