"""A study's own images. They are stored with its version, under the hash of their content."""

import hashlib
import io
import re
from collections.abc import Iterable, Mapping
from xml.etree import ElementTree

from sqlalchemy import Connection, select

from categorylab.experiment_server import limits
from categorylab.experiment_server.storage.database import insert_if_new
from categorylab.experiment_server.storage.tables import images
from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.settings import Image

_RASTERS = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp"}


def read_image(folder: StudyFolder, path: str) -> tuple[str, Image]:
    content = folder.read(path, limits.IMAGE_BYTES)
    return hashlib.sha256(content).hexdigest()[:32], Image(media_type(content, path), content)


def media_type(content: bytes, path: str) -> str:
    """Raises ValueError unless it is an image that can be shown."""
    return (_svg if path.lower().endswith(".svg") else _raster)(content, path)


def _raster(content: bytes, path: str) -> str:
    import PIL.Image

    too_large = f"{path} is over {limits.IMAGE_SIDE} pixels wide or high; scale it down"
    try:
        with PIL.Image.open(io.BytesIO(content), formats=list(_RASTERS)) as image:
            if max(image.size) > limits.IMAGE_SIDE:
                raise ValueError(too_large)
            # A file that was cut short shows only in decoding.
            image.draft(None, (64, 64))
            image.load()
            # Cameras write JPEGs that Pillow calls MPO.
            return _RASTERS.get(str(image.format), _RASTERS["JPEG"])
    except PIL.Image.DecompressionBombError as error:
        raise ValueError(too_large) from error
    except (OSError, SyntaxError) as error:
        raise ValueError(f"{path} is not a whole PNG, JPEG, WebP or SVG; save it again") from error


def _svg(content: bytes, path: str) -> str:
    """No script could run where it is shown or served, but its author should know that."""
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"{path} is not a whole SVG ({error}); save it again") from error
    if root.tag != "{http://www.w3.org/2000/svg}svg":
        raise ValueError(f'{path} must begin <svg xmlns="http://www.w3.org/2000/svg" to be shown')
    for element in root.iter():
        if element.tag.endswith("}script") or any(map(re.compile("on").match, element.attrib)):
            raise ValueError(f"{path} holds a script, which would not run; save it as plain SVG")
        links = (value for name, value in element.items() if name.endswith("href"))
        if not element.tag.endswith("}a") and any(not v.startswith(("#", "data:")) for v in links):
            raise ValueError(f"{path} links to another file, which would not show; embed that")
    return "image/svg+xml"


def store_images(connection: Connection, by_digest: Mapping[str, Image]) -> None:
    known = set(connection.scalars(select(images.c.digest)))
    for digest in by_digest.keys() - known:
        row = {"digest": digest, **by_digest[digest]._asdict()}
        connection.execute(insert_if_new(connection, images), row)


def stored_images(connection: Connection, digests: Iterable[str]) -> dict[str, Image]:
    rows = connection.execute(select(images).where(images.c.digest.in_(digests)))
    return {row.digest: Image(row.media_type, row.content) for row in rows}
