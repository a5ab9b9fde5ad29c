"""Previews leave nothing in the database for good."""

import json
from collections.abc import Sequence

from sqlalchemy import delete, func, select

from categorylab.experiment_server.catalogue.versions import Catalogue, lock_study
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage.tables import images, sessions, study_versions
from categorylab.experiment_server.study.settings import digest

KEPT_S = 3600


def sweep(catalogue: Catalogue, now: float) -> None:
    """Delete previews that have rested for an hour, and the drafts that only they had opened."""
    rested = (sessions.c.kind == "preview") & (sessions.c.last_seen_at < now - KEPT_S)
    with catalogue.database.read() as connection:
        names = connection.scalars(select(sessions.c.study).where(rested).distinct()).all()
    for name in names:
        own = study_versions.c.study == name
        # The latest stays, so that no number is given twice; so does the one that newcomers get.
        drafts = delete(study_versions).where(
            own,
            study_versions.c.id
            < select(func.max(study_versions.c.id)).where(own).scalar_subquery(),
            study_versions.c.id.not_in(select(sessions.c.version_id).filter_by(study=name)),
        )
        try:
            current = digest(catalogue.study(name).model_dump(mode="json"))
        except UserError:
            current = ""
        with catalogue.database.write() as connection:
            lock_study(connection, name)
            connection.execute(delete(sessions).where(rested, sessions.c.study == name))
            gone = drafts.where(study_versions.c.digest != current)
            unused = _images(connection.scalars(gone.returning(study_versions.c.definition)).all())
            if unused:
                unused -= _images(connection.scalars(select(study_versions.c.definition)).all())
                connection.execute(delete(images).where(images.c.digest.in_(unused)))


def _images(definitions: Sequence[str]) -> set[str]:
    return {one for text in definitions for one in json.loads(text).get("images", {}).values()}
