"""One simulated participant, who sees each screen's cue and answers as a model would."""

import zlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from categorylab.analysis.models import Learner, get_model, probabilities
from categorylab.analysis.models.parameters import LETTERS
from categorylab.analysis.models.people import People
from categorylab.experiment_server.sessions.messages import Simulator, in_condition
from categorylab.experiment_server.simulation.population import Population, plain
from categorylab.experiment_server.tasks.base import Lesson, Task

LATEST_DROPOUT_STEP = 20
SPREAD_OF_SLOWNESS = 0.2
READING_MS = 5000  # a page that is no trial
RECOGNISED = 0.8  # of old and new items, where the model's categories do not tell them apart
# How many trials the model is run ahead. Stretches double, but stay short beside what is done.
FEWEST_PLANNED, MOST_PLANNED_AT_FIRST, AFTER_A_SURPRISE = 200, 400, 16
NAME_BITS = 16

_LABELS: dict[str | None, int] = {letter: place for place, letter in enumerate(LETTERS)}

Cue = Mapping[str, Any]


class Traits(NamedTuple):
    """Of several people; each array has one entry a person."""

    settings: dict[str, np.ndarray]
    careless: np.ndarray
    leaves_at: np.ndarray  # the step, or -1
    leaning: np.ndarray
    slowness: np.ndarray

    @classmethod
    def draw(cls, population: Population, seed: int, size: int) -> "Traits":
        """The same seed gives the same people in every condition, as far as they can be."""
        settings = {}
        for name, value in sorted(population.settings.items()):
            if isinstance(value, tuple):
                # A stream for each name, so that varying one more leaves the others as they were.
                own = np.random.default_rng([seed, *plain(name).encode()])
                settings[name] = own.uniform(*value, size)
            else:
                settings[name] = np.full(1, float(value))
        chance = np.random.default_rng(seed)
        careless, leaves, when = chance.random((3, size))
        leaves_at = np.where(leaves < population.dropout, when * LATEST_DROPOUT_STEP, -1)
        return cls(
            settings,
            careless < population.careless,
            leaves_at.astype(int),
            chance.normal(0, population.leaning or 0, size),
            chance.lognormal(0, SPREAD_OF_SLOWNESS, size),
        )

    def people(self, population: Population, task: str, condition: str) -> People:
        model = get_model(population.model_for(task))
        own: dict[str, Any] = {**in_condition(self.settings, condition), **model.pinned}
        noise = np.reshape(own.get(model.rating_noise, population.rating_noise), (-1, 1))
        leaning, careless, slowness = (
            each[:, None] for each in (self.leaning, self.careless, self.slowness)
        )
        return People(leaning, careless, population.slip, noise, slowness)


class Act(NamedTuple):
    answer: dict[str, str]
    rt_ms: float
    p_a: float = np.nan  # the belief behind it


