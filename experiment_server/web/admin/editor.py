"""Making a study, editing its file, and adding its images."""

from flask import abort, request, send_file
from werkzeug import Response

from categorylab.experiment_server.changes import Unchanged, fingerprint
from categorylab.experiment_server.dashboard import editing, uploads
from categorylab.experiment_server.web.admin.common import (
    dashboard,
    done,
    field,
    routes,
    show,
    shown,
)
from categorylab.experiment_server.web.admin.recruiting import preview_links


@routes.post("/studies")
def create_study() -> Response:
    editing.create(dashboard().catalogue, field("name"), field("base"))
    notice = "This is your copy. Put your own consent form and contact details under [text]."
    return done(notice, "edit", name=field("name"), simulated=None)


@routes.get("/studies/<name>/edit")
def edit(name: str) -> Response:
    return _editor(name)


@routes.post("/studies/<name>/edit")
def save(name: str) -> Response:
    """Whatever goes wrong, the answer still holds what was typed."""
    catalogue, action = dashboard().catalogue, field("action")
    typed = request.form.get("text", "").replace("\r\n", "\n")
    verdict = editing.check(catalogue, name, typed)
    if action == "check":
        return _editor(name, typed, verdict)
    if verdict.mistakes and action != "anyway" and not field("over"):
        return _editor(name, typed, verdict, 400, "Not saved, since it has mistakes.")
    try:
        editing.save(catalogue, name, typed, field("over") or shown())
    except Unchanged as refusal:
        return _editor(name, typed, verdict, 409, str(refusal))
    return done(
        "Saved. People who have started keep the version that they began.", "edit", name=name
    )


def _editor(
    name: str,
    typed: str | None = None,
    verdict: editing.Verdict | None = None,
    status: int = 200,
    refusal: str = "",
) -> Response:
    catalogue = dashboard().catalogue
    saved = editing.text_of(catalogue, name)
    if (text := saved if typed is None else typed) is None:
        return show("edit")
    # An old tab stays old until its owner has seen what they would replace.
    is_old = saved is not None and text != saved and shown() != fingerprint(saved)
    return show(
        "edit",
        status,
        text=text,
        saved=saved,
        began_from=shown() if is_old else fingerprint(saved),
        differences=editing.differences(saved or "", text) if is_old else "",
        verdict=verdict or editing.check(catalogue, name, text),
        refusal=refusal,
        previews=preview_links(),
        files=uploads.listing(catalogue, name),
        suffixes=uploads.SUFFIXES,
    )


@routes.post("/studies/<name>/edit/files")
def add_files(name: str) -> Response:
    given = [(one.filename, one.read()) for one in request.files.getlist("files") if one.filename]
    replace = field("replace") == "yes"
    n = uploads.add(dashboard().catalogue, name, given, replace=replace)
    if request.accept_mimetypes.best == "application/json":
        return Response(status=204)
    return done(f"Files added: {n}.", "edit", _anchor="files")


@routes.get("/studies/<name>/edit/files/<file>")
def uploaded_file(name: str, file: str) -> Response:
    path = uploads.path_of(dashboard().catalogue, name, file)
    response = send_file(path.resolve()) if path.is_file() else abort(404, "There is no such file.")
    # An SVG that is opened on its own must not act with the researcher's login.
    policy = "sandbox; default-src data:; style-src 'unsafe-inline'"
    response.headers["Content-Security-Policy"] = policy
    return response


@routes.post("/studies/<name>/edit/files/<file>")
def remove_file(name: str, file: str) -> Response:
    uploads.remove(dashboard().catalogue, name, file, shown())
    return done(f"{file} is removed.", "edit", _anchor="files")
