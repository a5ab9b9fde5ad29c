"""What the dashboard's routes share."""

from typing import Any
from urllib.parse import quote, unquote

from flask import Blueprint, current_app, g, redirect, render_template, request, url_for
from werkzeug import Response

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.dashboard.jobs import Jobs
from categorylab.experiment_server.prolific.background import Background
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.web.admin.chart_cache import ChartCache
from categorylab.experiment_server.web.settings import Settings

routes = Blueprint(
    "admin", __name__, url_prefix="/admin", template_folder="templates", static_folder="static"
)
# The largest number that an INTEGER column can be compared with.
NUMBER = "int(max=2147483647)"
_NOTICE_COOKIE = "categorylab_notice"


class Dashboard:
    def __init__(self, catalogue: Catalogue, settings: Settings) -> None:
        self.catalogue = catalogue
        self.settings = settings
        self.jobs = Jobs(catalogue)
        self.charts = ChartCache()
        self.prolific = Background(catalogue)


def dashboard() -> Dashboard:
    return current_app.extensions["dashboard"]


def database() -> Database:
    return dashboard().catalogue.database


def chosen_kind() -> str:
    return "simulated" if request.args.get("simulated") == "1" else "real"


@routes.url_defaults
def stay_in_place(endpoint: str, values: dict[str, Any]) -> None:
    """A link leads to the same study or session as this page, unless it names another."""
    for key, value in (request.view_args or {}).items():
        if current_app.url_map.is_endpoint_expecting(endpoint, key):
            values.setdefault(key, value)


def link(view: str, **values: Any) -> str:
    """A dashboard URL that stays with the simulated participants, if they are being shown."""
    values.setdefault("simulated", 1 if chosen_kind() == "simulated" else None)
    return url_for(f"admin.{view}", **values)


def page_number(parameter: str = "page") -> int:
    return request.args.get(parameter, 1, type=int)


def field(name: str) -> str:
    # PostgreSQL cannot hold a NUL.
    return request.form.get(name, "").replace("\0", "").strip()


def shown() -> str:
    """The fingerprint of what the form's page showed. Every action passes it on; see `changes`."""
    return field("shown")


def show(template: str, status: int = 200, **context: Any) -> Response:
    notice = unquote(request.cookies.get(_NOTICE_COOKIE, ""))
    context = {"link": link, "kind": chosen_kind(), "notice": notice} | context
    context |= {"watched": g.get("watched"), "server_is_public": dashboard().settings.is_public}
    response = Response(
        render_template(f"admin/{template}.html", **context), status, mimetype="text/html"
    )
    if notice:
        set_cookie(response, _NOTICE_COOKIE, "", 0)
    return response


def done(notice: str, view: str, **values: Any) -> Response:
    """After a change: go to a page, which says once what happened."""
    dashboard().charts.clear()
    dashboard().prolific.wake()
    response = redirect(link(view, **values), 303)
    set_cookie(response, _NOTICE_COOKIE, quote(notice), 60)
    return response


def set_cookie(response: Response, name: str, value: str, seconds: int) -> None:
    public_url = dashboard().settings.public_url or ""
    response.set_cookie(
        name,
        value,
        max_age=seconds,
        path=url_for("admin.overview"),
        secure=request.is_secure or public_url.startswith("https:"),
        httponly=True,
        samesite="Lax",
    )
