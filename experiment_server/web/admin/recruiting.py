"""A study's links, and its list of earlier participants."""

import re
from pathlib import PurePath

from flask import request
from werkzeug import Response

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting import earlier, links
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS
from categorylab.experiment_server.storage.keys import secret_key
from categorylab.experiment_server.web.admin.common import (
    dashboard,
    database,
    done,
    field,
    routes,
    show,
    watch,
)


@routes.get("/studies/<name>/recruit")
def recruit(name: str) -> Response:
    watched = watch(name, "real")
    base = (dashboard().settings.public_url or request.url_root).rstrip("/")
    address = f"{base}/s/{name}"
    secret = secret_key(database(), "preview")
    previews = {
        condition.name: f"{address}?preview={links.preview_key(secret, name, condition.name)}"
        for condition in (watched.study.conditions if watched.study else [])
    }
    with database().read() as connection:
        n_listed = earlier.count_listed(connection, name)
    return show(
        "recruit",
        watched=watched,
        links={key: address + recruiter.query for key, recruiter in RECRUITERS.items()},
        is_public=base.startswith("https:"),
        previews=previews,
        n_listed=n_listed,
    )


@routes.post("/studies/<name>/earlier")
def import_earlier(name: str) -> Response:
    watch(name)
    upload, pasted = request.files.get("file"), field("ids")
    if bool(upload) == bool(pasted):
        raise UserError("Either choose a file or paste IDs.")
    content, suffix = pasted.encode(), ".txt"
    if upload:
        content, given = upload.read(), PurePath(upload.filename or "").suffix
        suffix = given if re.fullmatch(r"\.[A-Za-z]{1,8}", given) else suffix
    return done(dashboard().jobs.import_earlier(name, content, suffix), "recruit", name=name)


@routes.post("/studies/<name>/earlier/clear")
def clear_earlier(name: str) -> Response:
    earlier.clear_list(database(), watch(name).name)
    return done("The list of earlier participants is empty.", "recruit", name=name)
