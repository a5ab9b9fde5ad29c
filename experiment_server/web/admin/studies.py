"""The list of studies, and each study's progress, design, state and audit trail."""

import time

from flask import g
from werkzeug import Response

from categorylab.experiment_server.catalogue.images import stored_images
from categorylab.experiment_server.dashboard import decisions, monitoring
from categorylab.experiment_server.recruiting.drafts import stored_draft
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.web.admin.common import (
    chosen_kind,
    dashboard,
    database,
    done,
    field,
    page_number,
    routes,
    show,
    shown,
)
from categorylab.experiment_server.web.admin.plots import plot
from categorylab.experiment_server.web.sheet import sheet

MOST_ACTIVE_SHOWN = 8
_STATE_NOTICES = {
    "open": "The study takes newcomers again, while it has places.",
    "paused": "The study is paused. People who have started can still finish.",
    "closed": "The study is closed. People who have started can still finish.",
}


@routes.get("/")
@routes.get("")
def overview() -> Response:
    catalogue, now = dashboard().catalogue, time.time()
    names = monitoring.study_names(catalogue)
    watched = [monitoring.watch(catalogue, name, chosen_kind(), now) for name in names]
    with database().read() as connection:
        studies = [(one, monitoring.filling(connection, one)) for one in watched]
        held = monitoring.held_withdrawals(connection)
    studies.sort(key=lambda s: (not s[1].standings["active"], not s[1].standings, s[0].is_built_in))
    return show("overview", studies=studies, held=held)


@routes.get("/studies/<name>")
def progress(name: str) -> Response:
    draft, curves = stored_draft(database(), name), dashboard().charts.get(database(), g.watched)
    with database().read() as connection:
        return show(
            "progress",
            draft=draft,
            curves=curves,
            plots=[plot(chart) for chart in curves.charts],
            filling=monitoring.filling(connection, g.watched),
            active=monitoring.active_people(connection, g.watched, MOST_ACTIVE_SHOWN),
            dropouts=monitoring.dropouts_by_screen(connection, g.watched),
            exclusions=monitoring.exclusions_by_reason(connection, g.watched),
            turned_away=monitoring.turned_away(connection, name),
            refused_links=monitoring.refused_links(connection, name),
            held=monitoring.held_withdrawals(connection, name),
            median_duration=monitoring.median_duration(connection, g.watched),
            n_designs=monitoring.count_designs(connection, g.watched),
        )


@routes.get("/studies/<name>/design")
def design(name: str) -> Response:
    if (study := g.watched.study) is None:
        return show("design")
    with database().read() as connection:
        images = study.image_files or stored_images(connection, list(study.images.values()))
    return show("design", sheet=sheet(study, images))


@routes.post("/studies/<name>/state")
def set_state(name: str) -> Response:
    decisions.set_state(database(), name, field("state"), shown())
    return done(_STATE_NOTICES[field("state")], "progress")


@routes.get("/studies/<name>/audit")
def audit_trail(name: str) -> Response:
    with database().read() as connection:
        entries = audit.entries(connection, name, page_number())
    return show("audit", entries=entries)
