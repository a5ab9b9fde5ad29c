"""Whole sessions of simulated people, with no server and no database."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from categorylab.experiment_server.catalogue.files import find_study_file, read_study
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions import flow
from categorylab.experiment_server.sessions.messages import in_condition
from categorylab.experiment_server.simulation.person import Person, seconds_taken
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Task, Trial

# In Jarecki et al.'s Experiment 2, the longest session that beat the 120 minutes had 1,156 trials.
SECONDS_A_PLANKTON_TRIAL = 6.0


@dataclass(frozen=True)
class Session:
    task: Task
    trials: Sequence[Trial]
    ended_by: str | None  # None for a dropout
    included: bool
    beliefs: Sequence[float]  # P(A) at each response


def load(study: Study | str, studies_folder: Path | None) -> Study:
    if isinstance(study, Study):
        return study
    return read_study(find_study_file(study, studies_folder))


def open_conditions(study: Study) -> list[Condition]:
    """A quota of 0 closes a condition, unless all are closed."""
    return [condition for condition in study.conditions if condition.quota] or [*study.conditions]


def seed_for(*purpose: object) -> int:
    return random.Random(repr(purpose)).getrandbits(48)


def rehearse(study: Study, condition: Condition, population: Population) -> Sequence[Trial]:
    """One careful person's trials. Fails if the model or an end of a range does not suit."""
    own: Mapping = in_condition(population.settings, condition.name)
    for end in (0, -1) if tuple in map(type, own.values()) else (0,):
        ends = {name: np.ravel(value)[end] for name, value in own.items()}
        trials = take(study, condition, Population(population.model, ends), 0).trials
    if not trials:
        raise UserError(f"A session of {condition.name} has no trials to simulate.")
    return trials


def take(
    study: Study,
    condition: Condition,
    population: Population,
    seed: int,
    seconds_a_trial: float | None = None,
) -> Session:
    return take_task(task_type(study.task)(study, condition, seed), population, seconds_a_trial)


def take_task(task: Task, population: Population, seconds_a_trial: float | None = None) -> Session:
    """One person's session, judged by the task's exclusion rules.

    Without `seconds_a_trial`, time passes as the person and the study's timing take it.
    """
    person = Person(population, task.study.task, task.seed)
    if person.leaves_at >= 0:
        return Session(task, [], None, False, [])
    if seconds_a_trial is None and task.study.task == "plankton":
        seconds_a_trial = SECONDS_A_PLANKTON_TRIAL
    person.assign(task.condition.name, task)
    position, trials, now = flow.first_position(task), list[Trial](), 0.0
    while True:
        cue = position.screen.cue
        act = person.act(cue)
        if seconds_a_trial is None:
            now += seconds_taken(cue, act)
        elif "stimulus" in cue:
            now += seconds_a_trial
        outcome = flow.advance(task, position, act.answer, now)
        trials += outcome.trials
        if answered := outcome.answered:
            answered.rt_ms = act.rt_ms if act.answer else None
            person.learn(answered.category if answered.phase == "learn" else None)
        if ended_by := outcome.ended_by:
            included = not any(verdict.excludes for verdict in task.judge(trials, ended_by))
            return Session(task, trials, ended_by, included, person.beliefs)
        position = flow.position(task, outcome.state)
