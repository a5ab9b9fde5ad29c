"""Who can be fitted by a model, the jobs that fit them, and the rows that result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.batching import Chunk, Layout, People
from categorylab.analysis.fitting.estimation import estimate
from categorylab.analysis.fitting.folds import folds
from categorylab.analysis.fitting.objective import Objective
from categorylab.analysis.fitting.responses import Responses, Rows
from categorylab.analysis.fitting.scoring import positions, scored
from categorylab.analysis.fitting.space import Options, Space
from categorylab.analysis.models.base import Model
from categorylab.analysis.models.parameters import Extent

NOT_APPLICABLE = "the model does not apply: "
NOT_NUMBERS = "the model's predictions are not numbers"
UNLIKE_SCALES = "features on different scales"


class Extras(NamedTuple):
    intervals: bool = False
    folds: int = 0
    seed: int = 0


class Data:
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
class Job:
    """All that a worker needs to fit some people, or one pool."""

    model: Model
    space: Space
    chunks: list[Chunk]
    responses: list[Responses]
    judged: list[Responses]  # if any, their MSE chooses the grid's cell
    pooled: bool
    likelihood: bool
    intervals: bool
    held: list[Responses]  # if any, this is a fold, and gives only their log-likelihood

    def run(self, threads: int) -> dict[str, np.ndarray]:
        if min(threads, len(self.chunks)) == 1:
            return self._fit(map)
        with ThreadPool(threads) as pool:
            return self._fit(pool.map)

    def _fit(self, spread: Callable) -> dict[str, np.ndarray]:
        batches, space = [chunk.batch() for chunk in self.chunks], self.space

        def of(responses: list[Responses], likelihood: bool = self.likelihood) -> Objective:
            parts = list(zip(batches, responses, strict=True))
            return Objective(self.model, parts, self.pooled, likelihood, spread)

        if not self.held:
            judge = of(self.judged, likelihood=False) if self.judged else None
            return estimate(of(self.responses), space, judge, self.intervals)
        with np.errstate(divide="ignore", invalid="ignore"):  # if nothing is left to fit
            best = estimate(of(self.responses), space, None)
            values = space.fixed | {name: best[name][None] for name in space.used}
            return of(self.held).measures(values)


def _responses(chunks: list[Chunk], rows: Rows) -> list[Responses]:
    return [Responses.of(chunk, rows) for chunk in chunks]


class Plan:
    """One model fitted to the data. Making one checks the options, before any long work."""

    def __init__(
        self,
        data: Data,
        part: dict[str, Any],
        layout: Layout,
        model: Model,
        options: Options,
        loss: str | None,
        extras: Extras,
    ) -> None:
        self.options, self.extras = options, extras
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
        self.jobs = list(self._jobs())

    @classmethod
    def usual(cls, trials: pd.DataFrame, model: Model, options: Options) -> "Plan":
        """For each person of a canonical table, by likelihood, on the trials that usually count."""
        data = Data(trials, "")
        layout = Layout(data.people, scored(trials, None, None) & (data.rows.weight > 0))
        return cls(data, {}, layout, model, options, "likelihood", Extras())

    def _jobs(self) -> Iterator[Job]:
        data, model, likelihood = self.data, self.model, self.loss == "likelihood"
        n_categories, rows = data.people.categories.n, self.layout.rows
        rated = data.people.count(rows[~np.isnan(data.rows.rating[rows])]) > 0
        searched = self._after_warm_up() if self.warm_up else data.rows
        intervals, k, seed = self.extras
        split = folds(data.rows, rows, data.people.person, k, seed) if k else []
        # People are searched together if the same parameters bear on them.
        groups = (data.unit_of if data.pooled else 2 * n_categories + rated)[self.fitted]
        for who in (self.fitted[groups == group] for group in np.unique(groups)):
            space = Space(
                model, self.options, data.extent, n_categories[who], rated[who].any(), likelihood
            )
            chunks = list(self.layout.chunks(model, who))
            for some in [chunks] if data.pooled else ([chunk] for chunk in chunks):
                of = partial(_responses, some)
                judged = of(data.rows) if self.warm_up else []
                how = bool(data.pooled), likelihood
                yield Job(model, space, some, of(searched), judged, *how, intervals, [])
                for seen, held in split:
                    yield Job(model, space, some, of(seen), [], *how, False, of(held))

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
        each = [
            pd.DataFrame(columns, data.unit_of[job.chunks[0].people[: 1 if job.pooled else None]])
            for job, columns in zip(self.jobs, found, strict=True)
        ]
        # Each job is followed by its folds.
        k = self.extras.folds
        results, *held = (pd.concat(each[place :: k + 1]) for place in range(k + 1))
        if held:
            total = sum(fold["log_likelihood"] for fold in held)
            results["cv_log_likelihood"] = np.where(results["n_trials"] > 1, total, np.nan)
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
