"""Logging in, and the checks that every request to the dashboard passes first."""

import hmac
import re
import secrets
import time

from flask import abort, g, make_response, redirect, request, url_for
from sqlalchemy import select
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from categorylab.experiment_server import limits
from categorylab.experiment_server.changes import Unchanged
from categorylab.experiment_server.dashboard import access, monitoring
from categorylab.experiment_server.errors import Refusal, UserError
from categorylab.experiment_server.storage.tables import sessions
from categorylab.experiment_server.web.admin.common import (
    chosen_kind,
    dashboard,
    database,
    routes,
    set_cookie,
    show,
)

COOKIE = "categorylab_login"
_LARGE_REQUESTS = ("admin.import_earlier", "admin.add_files", "admin.save")
# These show real or simulated participants, as chosen. The others are about the real ones.
_BY_KIND = ("admin.progress", "admin.participants", "admin.data", "admin.export", "admin.report")


@routes.before_request
def require_login() -> Response | None:
    if request.endpoint == "admin.static":
        return None
    # Before a login the cookie is a random value that only ties the form to the browser.
    g.token = request.cookies.get(COOKIE) or secrets.token_hex(32)
    g.csrf = hmac.new(g.token.encode(), b"csrf", "sha256").hexdigest()
    g.logged_in = access.is_logged_in(database(), g.token)
    reads = request.method in ("GET", "HEAD")
    if not g.logged_in and request.endpoint != "admin.login":
        if reads:
            wanted = request.script_root + request.full_path.removesuffix("?")
            return redirect(url_for(".login", next=wanted), 303)
        abort(403, "You are not logged in, so nothing was changed. Log in and try again.")
    if reads:
        return None
    request.max_content_length = (
        limits.UPLOAD_BYTES if request.endpoint in _LARGE_REQUESTS else None
    )
    request.max_form_memory_size = request.max_content_length
    if not hmac.compare_digest(request.form.get("csrf", "").encode(), g.csrf.encode()):
        abort(403, "This form is out of date, so nothing was changed. Reload it and try again.")
    return None


@routes.before_request
def find_study() -> None:
    """The study that the URL names, itself or by one of its sessions, becomes `g.watched`."""
    catalogue, named = dashboard().catalogue, request.view_args or {}
    g.is_by_kind = request.endpoint in _BY_KIND
    if "session_id" in named:
        query = select(*sessions.c["study", "kind"]).filter_by(id=named["session_id"])
        with database().read() as connection:
            found = connection.execute(query.where(sessions.c.kind != "preview")).first()
        name, kind = found or abort(404, "There is no such participant. They may have been erased.")
    elif "name" in named:
        name, kind = named["name"], chosen_kind() if g.is_by_kind else "real"
        if name not in monitoring.study_names(catalogue):
            abort(404, "There is no study of this name.")
    else:
        return
    g.watched = monitoring.watch(catalogue, name, kind, time.time())


@routes.after_request
def keep_out_of_caches(response: Response) -> Response:
    if request.endpoint != "admin.static":
        response.headers["Cache-Control"] = "no-store"
    return response


@routes.route("/login", methods=["GET", "POST"])
def login() -> Response:
    if request.method != "POST":
        response = redirect(_destination(), 303) if g.logged_in else show("login")
        set_cookie(response, COOKIE, g.token, access.BROWSER_KNOWN_S)
        return response
    try:
        token = access.log_in(database(), request.form.get("password", ""), g.token)
    except Refusal as refusal:
        return show("login", refusal.status, refusal=str(refusal))
    response = redirect(_destination(), 303)
    set_cookie(response, COOKIE, token, access.BROWSER_KNOWN_S)
    return response


@routes.post("/logout")
def logout() -> Response:
    access.log_out(database(), g.token)
    return redirect(url_for(".login"), 303)


def _destination() -> str:
    """The page that was asked for before the login, if it is one of the dashboard's."""
    home, wanted = url_for(".overview"), request.args.get("next", "")
    own_page = re.escape(home) + r"(/[\w-]+)*(\?[\w=&%+.-]*)?"
    return wanted if re.fullmatch(own_page, wanted, re.ASCII) else home


@routes.errorhandler(UserError)
def user_error(error: UserError) -> Response:
    return _problem(409 if isinstance(error, Unchanged) else 400, str(error))


@routes.errorhandler(HTTPException)
def http_error(error: HTTPException) -> Response:
    if error.code == 413:
        return _problem(413, f"This form may hold at most {request.max_content_length:,} bytes.")
    return _problem(error.code or 500, str(error.description))


def _problem(status: int, message: str) -> Response:
    if request.accept_mimetypes.best != "application/json":
        return show("problem", status, message=message)
    return make_response({"message": message}, status)
