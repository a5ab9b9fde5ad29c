"""The list of studies, and each study's progress, state and audit trail."""

import time

from werkzeug import Response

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
    watch,
)
from categorylab.experiment_server.web.admin.plots import plot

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
    studies.sort(
        key=lambda study: (
            not study[1].standings["active"],
            not study[1].standings,
            study[0].is_built_in,
        )
    )
    return show("overview", studies=studies, held=held)


@routes.get("/studies/<name>")
def progress(name: str) -> Response:
    watched = watch(name)
    with database().read() as connection:
        figures: dict[str, object] = {
            "filling": monitoring.filling(connection, watched),
            "active": monitoring.active_people(connection, watched, MOST_ACTIVE_SHOWN),
            "dropouts": monitoring.dropouts_by_screen(connection, watched),
            "exclusions": monitoring.exclusions_by_reason(connection, watched),
            "turned_away": monitoring.turned_away(connection, name),
            "refused_links": monitoring.refused_links(connection, name),
            "held": monitoring.held_withdrawals(connection, name),
            "median_duration": monitoring.median_duration(connection, watched),
            "n_designs": monitoring.count_designs(connection, watched),
        }
    figures["draft"] = stored_draft(database(), name)
    curves = dashboard().charts.get(database(), watched)
    plots = [plot(chart) for chart in curves.charts]
    return show("progress", 200, watched=watched, curves=curves, plots=plots, **figures)


@routes.post("/studies/<name>/state")
def set_state(name: str) -> Response:
    decisions.set_state(database(), watch(name).name, field("state"), shown())
    return done(_STATE_NOTICES[field("state")], "progress", name=name)


@routes.get("/studies/<name>/audit")
def audit_trail(name: str) -> Response:
    watched = watch(name, "real")
    with database().read() as connection:
        entries = audit.entries(connection, name, page_number())
    return show("audit", watched=watched, entries=entries)
