"""Each participant's median response time, by stage and by block."""

import pandas as pd

from categorylab.analysis.data.trials import unanswered
from categorylab.analysis.stats.effects import Comparer
from categorylab.analysis.stats.stages import PERSON, over_people, stages, with_blocks

FASTEST_MS = 50


def time_findings(rows: pd.DataFrame, comparer: Comparer) -> None:
    findings = comparer.findings
    responded = ~unanswered(rows)
    rows = rows.assign(rt_ms=rows["rt_ms"].where(responded))
    if rows["rt_ms"].isna().all():
        return
    if (usual := rows["rt_ms"].median()) < FASTEST_MS:
        findings.notes.append(
            f"No response times. The median `rt_ms` is {usual:.3g}, which nobody manages in "
            'milliseconds. For seconds, give `divide={"rt_ms": 0.001}`.'
        )
        return
    if lost := int((responded & rows["rt_ms"].isna()).sum()):
        findings.notes.append(f"Responses without a measured time, which the times omit: {lost:,}.")
    for name, stage in stages(rows, "learn"):
        stage = with_blocks(stage)
        medians = stage.groupby([*PERSON, "block"])["rt_ms"].median()
        curve = over_people(medians, ["block"]).assign(block_trials=stage["block_trials"].iloc[0])
        findings.add("rt_by_block", curve, stage=name)
    for name, stage in (*stages(rows, "learn"), *stages(rows, "test")):
        medians = stage.groupby(PERSON)["rt_ms"].median()
        comparer.compare("rt", medians, stage=name, measure="response time")
