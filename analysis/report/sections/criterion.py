"""Trials to criterion, with those who never got there."""

from functools import partial
from typing import Any

import pandas as pd

from categorylab.analysis.report.effects import ALPHA
from categorylab.analysis.report.numbers import listed, say, short
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.stage_figures import reaching_criterion
from categorylab.analysis.report.tables import Layout, shown, usual
from categorylab.analysis.stats.result import ALL_CONDITIONS, QUARTILES, Contrast


def _trials(row: Any, quantile: str = "median") -> str:
    value = getattr(row, quantile)
    return short(value) if pd.notna(value) else f"> {short(row.most)}"


LAYOUTS = {
    "criterion_curves": None,
    "criterion_survival": Layout(
        "Trials to criterion",
        usual("Stage", "Condition", "Reached it")
        | {q.replace("_", " ").capitalize(): partial(_trials, quantile=q) for q in QUARTILES},
        "Kaplan–Meier estimates, which count those who never reached it.",
    ),
    "criterion_tests": Layout(
        "Log-rank tests on trials to criterion",
        usual("Stage", "Comparison") | {"χ²": "{chi2:number}"} | usual("df", "p", "p (Holm)"),
    ),
}
LOG_RANK = " Between conditions, log-rank χ²({df}, <i>N</i> = {n}) = {chi2:number}, <i>p</i> {p:p}."


def section(result: Contrast) -> Section:
    tables, title = result.tables, "Trials to criterion"
    if "criterion_survival" not in tables:
        return Section(title)
    findings, paragraphs = [], []
    criterion = "the criterion"
    if "Criterion" in result.options:
        criterion = f"a criterion of {result.options['Criterion']}, applied afterwards"
    for stage, table in tables["criterion_survival"].groupby("stage", sort=False):
        rows = list(table.itertuples())
        medians = listed([_trials(r) + f" in {r.condition}" * (len(rows) > 1) for r in rows])
        counted = (
            f"In {stage}, {table['n_reached'].sum():,} of {table['n'].sum():,} participants "
            f"reached {criterion}. The median number of trials was {medians}"
        )
        findings.append(f"{counted}.")
        paragraphs.append(
            f"{counted} (Kaplan–Meier estimate, in which whoever stopped short of it is censored)."
        )
        for test in result.rows("criterion_tests", stage=stage, comparison=ALL_CONDITIONS):
            verdict = "differed" if test.p < ALPHA else "did not clearly differ"
            findings[-1] += say(" The conditions " + verdict + " (<i>p</i> {p:p}).", test)
            paragraphs[-1] += say(LOG_RANK, test)
    figure = Illustration(
        "criterion_curves",
        "Reaching the criterion",
        "Kaplan–Meier curves. A cross marks where someone stopped without reaching it.",
        partial(reaching_criterion, tables["criterion_curves"]),
    )
    return Section(title, findings, paragraphs, [figure], shown(tables, LAYOUTS))
