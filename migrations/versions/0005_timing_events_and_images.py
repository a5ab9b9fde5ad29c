"""What each part of a trial really lasted, events that may be sent twice, and studies' images."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("trials", sa.Column("timing", sa.Text()))
    op.add_column("sessions", sa.Column("last_timing", sa.Text()))
    op.add_column("events", sa.Column("key", sa.Text()))
    op.drop_index("ix_events_session_id", "events")
    op.create_index("ix_events_step", "events", ["session_id", "step", "key"], unique=True)
    op.create_table(
        "images",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_images")),
    )
