"""Withdrawals that wait for the researcher, the code that was shown, and refused links."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("address_group", sa.Integer()))
    op.add_column("sessions", sa.Column("shown_code", sa.Text()))
    op.add_column("turnaways", sa.Column("link", sa.Text()))
    op.create_table(
        "withdrawals",
        sa.Column("session_id", sa.Integer(), nullable=False),
        sa.Column("held", sa.JSON(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"],
            ["sessions.id"],
            name=op.f("fk_withdrawals_session_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("session_id", name=op.f("pk_withdrawals")),
    )
