"""From a trial table to the table of fits."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import keep_included, prepare_trials
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.batching import Chunk, Layout
from categorylab.analysis.fitting.estimation import estimate
from categorylab.analysis.fitting.losses import Objective, Responses
from categorylab.analysis.fitting.scoring import positions, scored
from categorylab.analysis.fitting.space import Options, Space
from categorylab.analysis.models import Model, get_model

MEASURES = ["n_trials", "mse", "accuracy", "log_likelihood", "aic", "bic", "n_parameters"]
NOTES = ["estimated", "loss", "pooled", "n_participants", "flags", "not_fitted"]
NOT_APPLICABLE = "the model does not apply: "
THREADS = min(os.cpu_count() or 1, 4)

Step = TypeVar("Step")
Done = TypeVar("Done")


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
    progress: Callable[[int, int], object] | None = None,
) -> pd.DataFrame:
    """Fit one model or several: a row for each model and each included participant, or each pool.

    `fix`, `free` and `grid` apply to every model that has the parameter. `loss` is "likelihood" or
    "mse"; by default one model takes its own, and several take the likelihood, so that they can be
    compared. `progress` is called with the work done and the total.
    """
    models = [get_model(m) for m in ([model] if isinstance(model, str | Model) else model)]
    models = list({m.name: m for m in models}.values())
    if not models:
        raise AnalysisError("Name at least one model.")
    if loss not in (None, "likelihood", "mse"):
        raise AnalysisError(f"The loss is 'likelihood' or 'mse', not {loss!r}.")
    if pooled not in (False, True, "study", "condition"):
        raise AnalysisError(f"pooled is True, False or 'condition', not {pooled!r}.")
    trials, left_out = keep_included(prepare_trials(trials))
    if trials.empty:
        raise AnalysisError(f"There is nobody to fit. {left_out}")
    data = _Data(
        trials, scored(trials, skip_first, skip_last), "study" if pooled is True else pooled
    )
    options = Options(fix or {}, [free] if isinstance(free, str) else free, grid or {})
    options.check(models, data.layout.x.shape[1])
    loss = loss or ("likelihood" if len(models) > 1 else None)
    jobs = [_Job(data, model, options, loss) for model in models]
    if all(job.objections.all() for job in jobs):
        raise AnalysisError(
            " ".join(f"{job.model.name} does not apply: {job.objections[0]}." for job in jobs)
        )

    done, total = 0, sum(len(people) for job in jobs for people, _ in job.work)
    for job in jobs:
        for people in job.run():
            done += people
            if progress:
                progress(done, total)
    fits = pd.concat([job.table() for job in jobs], ignore_index=True)
    if (fits["not_fitted"] != "").all():
        raise AnalysisError(f"Nobody could be fitted: {'; '.join(fits['not_fitted'].unique())}.")
    parameters = dict.fromkeys(name for job in jobs for name in job.parameter_names())
    fits = fits.reindex(
        columns=["participant", "condition", "model", *parameters, *MEASURES, *NOTES]
    )
    fits["aic"] = 2 * fits["n_parameters"] - 2 * fits["log_likelihood"]
    fits["bic"] = np.log(fits["n_trials"]) * fits["n_parameters"] - 2 * fits["log_likelihood"]
    fits = fits.fillna({"n_trials": 0}).assign(flags=fits["flags"].astype(object).fillna(""))
    return fits.astype({"n_trials": int, "n_parameters": "Int64", "flags": str})


def _in_threads(work: Callable[[Step], Done], steps: Iterable[Step]) -> Iterator[Done]:
    """Results in order, with few steps in memory. NumPy lets the threads run side by side."""
    running: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for step in steps:
            running.append(pool.submit(work, step))
            if len(running) > THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)


class _Data:
    """The scored responses, and the units (people or pools) that each get a row."""

    def __init__(
        self, trials: pd.DataFrame, mask: np.ndarray, pooled: str | Literal[False]
    ) -> None:
        self.trials, self.mask, self.pooled = trials, mask, pooled or ""
        self.layout = Layout(trials, mask)
        self.responses = Responses.by_row(trials)
        self.rated = self.layout.any(mask & trials["rating"].notna().to_numpy())
        people = trials[["participant", "condition"]].iloc[self.layout.everyone.start]
        if pooled == "study":
            people = people.assign(condition="all")
        if pooled:
            people = people.assign(participant=people["condition"])
        self.unit_of = pd.factorize(people["participant"])[0]
        self.units = people.drop_duplicates("participant").reset_index(drop=True)

    @cached_property
    def shortcomings(self) -> np.ndarray:
        """For each person, why no model can be fitted, or ""."""
        answered = self.layout.any(scored(self.trials, 0, 0))
        reasons = {
            "no responses": ~answered,
            "no trials left to score after the skipped ones": self.layout.probes.size == 0,
            "no examples or feedback before the scored trials": self.layout.examples.size == 0,
        }
        return np.select(list(reasons.values()), list(reasons), "").astype(object)

    def responses_after(self, warm_up: int) -> np.ndarray:
        """The responses past the warm-up; all of them, for someone who has none there."""
        late = self.mask & (positions(self.trials)[0] > warm_up)
        return self.responses * (late | ~self.layout.any(late)[self.layout.person])

    def traits(self, people: np.ndarray) -> set[str]:
        one = self.layout.one_category[people]
        has = {"one category": one, "two categories": ~one, "ratings": self.rated[people]}
        return {trait for trait, who in has.items() if who.any()}


class _Job:
    """One model fitted to the data. Making one checks the options, before any long work."""

    def __init__(self, data: _Data, model: Model, options: Options, loss: str | None) -> None:
        self.data, self.model = data, model
        self.warm_up, self.loss = 0 if loss else model.warm_up, loss or model.loss
        self.objections = data.layout.objections(model)
        applies = self.objections == ""
        self.reasons = np.where(applies, data.shortcomings, NOT_APPLICABLE + self.objections)
        self.fitted = np.flatnonzero(self.reasons == "")
        # People are searched together if the same parameters bear on them.
        groups = data.unit_of if data.pooled else 2 * data.layout.one_category + data.rated
        members = [self.fitted[groups[self.fitted] == g] for g in np.unique(groups[self.fitted])]
        n_features = data.layout.x.shape[1]
        self.work = [(m, Space(model, n_features, options, data.traits(m))) for m in members]
        self.found: list[pd.DataFrame] = []

    def run(self) -> Iterator[int]:
        """Fit everyone, yielding the number of people after each step."""
        data = self.data
        searched = data.responses_after(self.warm_up) if self.warm_up else data.responses

        def search(some: list[Chunk], space: Space) -> tuple[pd.DataFrame, int]:
            judge = None
            if self.warm_up:
                judge = replace(self._objective(some, data.responses, space), likelihood=False)
            columns = estimate(self._objective(some, searched, space), space, judge)
            units = data.unit_of[some[0].people[:1] if data.pooled else some[0].people]
            return pd.DataFrame(columns, index=units), sum(len(chunk.people) for chunk in some)

        for people, space in self.work:
            chunks = data.layout.chunks(self.model, people)
            steps = [list(chunks)] if data.pooled else ([chunk] for chunk in chunks)
            for found, n_people in _in_threads(partial(search, space=space), steps):
                self.found.append(found)
                yield n_people

    def _objective(self, chunks: list[Chunk], responses: np.ndarray, space: Space) -> Objective:
        parts = [(chunk.batch, Responses.of(chunk, responses)) for chunk in chunks]
        pooled, likelihood = bool(self.data.pooled), self.loss == "likelihood"
        return Objective(self.model, parts, pooled, likelihood, space.fits_noise)

    def parameter_names(self) -> list[str]:
        every = self.model.parameters_for(self.data.layout.x.shape[1])
        used = {name for _, space in self.work for name in space.used}
        return [name for name, parameter in every.items() if name in used or not parameter.needs]

    def table(self) -> pd.DataFrame:
        data = self.data
        n_participants = np.bincount(data.unit_of[self.fitted], minlength=len(data.units))
        first_member = np.unique(data.unit_of, return_index=True)[1]
        table = data.units.assign(
            model=self.model.name,
            loss="likelihood, then mse" if self.warm_up else self.loss,
            pooled=data.pooled,
            n_participants=n_participants,
            not_fitted=np.where(n_participants > 0, "", self.reasons[first_member]),
        )
        if not self.found:
            return table
        table = table.join(pd.concat(self.found))
        for unit, flag in self._pool_flags():
            if n_participants[unit]:
                table.at[unit, "flags"] = "; ".join(filter(None, [table.at[unit, "flags"], flag]))
        return table

    def _pool_flags(self) -> Iterator[tuple[int, str]]:
        data = self.data
        if not data.pooled:
            return
        people = data.trials.iloc[data.layout.everyone.start]
        people = people.assign(unit=data.unit_of, reason=self.reasons)
        for (unit, reason), group in people.groupby(["unit", "reason"]):
            if reason:
                yield unit, f"{len(group)} left out of the pool ({reason})"
            elif "design" in group and group["design"].nunique() > 1:
                yield unit, f"pools {group['design'].nunique()} different designs"
