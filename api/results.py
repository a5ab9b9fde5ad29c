"""Contrasts and reports, for any source.

To add a section, add its tables in `_analysed` and its module to `SECTIONS`.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from categorylab.analysis.data.headcount import Headcount, responded
from categorylab.analysis.data.trials import categories, feature_columns, is_export, is_standard
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models import Model, get_model
from categorylab.analysis.papers.hendrickson.intercept import intercept_findings
from categorylab.analysis.papers.jarecki import contrasts as jarecki
from categorylab.analysis.papers.jarecki import section as jarecki_section
from categorylab.analysis.report.page import write_page
from categorylab.analysis.report.results import Results
from categorylab.analysis.report.sections import (
    criterion,
    gradients,
    learning,
    method,
    models,
    parameters,
    response_times,
    transfer,
)
from categorylab.analysis.stats.bayes_factors import FIXED_SCALE, check_scale
from categorylab.analysis.stats.critical_range import critical_range
from categorylab.analysis.stats.effects import Comparer
from categorylab.analysis.stats.gradient_contrasts import line_findings
from categorylab.analysis.stats.learning import learning_findings
from categorylab.analysis.stats.model_fits import model_findings, prediction_findings
from categorylab.analysis.stats.parameters import parameter_findings
from categorylab.analysis.stats.response_times import time_findings
from categorylab.analysis.stats.result import Findings, NothingToAnalyse
from categorylab.analysis.stats.stages import USED_COLUMNS, staged
from categorylab.analysis.stats.survival import criterion_findings, excluded_for_missing_it
from categorylab.analysis.stats.transfer import transfer_findings
from categorylab.sources import Source, SourceLike, load_source, source_arguments

SECTIONS = (
    learning,
    criterion,
    gradients,
    transfer,
    jarecki_section,
    response_times,
    models,
    parameters,
)
PAPERS = {"lines": "hendrickson", "plankton": "jarecki"}


@dataclass(frozen=True)
class ContrastOptions:
    critical_range: tuple[float, float] | None = None
    prior_scale: float = FIXED_SCALE
    criterion: tuple[int, int] | None = None
    criterion_window: int | None = None
    factors: Sequence[str] = ()
    paper: str | None = None
    name: str | None = None
    compare_with: Mapping[str, SourceLike] | Sequence[str | Path] | str | Path = ()


def contrast(trials: SourceLike, *, models: Sequence[str | Model] = (), **options: Any) -> Results:
    """Compare conditions in each stage of a study: its tables, notes, text and figures.

    Takes the arguments of `load_source`, and:

    - `models`: fitted, compared and drawn over the data, as in a report.
    - `factors`: the columns of a table that hold its factors; a study's file names its own.
    - `criterion`: `(9, 10)` finds the trials to 9 right of the last 10, whatever ended a stage.
    - `prior_scale`: of the Bayes factors' prior on fixed effects.
    - `critical_range`: the values of a gradient that are compared, by default those between the
      two categories.
    - `paper`: "hendrickson", "jarecki" or "none", in place of what the source says of itself.
    - `criterion_window`, `compare_with`, `name`: for Jarecki et al.'s tables, how sessions ended
      (0 for no criterion), further studies for trials to criterion, and this one's name among them.
    """
    how = source_arguments(options)
    source, asked = load_source(trials, **how), ContrastOptions(**options)
    return _analysed(source, asked, how, _chosen(models) or None)


def write_report(
    trials: SourceLike,
    path: str | Path,
    *,
    participants: pd.DataFrame | None = None,
    models: Sequence[str | Model] = (),
    notes: Sequence[str] = (),
    provenance: Mapping[str, Any] | None = None,
    reword: Callable[[str], str] = str,
    **options: Any,
) -> Path:
    """Write the page to `path`, and return the folder beside it that holds its figures and tables.

    `participants` is an export's table of everyone who started, `models` are fitted in place of
    the usual ones, and `options` are those of `contrast`. `notes` and `provenance` are added to the
    page's own, and each note goes through `reword`.
    """
    chosen, how = _chosen(models), source_arguments(options)
    source, asked = load_source(trials, **how), ContrastOptions(**options)
    if participants is not None:
        source = replace(source, participants=participants)
    people = Headcount(source.trials, source.participants)
    try:
        result = _analysed(source, asked, how, chosen)
    except NothingToAnalyse as reason:
        result = Results(
            {}, [*source.notes, str(reason)], source.trials, people, source.simulated, {}
        )
    tables = result.tables | method.people_tables(people, source.simulated)
    result = replace(result, tables=tables, notes=[*notes, *result.notes])
    described = method.sections(people, source.simulated, _description(source, people))
    name = asked.name or ("Study" if isinstance(trials, pd.DataFrame) else Path(source.name).name)
    return write_page(result, described, Path(path), name, provenance or {}, reword)


def _chosen(models: Sequence[str | Model]) -> list[Model]:
    return list(map(get_model, [models] if isinstance(models, str) else models))


def _analysed(
    source: Source, asked: ContrastOptions, how: dict[str, Any], fitted: list[Model] | None = None
) -> Results:
    """`fitted` is None for no models, and empty for the usual ones."""
    people = Headcount(source.trials, source.participants)
    if not source.trials["included"].any():
        raise NothingToAnalyse("Every participant is excluded, so there is nobody to analyse.")
    if people.analysed.empty:
        raise NothingToAnalyse("Nobody has given a response, so there is nothing to analyse.")
    check_scale(asked.prior_scale)
    # An export has dozens of columns more, and every subset of its rows would copy them.
    used = USED_COLUMNS | ({"right_answer", "old"} if is_export(source.trials) else set())
    everyone = source.trials[[name for name in source.trials if is_standard(name) or name in used]]
    trials = everyone[everyone["participant"].isin(people.analysed["participant"])].reset_index(
        drop=True
    )
    findings, paper = Findings(), _paper(source, asked)
    options, limits = {"Prior scale": f"{asked.prior_scale:g}"}, None

    if _has_gradient(trials, paper, asked):
        about_range: list[str] = []
        # A range that was asked for and cannot be is an error, not a gap.
        with nullcontext() if asked.critical_range else findings.attempt("comparison of gradients"):
            limits = critical_range(trials, asked.critical_range, about_range)
            options["Critical range"] = "{:g} to {:g}".format(*limits)
        with findings.attempt("gradients"):
            line_findings(trials, limits, asked.prior_scale, findings)
            if limits:
                intercept_findings(trials, limits, asked.prior_scale, findings)
        findings.notes += about_range
    if paper == "jarecki" or (paper is None and jarecki.applies(trials)):
        name, others = _others(source, asked, how)
        trials = jarecki.findings_of(trials, asked.criterion_window, name, others, findings)
        options["Compared with"] = ", ".join(others) or "nothing"
        if asked.criterion_window is not None:
            options["Criterion window"] = str(asked.criterion_window)
    elif asked.compare_with or asked.criterion_window is not None:
        raise AnalysisError(
            "`compare_with=` and `criterion_window=` are for the analysis of Jarecki et al., which "
            "these data do not ask for. For two categories of binary features, add "
            '`paper="jarecki"`.'
        )

    rows, factors = staged(trials), source.factors(asked.factors)
    comparer = Comparer(findings, factors, asked.prior_scale)
    learning_findings(rows, comparer)
    missed = excluded_for_missing_it(everyone, findings)
    tried = pd.concat([rows, staged(missed)], ignore_index=True) if len(missed) else rows
    criterion_findings(tried, asked.criterion, findings)
    if asked.criterion:
        options["Criterion"] = "{} right of the last {}".format(*asked.criterion)
    if "gradients" not in findings or "confidence" in rows or _test_stages(rows) > 1:
        transfer_findings(rows, comparer)
    time_findings(rows, comparer)
    if fitted == [] and "pi_distribution" in findings:  # The paper has fitted its own.
        predicted = trials[["p_a"]].assign(p_b=1 - trials["p_a"])
        prediction_findings(trials, rows, "disc-lm", predicted.loc[rows.index], findings)
        parameter_findings(trials, ["disc-lm"], factors, findings)
    elif fitted is not None:
        with findings.attempt("fitted models"):
            options["Models"] = "; ".join(model_findings(trials, rows, fitted, findings))
            parameter_findings(trials, fitted or options["Models"].split("; "), factors, findings)

    notes = list(dict.fromkeys([*findings.notes, *source.notes]))
    result = Results(
        findings.tables(), notes, trials, people, source.simulated, options, limits, factors
    )
    sections = filter(None, (part.section(result) for part in SECTIONS))
    possible = [name for part in (*SECTIONS, method) for name in part.LAYOUTS]
    return replace(result, sections=list(sections), possible_tables=possible)


def _test_stages(rows: pd.DataFrame) -> int:
    return rows.loc[rows["phase"] == "test", "stage"].nunique()


def _paper(source: Source, asked: ContrastOptions) -> str | None:
    """None if neither the caller nor the source says."""
    if asked.paper not in (None, "none", *PAPERS.values()):
        raise AnalysisError(f"`paper=` is hendrickson, jarecki or none, not {asked.paper!r}.")
    return asked.paper or (source.task and PAPERS.get(source.task, "none"))


def _has_gradient(trials: pd.DataFrame, paper: str | None, asked: ContrastOptions) -> bool:
    along_one = feature_columns(trials) == ["x1"] and not trials["x1"].hasnans
    tested = (responded(trials) & (trials["phase"] == "test")).any()
    possible = along_one and tested and len(categories(trials)) <= 2
    wanted = paper == "hendrickson" or asked.critical_range is not None
    if not possible and (asked.critical_range or asked.paper == "hendrickson"):
        raise AnalysisError(
            "A gradient needs test responses along one feature, with one category or two."
        )
    return possible and (wanted or (paper is None and not trials["x1"].isin([0, 1]).all()))


def _others(
    source: Source, asked: ContrastOptions, how: dict[str, Any]
) -> tuple[str, dict[str, pd.DataFrame]]:
    """This study's name, and the studies to compare it with, read the same way in all versions."""
    given, name = asked.compare_with or (), source.name
    if not isinstance(given, Mapping):
        paths = [str(given)] if isinstance(given, str | Path) else list(map(str, given))
        names = [Path(path).name for path in (name, *paths)]
        name, *names = names if len(set(names)) == len(names) else (name, *paths)
        given = dict(zip(names, paths, strict=True))
    how = {key: value for key, value in how.items() if key not in ("study_version", "design")}
    others = {label: load_source(other, **how).trials for label, other in given.items()}
    return asked.name or name, others


def _description(source: Source, people: Headcount) -> method.Description | None:
    if not source.studies:
        return None

    from categorylab.method import description

    return description(source.studies, people.everyone)
