"""Searches that Back and Reload return to, with no recruiter ID in a URL and so in a proxy's log.

A search is posted, and answered by a redirect that holds it enciphered under the login's token.
"""

import hashlib
import hmac
from contextlib import suppress

from flask import g, redirect, request
from werkzeug import Response

from categorylab.experiment_server import limits
from categorylab.experiment_server.web.admin.common import link

_TAG_BYTES = 8


def to_results(view: str, text: str, **values: object) -> Response:
    plain = text[: limits.RECRUITER_ID_LENGTH].encode()
    sealed = _tag(plain) + _masked(plain, _tag(plain))
    return redirect(link(view, q=sealed.hex() if text else None, **values), 303)


def searched() -> str:
    """Empty if the search was another login's."""
    with suppress(ValueError):
        sealed = bytes.fromhex(request.args.get("q", ""))
        tag = sealed[:_TAG_BYTES]
        if _tag(plain := _masked(sealed[_TAG_BYTES:], tag)) == tag:
            return plain.decode()
    return ""


def _tag(plain: bytes) -> bytes:
    return hmac.digest(g.token.encode(), b"search" + plain, "sha256")[:_TAG_BYTES]


def _masked(text: bytes, tag: bytes) -> bytes:
    mask = hashlib.shake_256(g.token.encode() + tag).digest(len(text))
    return bytes(a ^ b for a, b in zip(text, mask, strict=True))
