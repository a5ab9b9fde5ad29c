"""Whole sessions of simulated people, for any task."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from categorylab.analysis.criterion import Record
from categorylab.analysis.models import Model, get_model, probabilities
from categorylab.experiment_server.catalogue.files import find_study_file, read_study
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.messages import in_condition
from categorylab.experiment_server.simulation.bot import Bot
from categorylab.experiment_server.simulation.offline import take_offline
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Task, Trial
from categorylab.experiment_server.tasks.plankton.task import PlanktonTask

# In Jarecki et al.'s Experiment 2, the longest session that beat the 120 minutes had 1,156 trials.
SECONDS_A_TRIAL = 6.0
FIRST_STRETCH = 400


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


def within(population: Population, condition: Condition) -> Population:
    """The people of one condition, with plain names for their settings."""
    return replace(population, settings=in_condition(population.settings, condition.name))


def rehearse(study: Study, condition: Condition, population: Population) -> Sequence[Trial]:
    """One careful person's trials. Fails if the model or an end of a range does not suit."""
    own = in_condition(population.settings, condition.name)
    model = get_model(population.model_for(study.task))
    for end in (0, -1):
        ends = {name: np.ravel(value)[end] for name, value in own.items()}
        trials = take(study, condition, Population(model, ends), 0).trials
    if not trials:
        raise UserError(f"A session of {condition.name} has no trials to plan for.")
    return trials


def take(
    study: Study,
    condition: Condition,
    population: Population,
    seed: int,
    seconds_a_trial: float = SECONDS_A_TRIAL,
) -> Session:
    """One person's session, judged by the task's exclusion rules."""
    task = task_type(study.task)(study, condition, seed)
    bot = Bot(within(population, condition), study.task, seed)
    if bot.leaves_at is not None:
        return Session(task, [], None, False, [])
    if type(task) is PlanktonTask:
        trials, ended_by = _to_the_end(task, bot, seconds_a_trial)
    else:
        trials, ended_by = take_offline(task, bot)
    included = ended_by is not None and not any(v.excludes for v in task.judge(trials, ended_by))
    return Session(task, trials, ended_by, included, bot.beliefs)


def _to_the_end(task: PlanktonTask, bot: Bot, pace: float) -> tuple[list[Trial], str | None]:
    """What `take_offline` gives, many times faster, and with time passing."""
    design = task.study.design
    record, trials, ended_by = Record.empty(len(design.environment)), list[Trial](), None
    learning = plankton_trials(task, bot)
    while ended_by is None:
        index, trial = next(learning)
        trials.append(trial)
        right = trial.choice == design.environment[index].most_likely
        record = task.criterion.after(record, right, index)
        ended_by = task.ending(len(trials), record, len(trials) * pace)
    return trials, ended_by


def plankton_trials(task: PlanktonTask, bot: Bot) -> Iterator[tuple[int, Trial]]:
    """Endless trials, each with its place in the environment.

    Feedback does not depend on the choices, so one call of the model serves a stretch of trials.
    """
    stimuli = [[int(bit) for bit in s.stimulus] for s in task.study.design.environment]
    model, drawn = get_model(bot.model), list[tuple[int, str]]()
    for stretch in count():
        done = len(drawn)
        drawn += map(task.draw, range(done + 1, FIRST_STRETCH * 2**stretch + 1))
        p_a = _before_feedback(model, bot.settings, np.array(stimuli, float), drawn)
        for (index, category), p in zip(drawn[done:], p_a[done:], strict=True):
            choice = "A" if bot.chooses_a(p, feedback=True) else "B"
            yield index, Trial("learn", stimuli[index], category, choice)


def _before_feedback(
    model: Model, settings: Mapping[str, float], stimuli: np.ndarray, drawn: list[tuple[int, str]]
) -> list[float]:
    x, labels = stimuli[[index for index, _ in drawn]], [label != "A" for _, label in drawn]
    return probabilities(model, settings, x, labels, 2)[:, 0].tolist()


def trial_table(sessions: Mapping[str, Session]) -> pd.DataFrame:
    """The sessions, by participant, as an export would hold them."""
    rows = [
        {
            "participant": name,
            "condition": session.task.condition.name,
            "trial": number,
            "phase": trial.phase,
            **{f"x{feature}": x for feature, x in enumerate(trial.stimulus, 1)},
            "category": trial.category,
            "choice": trial.choice,
            "rating": trial.rating,
            "included": session.included,
            **summary,
        }
        for name, session in sessions.items()
        for summary in [session.task.summary(session.ended_by)]
        for number, trial in enumerate(session.trials, 1)
    ]
    return pd.DataFrame(rows)
