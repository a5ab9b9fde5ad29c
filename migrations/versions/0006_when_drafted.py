"""When a study was first drafted on Prolific. Only those who start afterwards are verified."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("prolific_studies", sa.Column("drafted_at", sa.Double()))
