"""The researcher's dashboard at /admin. Its guard covers every route of the one blueprint."""

from flask import Flask

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.web.admin import (
    design,
    editor,
    files,
    formats,
    guard,
    paying,
    people,
    prolific,
    recruiting,
    studies,
)
from categorylab.experiment_server.web.admin.common import Dashboard, routes
from categorylab.experiment_server.web.settings import Settings

__all__ = [
    "design",
    "editor",
    "files",
    "guard",
    "paying",
    "people",
    "prolific",
    "recruiting",
    "register",
    "studies",
]


def register(app: Flask, catalogue: Catalogue, settings: Settings) -> None:
    app.extensions["dashboard"] = Dashboard(catalogue, settings)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(formats.FILTERS)
    app.register_blueprint(routes)
