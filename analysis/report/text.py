"""A contrast in words."""

from markupsafe import Markup

from categorylab.analysis.papers.hendrickson.text import line_paragraphs
from categorylab.analysis.papers.jarecki.text import plankton_paragraphs
from categorylab.analysis.stats.result import Contrast


def paragraphs(result: Contrast) -> list[Markup]:
    """The results in APA style, as HTML; `striptags()` gives one as plain text."""
    return list((line_paragraphs if result.kind == "lines" else plankton_paragraphs)(result))
