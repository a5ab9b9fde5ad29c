"""The sheet of a study's phases and items, for the dashboard and for `categorylab check`."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from categorylab.experiment_server.catalogue import outline
from categorylab.experiment_server.study.images import Image
from categorylab.experiment_server.study.settings import Study

_HERE = Path(__file__).parent
_ENVIRONMENT = Environment(
    loader=FileSystemLoader([_HERE / "templates", _HERE / "admin" / "static"]), autoescape=True
)


def sheet(study: Study, images: Mapping[str, Image] | None = None) -> Markup:
    """For a page that links `sheet.css`."""
    shelves = outline.shelves(study, images)
    template = _ENVIRONMENT.get_template("sheet.html")
    return Markup(template.render(outline=outline, study=study, shelves=shelves))


def sheet_page(studies: Mapping[str, Study]) -> str:
    """A page that needs no server."""
    sheets = {name: sheet(study) for name, study in studies.items()}
    return _ENVIRONMENT.get_template("sheet_page.html").render(sheets=sheets)
