"""From a trial table to the table of fits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from multiprocessing.pool import ThreadPool
from typing import Any, Literal

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import keep_included
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.batching import Chunk, Layout, People
from categorylab.analysis.fitting.estimation import estimate
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.responses import Responses, Rows
from categorylab.analysis.fitting.scoring import Score, by_columns, parts, positions, scored
from categorylab.analysis.fitting.space import Options, Space
from categorylab.analysis.models.base import Model, Vectorised
from categorylab.analysis.models.parameters import Extent
from categorylab.analysis.models.registry import get_model
from categorylab.analysis.parallel import Progress, Runner

MEASURES = ["n_trials", "mse", "accuracy", "log_likelihood", "aic", "bic", "n_parameters"]
NOTES = ["estimated", "loss", "pooled", "n_participants", "flags", "not_fitted"]
NOT_APPLICABLE = "the model does not apply: "
NOT_NUMBERS = "the model's predictions are not numbers"
UNLIKE_SCALES = "features on different scales"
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
    workers: int | None = None,
    dask: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Fit one model or several: a row for each model and each included participant, or each pool.

    `fix`, `free` and `grid` apply to every model that has the parameter. `loss` is "likelihood" or
    "mse". One model takes its own loss and parameters. Several are put on equal terms: all take
    the likelihood, and each has its `lapse` and its response scaling fitted unless they are fixed.
    `score`, such as {"block": [3, 4]}, scores only those rows, and `by` gives a fit for each value
    of a column; the model still learns from every row. `progress` is called with the work done
    and the total.
    """
    runner, models = Runner(workers, dask, progress), distinct_models(model)
    if loss not in (None, "likelihood", "mse"):
        raise AnalysisError(f"The loss is 'likelihood' or 'mse', not {loss!r}.")
    if pooled not in (False, True, "study", "condition"):
        raise AnalysisError(f"pooled is True, False or 'condition', not {pooled!r}.")
    trials, left_out = keep_included(trials)
    if trials.empty:
        raise AnalysisError(f"There is nobody to fit. {left_out}")
    data = _Data(trials, "study" if pooled is True else pooled or "")
    several = len(models) > 1
    # Decision bounds and guessing are on equal terms as they are, when only they compete.
    level = several and any(each.learns for each in models)
    options = Options(fix or {}, [free] if isinstance(free, str) else free, grid or {}, level)
    options.check(models, data.people.x.shape[1], data.people.categories.n.max())
    by, mask = by_columns(trials, by), scored(trials, skip_first, skip_last, score)
    split = parts(trials, by, mask & (data.rows.weight > 0))
    layouts = [(part, Layout(data.people, rows)) for part, rows in split]
    loss = loss or ("likelihood" if several else None)
    plans = [_Plan(data, *each, model, options, loss) for model in models for each in layouts]
    if all(plan.why_not.all() for plan in plans):
        raise AnalysisError(
            " ".join(
                f"{p.model.name} does not apply: {p.why_not[0]}." for p in plans[:: len(layouts)]
            )
        )

    # NumPy lets threads run side by side. A learner written in plain Python needs processes.
    in_python = sum(p.work for p in plans if not isinstance(p.model.learner, Vectorised))
    jobs = [job for plan in plans for job in plan.jobs]
    # Cores that the jobs leave idle go to the people within each pool.
    run = partial(_Job.run, threads=max(1, runner.cores // max(len(jobs), 1)))
    found = iter(runner.map(run, jobs, threads=in_python < WORK_FOR_PROCESSES))
    tables = [plan.table([next(found) for _ in plan.jobs]) for plan in plans]
    fits = pd.concat(tables, ignore_index=True)
    if (fits["not_fitted"] != "").all():
        raise AnalysisError(f"Nobody could be fitted: {'; '.join(fits['not_fitted'].unique())}.")
    parameters = dict.fromkeys(name for plan in plans for name in plan.parameter_names())
    columns = ["participant", "condition", *by, "model", *parameters, *MEASURES, *NOTES]
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise AnalysisError(f"The fits have a column {twice[0]!r} already. Rename yours.")
    fits = fits.reindex(columns=columns)
    if by:
        order = fits.groupby(["model", "participant"], sort=False).ngroup().argsort(kind="stable")
        fits = fits.iloc[order].assign(by=", ".join(by)).reset_index(drop=True)
    fits["aic"] = 2 * fits["n_parameters"] - 2 * fits["log_likelihood"]
    fits["bic"] = np.log(fits["n_trials"]) * fits["n_parameters"] - 2 * fits["log_likelihood"]
    fits = fits.fillna({"n_trials": 0}).assign(flags=fits["flags"].astype(object).fillna(""))
    return fits.astype({"n_trials": int, "n_parameters": "Int64", "flags": str})


def distinct_models(model: str | Model | Sequence[str | Model]) -> list[Model]:
    named = [model] if isinstance(model, str | Model) else model
    models = [get_model(m) for i, m in enumerate(named) if m not in named[:i]]
    if not models:
        raise AnalysisError("Name at least one model.")
    kept = {m.name: m for m in models}
    if clash := [m.name for m in models if m != kept[m.name]]:
        raise AnalysisError(f"Two different models are called {clash[0]}. Rename one.")
    return list(kept.values())


class _Data:
    """The responses, and the units (people or pools) that each get a row."""

    def __init__(self, trials: pd.DataFrame, pooled: str) -> None:
        self.trials, self.pooled, self.people = trials, pooled, People(trials)
        self.rows, self.extent = Rows.of(trials, self.people), Extent.of(self.people.x)
        if (stray := trials["choice"].notna() & (self.rows.choice < 0)).any():
            who = trials["participant"][stray].iloc[0]
            raise AnalysisError(
                f"{who} answers not-A among several categories. Name the one chosen."
            )
        people = trials[["participant", "condition"]].iloc[self.people.first_rows]
        if pooled == "study":
            people = people.assign(condition="all")
        if pooled:
            people = people.assign(participant=people["condition"])
        self.unit_of = pd.factorize(people["participant"])[0]
        self.units = people.drop_duplicates("participant").reset_index(drop=True)

    @cached_property
    def answered(self) -> np.ndarray:
        return self.people.count((self.rows.choice >= 0) | ~np.isnan(self.rows.rating)) > 0


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to fit some people, or one pool."""

    model: Model
    space: Space
    chunks: list[Chunk]
    responses: list[Responses]
    judged: list[Responses]  # if any, their MSE chooses the grid's cell
    pooled: bool
    likelihood: bool

    def run(self, threads: int) -> dict[str, np.ndarray]:
        batches = [chunk.batch() for chunk in self.chunks]
        parts = list(zip(batches, self.responses, strict=True))
        objective, judge = Objective(self.model, parts, self.pooled, self.likelihood), None
        if self.judged:
            parts = list(zip(batches, self.judged, strict=True))
            judge = replace(objective, parts=parts, likelihood=False)
        if min(threads, len(parts)) == 1:
            return estimate(objective, self.space, judge)
        with ThreadPool(threads) as pool:
            return estimate(replace(objective, spread=pool.map), self.space, judge)


class _Plan:
    """One model fitted to the data. Making one checks the options, before any long work."""

    def __init__(
        self,
        data: _Data,
        part: dict[str, Any],
        layout: Layout,
        model: Model,
        options: Options,
        loss: str | None,
    ) -> None:
        self.data, self.part, self.layout, self.model = data, part, layout, model
        self.warm_up, self.loss = 0 if loss else model.warm_up, loss or model.loss
        self.why_not = layout.why_not(model)
        lacks = {
            "no responses": ~data.answered,
            "no trials left to score after the skipped ones": layout.probes == 0,
            "no examples or feedback before the scored trials": (layout.examples == 0)
            & model.learns,
        }
        lacking = np.select(list(lacks.values()), list(lacks), "").astype(object)
        self.reasons = np.where(self.why_not == "", lacking, NOT_APPLICABLE + self.why_not)
        self.fitted = np.flatnonzero(self.reasons == "")
        self.work = layout.work(model)[self.fitted].sum()
        self.jobs = list(self._jobs(options))

    def _jobs(self, options: Options) -> Iterator[_Job]:
        data, model, likelihood = self.data, self.model, self.loss == "likelihood"
        n_categories, rows = data.people.categories.n, self.layout.rows
        rated = data.people.count(rows[~np.isnan(data.rows.rating[rows])]) > 0
        searched = self._after_warm_up() if self.warm_up else data.rows
        # People are searched together if the same parameters bear on them.
        groups = (data.unit_of if data.pooled else 2 * n_categories + rated)[self.fitted]
        for who in (self.fitted[groups == group] for group in np.unique(groups)):
            space = Space(
                model, options, data.extent, n_categories[who], rated[who].any(), likelihood
            )
            chunks = list(self.layout.chunks(model, who))
            for some in [chunks] if data.pooled else ([chunk] for chunk in chunks):
                responses = [Responses.of(chunk, searched) for chunk in some]
                judged = [Responses.of(chunk, data.rows) for chunk in some if self.warm_up]
                yield _Job(model, space, some, responses, judged, bool(data.pooled), likelihood)

    def _after_warm_up(self) -> Rows:
        """The responses past the warm-up; all of them, for someone who has none there."""
        data, rows = self.data, self.layout.rows
        late = positions(data.trials)[0] > self.warm_up
        none = data.people.count(rows[late[rows]]) == 0
        return data.rows._replace(weight=data.rows.weight * (late | none[data.people.person]))

    def parameter_names(self) -> list[str]:
        people = self.data.people
        every = self.model.parameters_for(people.x.shape[1], people.categories.n.max())
        used = {name for job in self.jobs for name in job.space.used}
        return [name for name, parameter in every.items() if name in used or not parameter.needs]

    def table(self, found: list[dict[str, np.ndarray]]) -> pd.DataFrame:
        data = self.data
        n_participants = np.bincount(data.unit_of[self.fitted], minlength=len(data.units))
        first_member = np.unique(data.unit_of, return_index=True)[1]
        table = data.units.assign(**self.part).assign(
            model=self.model.name,
            loss="likelihood, then mse" if self.warm_up else self.loss,
            pooled=data.pooled,
            n_participants=n_participants,
            not_fitted=np.where(n_participants > 0, "", self.reasons[first_member]),
        )
        if self.part:  # a block that someone never reached is no failure
            table = table.loc[np.unique(data.unit_of[self.layout.probes > 0])]
        if not found:
            return table
        units = (
            data.unit_of[job.chunks[0].people[: 1 if job.pooled else None]] for job in self.jobs
        )
        results = pd.concat(map(pd.DataFrame, found, units))
        failed = results.index[~np.isfinite(results["log_likelihood"])]
        table.loc[failed, "not_fitted"] = NOT_NUMBERS
        table = table.join(results.drop(failed))
        for which, flag in self._flags(table):
            flagged = table["flags"].reindex(which).dropna()
            table.loc[flagged.index, "flags"] = (flagged + "; " + flag).str.removeprefix("; ")
        return table

    def _flags(self, table: pd.DataFrame) -> Iterator[tuple[np.ndarray, str]]:
        data = self.data
        if data.extent.uneven and self.model.scaling:
            yield table.index, UNLIKE_SCALES
        if not data.pooled:
            return
        people = data.trials.iloc[data.people.first_rows]
        people = people.assign(unit=data.unit_of, reason=self.reasons)
        for (unit, reason), group in people.groupby(["unit", "reason"]):
            if reason:
                yield np.array([unit]), f"{len(group)} left out of the pool ({reason})"
            elif "design" in group and group["design"].nunique() > 1:
                yield np.array([unit]), f"pools {group['design'].nunique()} different designs"
