"""One phase, as one participant goes through it."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from categorylab.experiment_server.tasks.base import Stage, Task
from categorylab.experiment_server.tasks.categories.settings import CategoriesDesign, Phase
from categorylab.experiment_server.tasks.categories.specimens import (
    Specimen,
    Turn,
    block,
    specimens,
)

_SETTINGS = {
    "order": "order: {}",
    "together": "all at once",
    "response": "response: {}",
    "confidence": "confidence",
    "feedback": "feedback: {}",
    "fixation_ms": "fixation {} ms",
    "stimulus_ms": "stimulus {} ms",
    "deadline_ms": "deadline {} ms",
    "feedback_delay_ms": "feedback delay {} ms",
    "feedback_duration_ms": "feedback for {} ms",
    "gap_ms": "gap {} ms",
    "catch_trials": "catch trials: {}",
}


class Course:
    """A phase's trials, and what ends it."""

    def __init__(self, task: Task, design: CategoriesDesign, name: str) -> None:
        self._task, self._design = task, design
        self.name, self.phase = name, design.running[name]
        self.block_trials = design.block_trials(self.phase)
        self.n_trials = self.block_trials * self.phase.blocks
        self.criterion = self.phase.stop.criterion(self.block_trials)
        self._block: tuple[int, list[Turn]] = (-1, [])
        self._shown: dict[int, Collection[str]] = {}

    @cached_property
    def pool(self) -> list[Specimen]:
        items = self._design.items_of(self.phase)
        return [specimen for item in items for specimen in specimens(self._task, item)]

    @cached_property
    def by_name(self) -> Mapping[str, Specimen]:
        return {specimen.name: specimen for specimen in self.pool}

    @cached_property
    def catches(self) -> Collection[int]:
        """The trials that a catch trial comes before: one in each equal stretch.

        All lie before the criterion can be met, or slow learners would face more of them.
        """
        n, chance = self.phase.catch_trials, self._task.random(f"catch {self.name}").random
        certain = max(self.criterion.window, n + 1) if self.criterion else self.n_trials
        edges = [1 + (certain - 1) * i // (n or 1) for i in range(n + 1)]
        return {edges[i] + int(chance() * (edges[i + 1] - edges[i])) for i in range(n)}

    def turn(self, index: int) -> Turn:
        number, place = divmod(index, self.block_trials)
        kept, turns = self._block
        if kept != number:
            turns = block(self._task, self.name, self.phase, self.pool, number)
            self._block = (number, turns)
        return turns[place]

    def shown(self, n_trials: int) -> Collection[str]:
        """The items of the first trials. A rare one, or an early stop, can leave some out."""
        if n_trials not in self._shown:
            self._shown[n_trials] = {self.turn(index).specimen.name for index in range(n_trials)}
        return self._shown[n_trials]

    def ending(self, done: int, record: Any, seconds: float) -> str | None:
        """Why the phase is over after this many trials, if it is."""
        if self.criterion and self.criterion.is_met(record, done):
            return "criterion"
        if done >= self.n_trials:
            return "trial-limit" if self.criterion else "completed"
        minutes = self.phase.stop.minutes
        return "time-limit" if minutes and seconds >= 60 * minutes else None

    def outline(self) -> Stage:
        phase, stop = self.phase, self.phase.stop
        rules = []
        if stop.run:
            rules.append(f"{stop.run} right in a row")
        elif stop.accuracy:
            blocks = f"{stop.blocks} blocks in a row" if (stop.blocks or 1) > 1 else "a block"
            span = f"over {stop.window} trials" if stop.window else f"in {blocks}"
            rules.append(f"{100 * stop.accuracy:g}% right {span}")
        if stop.minutes:
            rules.append(f"{stop.minutes:g} minutes")
        is_study = phase.kind == "study"
        presses = (not phase.stimulus_ms) if is_study else 1 + phase.confidence
        presses += bool(phase.feedback_given and not phase.feedback_duration_ms)
        return Stage(
            self.name,
            phase.kind,
            fewest=self.criterion.window if self.criterion else self.n_trials,
            most=self.n_trials,
            blocks=phase.blocks,
            stop=" or ".join(rules),
            fixed_ms=phase.fixed_ms / (self.n_trials if phase.together else 1),
            presses=presses,
            minutes=stop.minutes,
            settings=[
                words.format(value)
                for key, words in _SETTINGS.items()
                if (value := getattr(phase, key)) != Phase.model_fields[key].default
                and (phase.kind == "learn" or "feedback" not in key)
            ],
        )
