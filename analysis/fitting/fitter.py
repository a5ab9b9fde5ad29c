"""From a trial table to the table of fits."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from categorylab.analysis.data.factors import Factors, factor_levels
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.batching import Layout, to_fit
from categorylab.analysis.fitting.folds import MOST_FOLDS
from categorylab.analysis.fitting.hierarchy.chains import KEPT
from categorylab.analysis.fitting.hierarchy.group_fits import MOST_STEPS, GroupFits, shrink
from categorylab.analysis.fitting.plan import Data, Extras, Job, Plan
from categorylab.analysis.fitting.scoring import Score, by_columns, parts, scored
from categorylab.analysis.fitting.space import Options
from categorylab.analysis.models.base import Model, Vectorised
from categorylab.analysis.models.registry import distinct_models
from categorylab.analysis.parallel import Progress, Runner

MEASURES = ["n_trials", "mse", "accuracy", "log_likelihood", "aic", "bic", "n_parameters"]
NOTES = ["estimated", "loss", "pooled", "n_participants", "flags", "not_fitted"]
WORK_FOR_PROCESSES = 8_000_000  # less is done before they have started


def fit(
    trials: pd.DataFrame,
    model: str | Model | Sequence[str | Model],
    *,
    fix: Mapping[str, float] | None = None,
    free: Sequence[str] = (),
    grid: Mapping[str, Sequence[float]] | None = None,
    loss: str | None = None,
    skip_first: int | None = None,
    skip_last: int | None = None,
    pooled: bool | Literal["study", "condition"] = False,
    score: Score = (),
    by: str | Sequence[str] = (),
    intervals: bool = False,
    cross_validate: int | None = None,
    hierarchical: bool = False,
    factors: Factors | Sequence[str] = (),
    steps: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    dask: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Fit one model or several: a row for each model and each included participant, or each pool.

    `fix`, `free` and `grid` apply to every model that has the parameter. `loss` is "likelihood" or
    "mse". One model takes its own loss and parameters. Several are put on equal terms: all take
    the likelihood, and each has its `lapse` and its response scaling fitted unless they are fixed.
    (Decision bounds that compete only with each other and with guessing get no lapse.)
    `score`, such as {"block": [3, 4]}, scores only those rows, and `by` gives a fit for each value
    of a column; the model still learns from every row. `progress` is called with the work done
    and the total.

    `intervals` adds each estimate's 95% interval, and `cross_validate`, a number of folds, adds
    `cv_log_likelihood`. `hierarchical` gives shrunken estimates, and the result then has the tables
    `.group` and `.draws`, with the main effects of crossed `factors`: a study's own, or columns of
    a table. `steps` asks for chains that run the model at each of up to so many steps, or with 0
    for a grid alone. `seed` settles the folds and the draws.
    """
    runner, models = Runner(workers, dask, progress), distinct_models(model)
    if loss not in (None, "likelihood", "mse"):
        raise AnalysisError(f"The loss is 'likelihood' or 'mse', not {loss!r}.")
    if pooled not in (False, True, "study", "condition"):
        raise AnalysisError(f"pooled is True, False or 'condition', not {pooled!r}.")
    _check_inference(loss, bool(pooled), intervals, cross_validate, hierarchical, steps, seed)
    trials = to_fit(trials)
    data = Data(trials, "study" if pooled is True else pooled or "")
    several, levels = len(models) > 1, factor_levels(trials, factors or {})
    # Decision bounds and guessing are on equal terms as they are, when only they compete.
    level = several and any(each.learns for each in models)
    profiled = intervals and not hierarchical
    options = Options(
        fix or {}, [free] if isinstance(free, str) else free, grid or {}, level, profiled
    )
    options.check(models, data.people.x.shape[1], data.people.categories.n.max())
    by, mask = by_columns(trials, by), scored(trials, skip_first, skip_last, score)
    split = parts(trials, by, mask & (data.rows.weight > 0))
    layouts = [(part, Layout(data.people, rows)) for part, rows in split]
    if several or intervals or cross_validate or hierarchical:
        loss = loss or "likelihood"
    extras = Extras(profiled, cross_validate or 0, seed)
    plans = [
        Plan(data, *each, model, options, loss, extras) for model in models for each in layouts
    ]
    if all(plan.why_not.all() for plan in plans):
        raise AnalysisError(
            " ".join(
                f"{p.model.name} does not apply: {p.why_not[0]}." for p in plans[:: len(layouts)]
            )
        )

    # NumPy lets threads run side by side. A learner written in plain Python needs processes, and
    # so do the many small searches of folds and intervals.
    in_python = sum(p.work for p in plans if not isinstance(p.model.learner, Vectorised))
    in_python += sum(p.work for p in plans) * (2 * extras.folds + 20 * extras.intervals)
    jobs = [job for plan in plans for job in plan.jobs]
    # Cores that the jobs leave idle go to the people within each pool.
    run = partial(Job.run, threads=max(1, runner.cores // max(len(jobs), 1)))
    first = runner.stage(0, 2) if hierarchical else runner
    found = iter(first.map(run, jobs, threads=in_python < WORK_FOR_PROCESSES))
    tables = [plan.table([next(found) for _ in plan.jobs]) for plan in plans]
    reasons = pd.concat([table["not_fitted"] for table in tables])
    if (reasons != "").all():
        raise AnalysisError(f"Nobody could be fitted: {'; '.join(reasons.unique())}.")
    if hierarchical:
        tables, group, draws = shrink(plans, tables, runner.stage(1, 2), seed, steps, levels)
    fits = pd.concat(tables, ignore_index=True)
    parameters = dict.fromkeys(name for plan in plans for name in plan.parameter_names())
    columns = ["participant", "condition", *by, "model"]
    for name in parameters:
        ends = [f"{name}_low", f"{name}_high"]
        columns += [name, *(end for end in ends if intervals and end in fits)]
    columns += [*MEASURES, *["cv_log_likelihood"] * bool(cross_validate), *NOTES]
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise AnalysisError(f"The fits have a column {twice[0]!r} already. Rename yours.")
    fits = fits.reindex(columns=columns)
    if by:
        order = fits.groupby(["model", "participant"], sort=False).ngroup().argsort(kind="stable")
        fits = fits.iloc[order].assign(by=", ".join(by)).reset_index(drop=True)
    fits["aic"] = 2 * fits["n_parameters"] - 2 * fits["log_likelihood"]
    fits["bic"] = np.log(fits["n_trials"]) * fits["n_parameters"] - 2 * fits["log_likelihood"]
    fits = fits.fillna({"n_trials": 0}).assign(flags=fits["flags"].astype(object).fillna(""))
    fits = fits.astype({"n_trials": int, "n_parameters": "Int64", "flags": str})
    return GroupFits.of(fits, group, draws) if hierarchical else fits


def _check_inference(
    loss: str | None,
    pooled: bool,
    intervals: bool,
    folds: int | None,
    hierarchical: bool,
    steps: int | None,
    seed: int,
) -> None:
    def within(number: object, low: int, high: float) -> bool:
        return isinstance(number, int | np.integer) and bool(low <= number <= high)

    faults = {
        "`intervals=True` and `hierarchical=True` rest on the likelihood, so they do not go with "
        '`loss="mse"`.': loss == "mse" and (intervals or hierarchical),
        "`hierarchical=True` gives each person values of their own, so it cannot be pooled.": (
            hierarchical and pooled
        ),
        f"`cross_validate=` is a number of folds from 2 to {MOST_FOLDS}, not {folds!r}.": (
            folds is not None and not within(folds, 2, MOST_FOLDS)
        ),
        f"`steps=` goes with `hierarchical=True`, and is 0 or from {KEPT} to {MOST_STEPS:,}.": (
            steps is not None
            and not (hierarchical and (steps == 0 or within(steps, KEPT, MOST_STEPS)))
        ),
        f"`seed=` is a whole number of 0 or more, not {seed!r}.": not within(seed, 0, np.inf),
    }
    if found := [fault for fault, holds in faults.items() if holds]:
        raise AnalysisError(" ".join(found))
