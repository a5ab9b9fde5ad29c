"""The participant's scripts and styles, compressed also where no proxy does it."""

import gzip
from functools import lru_cache

from flask import Response, current_app, request

_gzipped = lru_cache(maxsize=64)(gzip.compress)


def static_file(filename: str) -> Response:
    response = current_app.send_static_file(filename)
    response.vary.add("Accept-Encoding")
    if response.status_code == 200 and request.accept_encodings["gzip"]:
        response.direct_passthrough = False
        response.data = _gzipped(response.data)
        response.content_encoding = "gzip"
        # The tag is of the file's own bytes.
        response.set_etag(str(response.get_etag()[0]), weak=True)
    return response
