"""Alembic's entry point. `storage.migrate` supplies the open transaction."""

from alembic import context

from categorylab.experiment_server.storage.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
