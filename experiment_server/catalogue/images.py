"""The images that are stored with a study's versions."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select

from categorylab.experiment_server.storage.database import insert_if_new
from categorylab.experiment_server.storage.tables import images
from categorylab.experiment_server.study.images import Image


def store_images(connection: Connection, by_digest: Mapping[str, Image]) -> None:
    known = set(connection.scalars(select(images.c.digest)))
    for digest in by_digest.keys() - known:
        row = {"digest": digest, **by_digest[digest]._asdict()}
        connection.execute(insert_if_new(connection, images), row)


def stored_images(connection: Connection, digests: Iterable[str]) -> dict[str, Image]:
    rows = connection.execute(select(images).where(images.c.digest.in_(digests)))
    return {row.digest: Image(row.media_type, row.content) for row in rows}