class Person:
    def __init__(self, population: Population, task: str, seed: int) -> None:
        self.population, self.task_name, self.seed = population, task, seed
        self.model = get_model(population.model_for(task))
        self._traits = Traits.draw(population, seed, 1)
        self.settings = {name: value.item() for name, value in self._traits.settings.items()}
        self.careless = bool(self._traits.careless[0])
        self.leaves_at = int(self._traits.leaves_at[0])
        self.beliefs: list[float] = []  # P(A) at each response so far
        self._chance = np.random.default_rng([seed, 0])
        self._x: list[Sequence[float]] = []
        self._labels: list[int] = []
        self._n_categories = 1  # as far as they have met them
        self._stage: str | None = ""
        self._plan: Iterator[Lesson] | None = None
        self._lessons: list[Lesson] = []  # of this stage, of which `_done` are answered
        self._done = 0
        self._ready: deque[Act] = deque()
        self._learner: Learner | None = None

    def introduction(self, keep_quotas: bool, proof: str) -> Simulator:
        model, settings = ("guessing", {}) if self.careless else (self.model.name, self.settings)
        return Simulator(
            seed=self.seed, model=model, parameters=settings, keep_quotas=keep_quotas, proof=proof
        )

    def assign(self, condition: str, task: Task | None = None) -> None:
        """With the `task` at hand, one run of the model serves many trials."""
        self._task, self._parameters = task, in_condition(self.settings, condition)
        self._people = self._traits.people(self.population, self.task_name, condition)

    def act(self, cue: Cue) -> Act:
        if "stimulus" not in cue:
            examples = cue.get("examples", ())
            for (x, label), item in zip(
                examples, cue.get("items", [""] * len(examples)), strict=True
            ):
                self._x.append(x or _code(item))
                self._labels.append(_LABELS.get(label, -1))
            if self.careless and "catch" in cue:
                return Act({"response": str(self._chance.choice(cue["catch"]))}, READING_MS)
            return Act(dict(cue.get("answer", {})), READING_MS)
        if cue.get("stage") != self._stage:
            self._begin(cue.get("stage"))
        elif self._lessons and self._labels[-1] != _LABELS.get(
            self._lessons[self._done - 1].label, -1
        ):
            # A wrong or missing answer was not taught what the plan had in store.
            self._ready.clear()
            self._stretch = AFTER_A_SURPRISE
        x = cue["stimulus"] or _code(cue["item"])
        if not self._ready:
            self._ready.extend(self._respond(cue, self._probabilities(cue, x)))
        self._x.append(x)
        self._labels.append(-1)
        self._done += 1
        act = self._ready.popleft()
        self.beliefs.append(act.p_a)
        return act

    def learn(self, category: str | None) -> None:
        """From the feedback on the last trial."""
        if category in _LABELS:
            self._labels[-1] = _LABELS[category]

    def _begin(self, stage: str | None) -> None:
        self._stage, self._plan, self._lessons, self._done = stage, None, [], 0
        self._ready.clear()
        # Draws for trials that a stage never came to must not shift those of the next.
        self._streams = [np.random.default_rng([self.seed, len(self._x), n]) for n in (1, 2)]
        self._draws = np.empty((0, 4))
        if self._task and stage:
            self._plan = self._task.plan(stage)
            fewest = next(one.fewest for one in self._task.stages() if one.name == stage)
            self._stretch = min(max(2 * fewest, FEWEST_PLANNED), MOST_PLANNED_AT_FIRST)

    def _probabilities(self, cue: Cue, x: Sequence[float]) -> np.ndarray:
        """For this trial, and for as many after it as are worth working out now."""
        offered = set() if cue.get("old_new") else set(cue.get("choices", ())) & set(LETTERS)
        known = self._n_categories = max(
            self._n_categories, len(offered), max(self._labels, default=0) + 1
        )
        if cue.get("old_new") and known > 1:
            p_old = RECOGNISED if cue["old"] else 1 - RECOGNISED
            return np.array([[p_old, 1 - p_old]])
        if self._plan is None:
            return self._caught_up(len(x), known).probabilities(x)[None]
        end = self._done + self._stretch
        self._lessons += islice(self._plan, max(end - len(self._lessons), 0))
        lessons = self._lessons[self._done : end]
        self._stretch = min(2 * self._stretch, max(MOST_PLANNED_AT_FIRST, end // 3))
        done = len(self._x)
        stimuli = self._x + [lesson.stimulus or _code(lesson.item) for lesson in lessons]
        labels = self._labels + [_LABELS.get(lesson.label, -1) for lesson in lessons]
        known, asked = max(known, max(labels) + 1), np.arange(len(labels)) >= done
        return probabilities(self.model, self._parameters, stimuli, labels, known, asked)[done:]

    def _caught_up(self, n_features: int, n_categories: int) -> Learner:
        if self._learner is None or self._learner.n_categories != n_categories:
            self._learner = Learner(self.model, self._parameters, n_features, False, n_categories)
            self._learned = 0
        for x, label in zip(self._x[self._learned :], self._labels[self._learned :], strict=True):
            if label >= 0:
                self._learner.observe(x, LETTERS[label])
        self._learned = len(self._x)
        return self._learner

    def _respond(self, cue: Cue, p: np.ndarray) -> list[Act]:
        """A stage's trials all ask in the same way, so one cue serves."""
        people = self._people
        beliefs = people.believe(p[None])
        if (more := self._done + len(p) - len(self._draws)) > 0:
            more += FEWEST_PLANNED
            drawn = self._streams[0].random((more, 1)), self._streams[1].normal(size=(more, 3))
            self._draws = np.vstack([self._draws, np.hstack(drawn)])
        uniform, of_time, of_rating, of_confidence = self._draws[self._done :][: len(p)].T
        maximise = self.population.rule(self.task_name, bool(cue.get("feedback"))) == "max"
        choices = people.choose(beliefs, maximise, uniform)
        if "ratings" in cue:
            values, scale = _ascending(cue["ratings"])
            picks = people.rate(beliefs, scale, of_rating)
        else:
            # Capitals sort first, which puts not-A after A.
            values, picks = [value for _, value in sorted(cue["choices"].items())], choices
        answers = [{"response": values[pick]} for pick in picks[0].tolist()]
        if "confidence" in cue:
            values, scale = _ascending(cue["confidence"])
            sure = people.confidence(beliefs, choices, scale, of_confidence)[0].tolist()
            answers = [a | {"confidence": values[s]} for a, s in zip(answers, sure, strict=True)]
        deadline = cue.get("deadline_ms") or np.inf
        times, p_a = people.times(beliefs, of_time)[0].tolist(), beliefs[0, :, 0].tolist()
        return [
            Act(answer, ms, belief) if ms <= deadline else Act({}, deadline, belief)
            for answer, ms, belief in zip(answers, times, p_a, strict=True)
        ]


def seconds_taken(cue: Cue, act: Act) -> float:
    return (cue.get("fixed_ms", 0) + act.rt_ms) / 1000


def _ascending(scale: Mapping[str, float]) -> tuple[list[str], list[float]]:
    values = sorted(scale, key=scale.__getitem__)
    return values, [scale[value] for value in values]


def _code(item: str) -> list[float]:
    """Features for an item without any. Two differ in about half, so each is learned by rote."""
    bits = zlib.crc32(item.encode())
    return [float(bits >> place & 1) for place in range(NAME_BITS)]
