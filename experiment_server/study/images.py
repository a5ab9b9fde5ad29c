"""A study's own images. Each goes by the hash of its content."""

import hashlib
import io
from typing import NamedTuple

from categorylab.experiment_server import limits
from categorylab.experiment_server.study.folder import StudyFolder

_RASTERS = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp"}


class Image(NamedTuple):
    media_type: str
    content: bytes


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
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"{path} is not a whole SVG ({error}); save it again") from error
    if root.tag != "{http://www.w3.org/2000/svg}svg":
        raise ValueError(f'{path} must begin <svg xmlns="http://www.w3.org/2000/svg" to be shown')
    for element in root.iter():
        if element.tag.endswith("}script") or any(a.startswith("on") for a in element.attrib):
            raise ValueError(f"{path} holds a script, which would not run; save it as plain SVG")
        links = (value for name, value in element.items() if name.endswith("href"))
        if not element.tag.endswith("}a") and any(not v.startswith(("#", "data:")) for v in links):
            raise ValueError(f"{path} links to another file, which would not show; embed that")
    return "image/svg+xml"
