"""Can a design tell parameters, and models, apart? Fit people whose truth is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import prepare_trials
from categorylab.analysis.fitting import fit
from categorylab.analysis.fitting.scoring import scored
from categorylab.analysis.models import Model, distinct_models
from categorylab.analysis.parallel import Progress, Runner, blocks
from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.assignment import Cell, least_filled
from categorylab.experiment_server.simulation import assumptions, recovery_tables
from categorylab.experiment_server.simulation.generators import Generator, generators
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.sessions import (
    SECONDS_A_PLANKTON_TRIAL,
    Session,
    load,
    open_conditions,
    rehearse,
    seed_for,
    take,
    take_task,
)
from categorylab.experiment_server.simulation.trial_table import trial_table
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.tasks.plankton.task import PlanktonTask

MOST_PEOPLE = 100_000
# People who are fitted together share the last, slow steps of their searches.
FEWEST_A_JOB, MOST_A_JOB = 25, 100


@dataclass(frozen=True)
class Recovery:
    """The tables are described in docs/simulation.md. The sentences are for people."""

    tables: dict[str, pd.DataFrame]
    assumptions: list[str]
    notes: list[str]


def recover(
    study: Study | str,
    models: str | Model | Sequence[str | Model],
    n: int = 100,
    population: Population | None = None,
    *,
    free: Sequence[str] = (),
    loss: str | None = None,
    trials: int | None = None,
    include_excluded: bool = False,
    seed: int = 0,
    workers: int | None = None,
    dask: str | None = None,
    studies_folder: Path | None = Path("studies"),
    progress: Progress | None = None,
) -> Recovery:
    """Simulate `n` people from each model, and fit every model to each of them.

    `population` says how they differ; its own model is not used. `trials` gives plankton sessions
    a fixed length.
    """
    runner, study = Runner(workers, dask, progress), load(study, studies_folder)
    if not models:
        raise UserError("Name at least one model.")
    chosen = distinct_models(models)
    _check(study, n, trials)
    population = (population or Population()).by_condition(study.conditions)
    population = replace(population, choice_rule=population.choice_rule or "sample")
    conditions = open_conditions(study)
    seen = [trial for c in conditions for trial in rehearse(study, c, Population(chosen[0]))]
    if len(widths := {len(trial.stimulus) for trial in seen}) > 1 or 0 in widths:
        raise UserError("Models need every item of the study to have the same features, `x`.")
    x = np.array([trial.stimulus for trial in seen])
    sources = generators(chosen, population.settings, free, x, assumptions.shape_of(seen)[1])
    for source, condition in product(sources, conditions):
        rehearse(study, condition, Population(source.model, source.settings))

    plan = _Plan(study, sources, population, loss, trials, include_excluded, seed)
    assigned = _assign(conditions, n)
    size = min(max(FEWEST_A_JOB, (n + 1) // 2), MOST_A_JOB)
    people = [[(person, assigned[person]) for person in some] for some in blocks(n, size)]
    done = [each for each in runner.map(plan.run, list(product(sources, people))) if each]
    if not done:
        raise UserError(
            f"Everyone dropped out, was excluded or has no trial to score. {plan.remedy}"
        )
    fits, estimates = (pd.concat(parts, ignore_index=True) for parts in zip(*done, strict=True))

    tables = {"fits": fits}
    if len(estimates):
        tables |= {"estimates": estimates, "parameters": recovery_tables.parameters(estimates)}
    if len(chosen) > 1:
        tables["confusion"] = recovery_tables.confusion(fits, [model.name for model in chosen])
    estimated = {name: set(own["parameter"]) for name, own in estimates.groupby("model")}
    assumed = [
        f"{n:,} simulated people for each model.",
        *(source.in_words(estimated.get(source.model.name, ())) for source in sources),
        *assumptions.manner_in_words(population, study.task, seen),
        *plan.length_in_words(),
    ]
    return Recovery(tables, assumed, [note for s in sources for note in plan.losses(s, fits, n)])


def _check(study: Study, n: int, trials: int | None) -> None:
    if not 1 <= n <= MOST_PEOPLE:
        raise UserError(f"Simulate 1 to {MOST_PEOPLE:,} people a model, not {n:,}.")
    if trials is not None and study.task != "plankton":
        raise UserError("`trials=` is for plankton studies. This study's file sets its length.")
    if trials is not None and not 2 <= trials <= limits.TRIALS_A_SESSION:
        raise UserError(f"A session has 2 to {limits.TRIALS_A_SESSION:,} trials, not {trials:,}.")


def _assign(conditions: list[Condition], n: int) -> list[str]:
    cells, assigned = {c.name: Cell(c.name, c.quota or 1, 0, 0) for c in conditions}, []
    for person in range(n):
        assigned.append(name := least_filled(list(cells.values()), person))
        cells[name] = replace(cells[name], usable=cells[name].usable + 1)
    return assigned


class _FixedLength(PlanktonTask):
    length: int
    ended_by: str | None

    def ending(self, number: int, record: object, seconds: float) -> str | None:
        return self.ended_by if number == self.length else None


@dataclass(frozen=True)
class _Plan:
    study: Study
    sources: list[Generator]
    population: Population
    loss: str | None
    trials: int | None
    include_excluded: bool
    seed: int

    @property
    def borrows_length(self) -> bool:
        """Someone who samples from P(A) hardly ever meets the criterion, as people do."""
        sampling = self.population.choice_rule == "sample"
        return self.study.task == "plankton" and sampling and self.trials is None

    @property
    def remedy(self) -> str:
        fixed = ", or give `trials=`" if self.study.task == "plankton" else ""
        return f"To fit the excluded too, add `include_excluded=True`{fixed}."

    def run(
        self, job: tuple[Generator, list[tuple[int, str]]]
    ) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        """The fits of these people, and their estimates beside the truth."""
        source, people = job
        sessions, truths = {}, dict[str, Any]()
        for person, condition in people:
            name = f"{source.model.name} {person + 1:06}"
            seed = seed_for(self.seed, source.model.name, person)
            own = source.person(self.population, condition, seed)
            truths[name] = own.settings
            session = self._session(self.study.condition(condition), own, seed)
            if session.included or (self.include_excluded and session.ended_by):
                sessions[name] = replace(session, included=True)
        if (
            not sessions
            or not scored(table := prepare_trials(trial_table(sessions)), None, None).any()
        ):
            return None
        models = [each.as_fitted() for each in self.sources]
        fits = fit(table, models, free=list(source.free), loss=self.loss, workers=1)
        fits.insert(2, "generated_by", source.model.name)
        return fits, recovery_tables.estimates(fits, source, truths)

    def _session(self, condition: Condition, population: Population, seed: int) -> Session:
        if not (self.borrows_length or self.trials):
            return take(self.study, condition, population, seed)
        task = _FixedLength(self.study, condition, seed)
        if self.trials:
            task.length, task.ended_by = self.trials, "completed"
            session = take_task(task, population)
            return replace(session, included=session.ended_by is not None)
        typical = Population(settings={"delta": assumptions.DELTA})
        # Another seed, so that the length says nothing about this person's own trials.
        other = take(self.study, condition, typical, seed + 1)
        task.length, task.ended_by = len(other.trials), other.ended_by
        return take_task(task, population)

    def length_in_words(self) -> list[str]:
        if self.trials:
            return [f"Each session has {self.trials:,} trials, all scored."]
        if self.study.task != "plankton":
            return []
        pace = f"at {SECONDS_A_PLANKTON_TRIAL:g} seconds a trial"
        length = (
            f"Each session is as long as a typical learner's on this design, {pace}"
            if self.borrows_length
            else f"Sessions end by the study's criterion or limits, {pace}"
        )
        return [f"{length}. As in a real fit, the criterion's window is not scored."]

    def losses(self, source: Generator, fits: pd.DataFrame, n: int) -> list[str]:
        """Who is missing from the tables, and why."""
        name = source.model.name
        own = fits[fits["generated_by"] == name]
        notes = []
        if lost := n - own["participant"].nunique():
            remedy = "" if self.include_excluded else f" {self.remedy}"
            notes.append(f"{name}: {lost:,} of {n:,} dropped out or were excluded.{remedy}")
        unfitted = own[own["not_fitted"] != ""].groupby("not_fitted")["participant"].nunique()
        notes += [f"{name}: {count:,} not fitted ({reason})." for reason, count in unfitted.items()]
        return notes
