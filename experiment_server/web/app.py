"""The application factory."""

import logging
import mimetypes
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, jsonify, redirect, request, url_for
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.errors import Refusal, StorageError
from categorylab.experiment_server.storage.database import open_database
from categorylab.experiment_server.storage.health import Health
from categorylab.experiment_server.web import admin, participant
from categorylab.experiment_server.web.compression import static_file
from categorylab.experiment_server.web.lanes import in_lanes
from categorylab.experiment_server.web.settings import Settings

log = logging.getLogger(__name__)

SECURITY_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    # A recruiting link holds an ID, which must not follow a participant to other sites.
    ("Referrer-Policy", "same-origin"),
]


def create_app(settings: Settings) -> Flask:
    # Otherwise Windows' registry decides, and a browser runs no script that comes as text/plain.
    for suffix, kind in mimetypes.MimeTypes().types_map[True].items():
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__)
    app.view_functions["static"] = static_file
    app.config.update(MAX_CONTENT_LENGTH=limits.REQUEST_BYTES, DEBUG=False)
    database = open_database(settings.database, create=True)
    database.watch_file()
    catalogue = Catalogue(database, settings.studies_folder)
    app.extensions["catalogue"] = catalogue
    app.register_blueprint(participant.blueprint(catalogue, settings.is_public))
    admin.register(app, catalogue, settings)

    app.add_url_rule("/", "home", lambda: redirect(url_for("admin.overview")))

    storage = Health(database)

    @app.get("/health")
    def health() -> Response:
        if storage.is_good():
            return jsonify(status="ok")
        return _error(503, "storage", "The database takes no writes. The server's log says why.")

    app.register_error_handler(Refusal, lambda error: _error(error.status, error.code, str(error)))
    app.register_error_handler(HTTPException, _http_error)
    for failure in (DBAPIError, PoolTimeout, StorageError):
        app.register_error_handler(failure, _storage_error)
    wsgi = _mounted(in_lanes(app.wsgi_app, settings.workers), settings.prefix)
    app.wsgi_app = ProxyFix(wsgi, x_for=1) if settings.public_url else wsgi  # type: ignore[assignment]
    return app


def _mounted(app: WSGIApplication, prefix: str) -> WSGIApplication:
    """Serve under `prefix`, whether or not the proxy strips it, with the security headers."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if prefix:
            environ["SCRIPT_NAME"] = prefix
            if environ["PATH_INFO"].startswith(f"{prefix}/"):
                environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix)

        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            own = dict(headers)  # a study's image has a policy of its own
            added = [header for header in SECURITY_HEADERS if header[0] not in own]
            return start_response(status, headers + added, *error)

        return app(environ, start)

    return serve


def _error(status: int, code: str, message: str) -> Response:
    if "text/html" in request.headers.get("Accept", ""):
        return Response(message, status, mimetype="text/plain")
    response = jsonify(error=code, message=message)
    response.status_code = status
    return response


def _http_error(error: HTTPException) -> Response:
    message = str(error.description)
    if error.code == 413:
        message = f"This request may hold at most {request.max_content_length} bytes."
    return _error(error.code or 500, error.name.lower().replace(" ", "-"), message)


def _storage_error(error: Exception) -> Response:
    # Only the first line: PostgreSQL's further lines can quote a row's values.
    log.error("The database failed: %s", str(error).partition("\n")[0])
    return _error(503, "storage", "The database is not answering. Please send this again.")
