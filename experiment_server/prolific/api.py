"""Calls to Prolific. The token comes from the environment and goes nowhere but to Prolific."""

import http.client
import json
import os
import socket
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from itertools import count
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from categorylab.experiment_server.errors import UserError

TOKEN_VARIABLE = "CATEGORYLAB_PROLIFIC_TOKEN"
ADDRESS_VARIABLE = "CATEGORYLAB_PROLIFIC_API"
LOOPBACK = ("127.0.0.1", "::1", "localhost")
TIMEOUT_S = 20
PAUSES_S = (1.0, 2.0, 4.0, 8.0)
PAGE_SIZE = 200
_ADDRESS = "https://api.prolific.com/api/v1"
_REFUSALS = (400, 401, 402, 403, 404)


class ProlificError(UserError):
    pass


class Refused(ProlificError):
    """Prolific said no, and did nothing."""

    def __init__(self, status: int, detail: str) -> None:
        advice = f" Check {TOKEN_VARIABLE}." if status == 401 else ""
        super().__init__(f"Prolific refused ({status}): {detail}{advice}")
        self.status = status


class Unavailable(ProlificError):
    """Prolific was busy or out of reach, and did nothing."""


class Unanswered(ProlificError):
    """The call may or may not have taken effect."""


def has_token() -> bool:
    return bool(os.environ.get(TOKEN_VARIABLE, "").strip())


class Api:
    def __init__(self) -> None:
        if not has_token():
            raise UserError(f"Set {TOKEN_VARIABLE} to an API token from your Prolific account.")
        self._token = os.environ[TOKEN_VARIABLE].strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise UserError(f"{TOKEN_VARIABLE} holds characters that no token has. Copy it again.")
        # A replacement that is empty or wrong is an error, and never means the real address.
        self._address = os.environ.get(ADDRESS_VARIABLE, _ADDRESS).rstrip("/")
        if not is_secure(self._address):
            raise UserError(f"{ADDRESS_VARIABLE} must be an https:// URL, or one on this machine.")
        is_local = urlsplit(self._address).hostname in LOOPBACK
        proxies = urllib.request.ProxyHandler({} if is_local else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def get(self, *path: str, **query: Any) -> Any:
        return self._call("GET", path, None, True, query)

    def patch(self, *path: str, **body: Any) -> Any:
        return self._call("PATCH", path, body, True)

    def post(self, *path: str, **body: Any) -> Any:
        """For a call that does no harm if it arrives twice."""
        return self._call("POST", path, body, True)

    def post_once(self, *path: str, **body: Any) -> Any:
        """Sent again only if Prolific has said that it did nothing."""
        return self._call("POST", path, body or None, False)

    def every(self, *path: str, **query: Any) -> Iterator[Any]:
        """The results of every page. The token is never sent to an address that a reply names."""
        for number in count(1):
            page = self.get(*path, **query, page=number, page_size=PAGE_SIZE)
            yield from page["results"]
            if not page["results"] or not (page.get("_links", {}).get("next") or {}).get("href"):
                return

    def cost(self, reward: int, places: int) -> int:
        """In cents, with fees and VAT."""
        body = {"reward": reward, "total_available_places": places}
        return round(self.post("study-cost-calculator", **body)["total_cost"])

    def _call(
        self, method: str, path: tuple[str, ...], body: Any, repeatable: bool, query: Any = None
    ) -> Any:
        # Some parts come from a participant's link, so none may lead elsewhere.
        parts = "".join(f"/{quote(part, safe='').replace('.', '%2E')}" for part in path)
        request = urllib.request.Request(
            f"{self._address}{parts}/" + (f"?{urlencode(query)}" if query else ""),
            None if body is None else json.dumps(body).encode(),
            {
                "Authorization": f"Token {self._token}",
                "Content-Type": "application/json",
                "User-Agent": "categorylab",
            },
            method=method,
        )
        for pause in PAUSES_S:
            try:
                return self._send(request)
            except Unavailable as error:
                if not isinstance(error.__cause__, urllib.error.HTTPError):
                    raise
            except Unanswered as error:
                if not repeatable or isinstance(error.__cause__, TimeoutError):
                    raise
            time.sleep(pause)
        return self._send(request)

    def _send(self, request: urllib.request.Request) -> Any:
        try:
            with self._opener.open(request, timeout=TIMEOUT_S) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as error:
            if error.code == 429:
                raise Unavailable("Prolific is busy. Try again in a minute.") from error
            if error.code in _REFUSALS:
                raise Refused(error.code, _detail(error).replace(self._token, "…")[:500]) from None
            raise Unanswered(f"Prolific failed with status {error.code}.") from error
        except (OSError, http.client.HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, ConnectionRefusedError | socket.gaierror):
                raise Unavailable(f"Prolific cannot be reached: {cause.strerror}.") from error
            raise Unanswered(
                f"Prolific's reply did not arrive ({type(cause).__name__})."
            ) from error


def is_secure(url: str) -> bool:
    address = urlsplit(url)
    is_local = address.scheme == "http" and address.hostname in LOOPBACK
    return is_local or (address.scheme == "https" and bool(address.hostname))


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """One would take the token along."""

    def redirect_request(self, *_: Any) -> None:
        return None


def _detail(refusal: urllib.error.HTTPError) -> str:
    try:
        found = json.load(refusal)
    except (OSError, http.client.HTTPException, ValueError):
        return str(refusal.reason)
    for wrapper in ("error", "detail"):
        if isinstance(found, dict):
            found = found.get(wrapper, found)
    return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)
