"""The people of one condition of a generalization study, many at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from categorylab.analysis.models import crowd_p_a
from categorylab.analysis.stats.gradients import DECIMALS
from categorylab.experiment_server.sessions.messages import in_condition
from categorylab.experiment_server.simulation.person import Traits
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.sessions import Session, take
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Trial
from categorylab.experiment_server.tasks.lines.task import LinesTask
from categorylab.experiment_server.tasks.responses import RATINGS

EXAMPLE_SETS = 1000  # drawn by the task once, as that is the slow part
SCALE = np.array(list(RATINGS.values()))


class Drawn(NamedTuple):
    means: np.ndarray  # (people, values): the mean response, NaN where there is none
    beliefs: np.ndarray  # (people, values): the P(A) behind it
    finished: np.ndarray
    included: np.ndarray
    who: np.ndarray  # their places in a pool, if they come from one


class Sampler(Protocol):
    @property
    def at_once(self) -> int:
        """How many are worth drawing in one go."""

    def draw(self, seed: int, size: int) -> Drawn:
        """The same seed gives the same people in every condition, as far as they can be."""


def sampler_for(
    study: Study, condition: Condition, population: Population, values: np.ndarray, seed: int
) -> Sampler:
    """`values` are the test stimuli that count, rounded as the analysis rounds them."""
    # A subclass may change any rule, so only the task itself takes the short cut.
    if task_type(study.task) is LinesTask:
        return LineSampler(study, condition, population, values, seed)
    return TaskSampler(study, condition, population, values)


def generalization_trials(trials: Sequence[Trial]) -> list[Trial]:
    """The test responses, if the stimuli have one feature."""
    return [trial for trial in trials if trial.phase == "test" and len(trial.stimulus) == 1]


@dataclass(frozen=True)
class TaskSampler:
    """Takes any task, screen by screen."""

    study: Study
    condition: Condition
    population: Population
    values: np.ndarray
    at_once: int = 4

    def draw(self, seed: int, size: int) -> Drawn:
        seeds = np.random.default_rng(seed).integers(2**48, size=size).tolist()
        sessions = [take(self.study, self.condition, self.population, each) for each in seeds]
        means, beliefs = np.stack([self._means(session) for session in sessions], axis=1)
        finished = np.array([session.ended_by is not None for session in sessions])
        return Drawn(
            means, beliefs, finished, np.array([s.included for s in sessions]), np.arange(size)
        )

    def _means(self, session: Session) -> np.ndarray:
        answered = [trial for trial in session.trials if trial.phase != "study"]
        x = np.array([t.stimulus[0] if t.phase == "test" else np.nan for t in answered])
        responses = [t.choice == "A" if t.rating is None else t.rating for t in answered]
        at_value = x.round(DECIMALS)[:, None] == self.values
        with np.errstate(invalid="ignore"):
            return np.array([responses, session.beliefs], float) @ at_value / at_value.sum(axis=0)


class LineSampler:
    """The line task on arrays. The task still supplies the examples and judges each person."""

    at_once = 64

    def __init__(
        self,
        study: Study,
        condition: Condition,
        population: Population,
        values: np.ndarray,
        seed: int,
    ) -> None:
        self.population = population
        tasks = [LinesTask(study, condition, seed + number) for number in range(EXAMPLE_SETS)]
        self.task = task = tasks[0]
        self.examples = np.array([[[e.value / 100] for e in each.examples] for each in tasks])
        self.is_a = np.array([example.category == "A" for example in task.examples])
        x = (np.array(task.study.design.test_values) / 100).round(DECIMALS)
        inside = np.array([task.inside_a(value) for value in x])
        needed = inside | np.isin(x, values)
        self.probes, self.inside = x[needed], inside[needed]
        at_value = self.probes[:, None] == values
        self.to_values = at_value / at_value.sum(axis=0)

    def draw(self, seed: int, size: int) -> Drawn:
        population, condition = self.population, self.task.condition
        traits, chance = Traits.draw(population, seed, size), np.random.default_rng([seed, 1])
        people = traits.people(population, "lines", condition.name)
        examples = self.examples[chance.integers(EXAMPLE_SETS, size=size)]
        model, own = population.model_for("lines"), in_condition(traits.settings, condition.name)
        p_a = crowd_p_a(
            model, own, examples, self.is_a, self.probes[:, None], bool(self.is_a.all())
        )
        beliefs = people.believe(np.stack([p_a, 1 - p_a], axis=-1))
        shape = (condition.repeats, *p_a.shape)
        if condition.response_type == "rating":
            responses = SCALE[people.rate(beliefs, SCALE, chance.normal(size=shape))]
        else:
            maximise = population.rule("lines", False) == "max"
            responses = people.choose(beliefs, maximise, chance.random(shape)) == 0
        finished, p_a = traits.leaves_at < 0, beliefs[..., 0]
        means = responses.mean(axis=0)
        passed = [
            not any(verdict.excludes for verdict in self.task.judge_accuracy(inside))
            for inside in means[:, self.inside].tolist()
        ]
        means, p_a = means @ self.to_values, p_a @ self.to_values
        return Drawn(means, p_a, finished, finished & passed, np.arange(size))
