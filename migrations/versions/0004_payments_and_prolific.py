"""Payments that outlast an erasure and keep a bonus apart, and studies drafted on Prolific."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # Someone who was marked as paid outside a round has been offered no bonus since, and stays so.
    old = sa.text(
        "SELECT s.id AS session_id, s.study, s.recruiter, p.round, s.paid_at, i.link_values,"
        " coalesce(p.bonus_cents, 0) AS bonus_cents FROM sessions s"
        " LEFT JOIN payments p ON p.session_id = s.id"
        " LEFT JOIN identities i ON i.session_id = s.id"
        " WHERE p.round IS NOT NULL OR s.paid_at IS NOT NULL ORDER BY s.id"
    ).columns(link_values=sa.JSON)
    rows = list(map(dict, op.get_bind().execute(old).mappings()))
    for row in rows:
        row["prolific_study"] = (row.pop("link_values") or {}).get("STUDY_ID", "")
    op.drop_table("payments")
    payments = op.create_table(
        "payments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("session_id", sa.Integer()),
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("recruiter", sa.Text(), nullable=False),
        sa.Column("prolific_study", sa.Text(), nullable=False),
        sa.Column("round", sa.Integer()),
        sa.Column("bonus_cents", sa.Integer(), nullable=False),
        sa.Column("paid_at", sa.Double()),
        sa.Column("ordered_at", sa.Double()),
        sa.Column("sent_at", sa.Double()),
        sa.Column("problem", sa.Text()),
        sa.ForeignKeyConstraint(
            ["session_id"],
            ["sessions.id"],
            name=op.f("fk_payments_session_id"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_payments")),
        sa.UniqueConstraint("session_id", name=op.f("uq_payments_session_id")),
        sqlite_autoincrement=True,
    )
    op.bulk_insert(payments, rows)

    op.add_column("sessions", sa.Column("submission", sa.Text()))
    op.create_table(
        "prolific_studies",
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("prolific_id", sa.Text(), nullable=False),
        sa.Column("codes", sa.JSON(), nullable=False),
        sa.Column("budget_cents", sa.Integer(), nullable=False),
        sa.Column("screening_cents", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("paused_by_us", sa.Boolean(), nullable=False),
        sa.Column("checked_at", sa.Double()),
        sa.Column("problem", sa.Text()),
        sa.ForeignKeyConstraint(
            ["study"], ["studies.name"], name=op.f("fk_prolific_studies_study")
        ),
        sa.PrimaryKeyConstraint("study", name=op.f("pk_prolific_studies")),
    )
