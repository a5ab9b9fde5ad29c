"""Downloads of the export and the report."""

import os
from typing import IO

from flask import send_file
from werkzeug import Response

from categorylab.experiment_server.dashboard.jobs import EXPORT_FORMATS
from categorylab.experiment_server.dashboard.monitoring import Watched
from categorylab.experiment_server.web.admin.common import dashboard, field, routes, show, watch


@routes.get("/studies/<name>/data")
def data(name: str) -> Response:
    return show("data", watched=watch(name), formats=EXPORT_FORMATS)


@routes.post("/studies/<name>/export")
def export(name: str) -> Response:
    watched, with_ids = watch(name), field("with_ids") == "yes"
    file = dashboard().jobs.export(name, watched.kind, field("format"), with_ids=with_ids)
    return _download(file, watched, "export-with-ids.zip" if with_ids else "export.zip")


@routes.post("/studies/<name>/report")
def report(name: str) -> Response:
    watched = watch(name)
    return _download(dashboard().jobs.report(name, watched.kind), watched, "report.html")


def _download(file: IO[bytes], watched: Watched, what: str) -> Response:
    stem = watched.name if watched.kind == "real" else f"{watched.name}-simulated"
    response = send_file(file, as_attachment=True, download_name=f"{stem}-{what}")
    response.content_length = os.fstat(file.fileno()).st_size
    return response
