"""A contrast in words."""

from markupsafe import Markup

from analysis.contrasts.result import Contrast
from analysis.report.line_text import line_paragraphs
from analysis.report.plankton_text import plankton_paragraphs


def paragraphs(result: Contrast) -> list[Markup]:
    """The results in APA style, as HTML; `striptags()` gives one as plain text."""
    return list((line_paragraphs if result.kind == "lines" else plankton_paragraphs)(result))
