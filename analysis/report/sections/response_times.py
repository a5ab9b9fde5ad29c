"""Response times."""

from categorylab.analysis.report import effects
from categorylab.analysis.report.numbers import paragraph
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.stage_figures import by_block
from categorylab.analysis.report.tables import shown
from categorylab.analysis.stats.result import Contrast

LAYOUTS = {"rt_by_block": None} | effects.layouts("rt", "Median response time")


def section(result: Contrast) -> Section:
    paragraphs = [
        paragraph(effects.in_words(result, "rt", stage=stage, measure="response time"))
        for stage in dict.fromkeys(row.stage for row in result.rows("rt_means"))
    ]
    figure = Illustration(
        "rt_by_block",
        "Response time by block",
        "The mean of participants’ medians, over right and wrong responses alike; the bands are "
        "±1 SE. A block holds only those who were still learning.",
        lambda: by_block(result.tables["rt_by_block"], "Response time (ms)"),
    )
    figures = [figure] * ("rt_by_block" in result.tables)
    return Section("Response times", [], paragraphs, figures, shown(result.tables, LAYOUTS))
