"""Downloads of the export and the report."""

import os
from typing import IO

from flask import g, send_file
from werkzeug import Response

from categorylab.experiment_server.dashboard.jobs import EXPORT_FORMATS
from categorylab.experiment_server.web.admin.common import dashboard, field, routes, show


@routes.get("/studies/<name>/data")
def data(name: str) -> Response:
    return show("data", formats=EXPORT_FORMATS)


@routes.post("/studies/<name>/export")
def export(name: str) -> Response:
    with_ids = field("with_ids") == "yes"
    file = dashboard().jobs.export(name, g.watched.kind, field("format"), with_ids=with_ids)
    return _download(file, "export-with-ids.zip" if with_ids else "export.zip")


@routes.post("/studies/<name>/report")
def report(name: str) -> Response:
    return _download(dashboard().jobs.report(name, g.watched.kind), "report.html")


def _download(file: IO[bytes], what: str) -> Response:
    stem = g.watched.name if g.watched.kind == "real" else f"{g.watched.name}-simulated"
    response = send_file(file, as_attachment=True, download_name=f"{stem}-{what}")
    response.content_length = os.fstat(file.fileno()).st_size
    return response
