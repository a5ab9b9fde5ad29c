"""The researcher's dashboard at /admin. Its guard covers every route of the one blueprint."""

from flask import Flask

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.web.admin import (  # noqa: F401 (each adds its routes)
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


def register(app: Flask, catalogue: Catalogue, settings: Settings) -> None:
    app.extensions["dashboard"] = Dashboard(catalogue, settings)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(formats.FILTERS)
    app.register_blueprint(routes)
