"""Trials to criterion, with those who never got there."""

from functools import partial
from typing import Any

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.report.effects import ALPHA, rows_of
from categorylab.analysis.report.numbers import listed, number, p_relation, probability, short
from categorylab.analysis.report.section import Illustration, Section
from categorylab.analysis.report.stage_figures import reaching_criterion
from categorylab.analysis.report.tables import Layout, shown
from categorylab.analysis.stats.result import Contrast
from categorylab.analysis.stats.survival import ALL


def _trials(row: Any, quantile: str = "median") -> str:
    value = getattr(row, quantile)
    return short(value) if pd.notna(value) else f"> {short(row.most)}"


LAYOUTS = {
    "criterion_curves": None,
    "criterion_survival": Layout(
        "Trials to criterion",
        {
            "Stage": "stage",
            "Condition": "condition",
            "Reached it": lambda r: f"{r.n_reached} of {r.n}",
            "Lower quartile": partial(_trials, quantile="lower_quartile"),
            "Median": _trials,
            "Upper quartile": partial(_trials, quantile="upper_quartile"),
        },
        "Kaplan–Meier estimates, which count those who never reached it.",
    ),
    "criterion_tests": Layout(
        "Log-rank tests on trials to criterion",
        {
            "Stage": "stage",
            "Comparison": "comparison",
            "χ²": lambda r: number(r.chi2),
            "df": lambda r: short(r.df),
            "p": lambda r: probability(r.p),
            "p (Holm)": lambda r: probability(r.p_holm) if pd.notna(r.p_holm) else "–",
        },
    ),
}


def section(result: Contrast) -> Section:
    tables, title = result.tables, "Trials to criterion"
    if "criterion_survival" not in tables:
        return Section(title)
    findings, paragraphs = [], []
    for stage, table in tables["criterion_survival"].groupby("stage", sort=False):
        rows = list(table.itertuples())
        medians = listed([_trials(r) + f" in {r.condition}" * (len(rows) > 1) for r in rows])
        counted = (
            f"In {stage}, {table['n_reached'].sum():,} of {table['n'].sum():,} participants "
            f"reached the criterion. The median number of trials was {medians}"
        )
        finding = Markup("{}.").format(counted)
        paragraph = Markup(
            "{} (Kaplan–Meier estimate, in which whoever stopped short of it is censored)."
        ).format(counted)
        for test in rows_of(tables, "criterion_tests", stage=stage, comparison=ALL):
            verdict = "differed" if test.p < ALPHA else "did not clearly differ"
            p = Markup("<i>p</i> {}").format(p_relation(test.p))
            finding += Markup(" The conditions {} ({}).").format(verdict, p)
            paragraph += Markup(
                " Between conditions, log-rank χ²({}, <i>N</i> = {}) = {}, {}."
            ).format(test.df, test.n, number(test.chi2), p)
        findings.append(finding)
        paragraphs.append(paragraph)
    figure = Illustration(
        "criterion_curves",
        "Reaching the criterion",
        "Kaplan–Meier curves. A cross marks where someone stopped without reaching it.",
        partial(reaching_criterion, tables["criterion_curves"]),
    )
    return Section(title, findings, paragraphs, [figure], shown(tables, LAYOUTS))
