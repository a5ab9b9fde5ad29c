"""A study as its file describes it: phases, duration and items."""

from werkzeug import Response

from categorylab.experiment_server.catalogue.images import stored_images
from categorylab.experiment_server.web.admin.common import database, routes, show, watch
from categorylab.experiment_server.web.sheet import sheet


@routes.get("/studies/<name>/design")
def design(name: str) -> Response:
    watched = watch(name, "real")
    if (study := watched.study) is None:
        return show("design", watched=watched, sheet="")
    with database().read() as connection:
        images = study.image_files or stored_images(connection, list(study.images.values()))
    return show("design", watched=watched, sheet=sheet(study, images))
