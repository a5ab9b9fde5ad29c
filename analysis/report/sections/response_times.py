"""Response times."""

from functools import partial

from markupsafe import Markup

from categorylab.analysis.report import effects
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.stage_figures import by_block
from categorylab.analysis.report.tables import shown
from categorylab.analysis.stats.result import Contrast

LAYOUTS = {"rt_by_block": None} | effects.layouts("rt", "Median response time")


def section(result: Contrast) -> Section:
    tables = result.tables
    stages = dict.fromkeys(row.stage for row in effects.rows_of(tables, "rt_means"))
    paragraphs = [
        Markup(" ").join(effects.in_words(tables, "rt", stage=stage, measure="response time"))
        for stage in stages
    ]
    figures = []
    if "rt_by_block" in tables:
        figures.append(
            Illustration(
                "rt_by_block",
                "Response time by block",
                "The mean of participants’ medians, over right and wrong responses alike; the "
                "bands are ±1 SE. A block holds only those who were still learning.",
                partial(by_block, tables["rt_by_block"], "Response time (ms)"),
            )
        )
    return Section("Response times", [], paragraphs, figures, shown(tables, LAYOUTS))
