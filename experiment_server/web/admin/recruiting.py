"""A study's links, and its list of earlier participants."""

import re
from pathlib import PurePath

from flask import g, request
from werkzeug import Response

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting import earlier, links
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS
from categorylab.experiment_server.sessions.endings import recruiting_now
from categorylab.experiment_server.sessions.simulation_key import simulation_key
from categorylab.experiment_server.study.settings import Recruiting
from categorylab.experiment_server.web.admin.common import (
    dashboard,
    database,
    done,
    field,
    page_number,
    routes,
    show,
    shown,
)
from categorylab.experiment_server.web.admin.searches import searched, to_results


def _address() -> str:
    return f"{(dashboard().settings.public_url or request.url_root).rstrip('/')}/s/{g.watched.name}"


def preview_links() -> dict[str, str]:
    study = g.watched.study
    return links.preview_links(database(), _address(), g.watched.name, study) if study else {}


@routes.get("/studies/<name>/recruit")
def recruit(name: str) -> Response:
    address = _address()
    with database().read() as connection:
        listed = earlier.extent(connection, name)
    return show(
        "recruit",
        links={key: address + recruiter.query for key, recruiter in RECRUITERS.items()},
        is_public=address.startswith("https:"),
        previews=preview_links(),
        listed=listed,
        recruiting=recruiting_now(dashboard().catalogue, name) if g.watched.study else Recruiting(),
        simulation_key=simulation_key(database()),
    )


@routes.get("/studies/<name>/earlier")
def earlier_list(name: str) -> Response:
    with database().read() as connection:
        page = earlier.listing(connection, name, page_number(), searched())
    return show("earlier", page=page, search=searched())


@routes.post("/studies/<name>/earlier/search")
def find_earlier(name: str) -> Response:
    return to_results("earlier_list", field("search"))


@routes.post("/studies/<name>/earlier/remove")
def remove_earlier(name: str) -> Response:
    earlier.remove(database(), name, field("id"))
    place = {"q": request.args.get("q"), "page": page_number()}
    return done("The ID is off the list.", "earlier_list", **place)


@routes.post("/studies/<name>/earlier")
def import_earlier(name: str) -> Response:
    upload, pasted = request.files.get("file"), field("ids")
    if bool(upload) == bool(pasted):
        raise UserError("Either choose a file or paste IDs.")
    content, suffix = pasted.encode(), ".txt"
    if upload:
        content, given = upload.read(), PurePath(upload.filename or "").suffix
        suffix = given if re.fullmatch(r"\.[A-Za-z]{1,8}", given) else suffix
    return done(dashboard().jobs.import_earlier(name, content, suffix), "recruit")


@routes.post("/studies/<name>/earlier/clear")
def clear_earlier(name: str) -> Response:
    earlier.clear_list(database(), name, shown())
    return done("The list of earlier participants is empty.", "recruit")
