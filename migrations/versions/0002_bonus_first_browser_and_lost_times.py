"""A task's bonus, the browser that began a session, and why a response time is missing."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # ADD COLUMN rebuilds no table, so SQLite keeps its numbering and cascades no deletion.
    op.add_column("sessions", sa.Column("bonus_cents", sa.Integer()))
    op.add_column("sessions", sa.Column("first_token_hash", sa.Text()))
    op.add_column("trials", sa.Column("rt_lost", sa.Text()))

    sessions = sa.table("sessions", *map(sa.column, ("id", "token_hash", "first_token_hash")))
    events = sa.table(
        "events", sa.column("session_id"), sa.column("kind"), sa.column("detail", sa.JSON)
    )
    # Their first browser's token was overwritten, and stays unknown.
    taken_over = sa.select(events.c.session_id).where(
        events.c.kind == "resumed", events.c.detail["new_browser"].as_boolean()
    )
    op.execute(
        sessions.update()
        .where(sessions.c.id.not_in(taken_over))
        .values(first_token_hash=sessions.c.token_hash)
    )
