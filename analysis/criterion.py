"""The stopping rule of learning, for running tasks and for reading their data. Pure Python."""

from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple, Self

_RIGHT, _WRONG = ascii_lowercase, ascii_uppercase
_RIGHT_BYTES = _RIGHT.encode()


class Record(NamedTuple):
    """The recent answers. It is JSON, and does not grow with the number of trials."""

    # A letter a trial, in capitals for an error. Which letter tells the first 26 stimuli apart.
    recent: str = ""
    streaks: Sequence[int] = ()  # for each stimulus, the right answers since its last error

    @classmethod
    def empty(cls, n_stimuli: int = 0) -> Self:
        return cls("", [0] * n_stimuli)

    def tally(self, stimulus: int) -> tuple[int, int]:
        """The recent right and wrong answers to one stimulus."""
        return self.recent.count(_RIGHT[stimulus]), self.recent.count(_WRONG[stimulus])


class Criterion(NamedTuple):
    """At most `max_errors` in the last `window` trials. A run of right answers allows none.

    With `block`, the window is whole blocks of that many trials, and `max_errors` holds for each.
    With `last_appearances`, that many last answers to every stimulus must be right as well.
    """

    window: int
    max_errors: int = 0
    last_appearances: int = 0
    block: int = 0

    @classmethod
    def of_accuracy(cls, accuracy: float, trials: int, blocks: int = 0) -> Self:
        """At least this accuracy over the last `trials`, or in each of `blocks` of that length."""
        # Rounding keeps 10% of 10 trials from being 0.9999999999999998 errors.
        max_errors = int(round((1 - accuracy) * trials, 9))
        return cls(trials * (blocks or 1), max_errors, block=trials if blocks else 0)

    def after(self, record: Sequence[Any], right: bool, stimulus: int = 0) -> Record:
        recent, streaks = record
        if streaks:
            streaks = list(streaks)
            streaks[stimulus] = streaks[stimulus] + 1 if right else 0
        recent += (_RIGHT if right else _WRONG)[stimulus % 26]
        return Record(recent[-self.window :], streaks)

    def is_met(self, record: Sequence[Any], n_trials: int) -> bool:
        """Whether learning ends with trial number `n_trials`."""
        recent, streaks = record
        if len(recent) < self.window or (self.block and n_trials % self.block):
            return False
        if streaks and min(streaks) < self.last_appearances:
            return False
        size = self.block or self.window
        for start in range(0, self.window, size):
            errors = recent[start : start + size].encode().translate(None, _RIGHT_BYTES)
            if len(errors) > self.max_errors:
                return False
        return True

    def met_after_each(
        self, answers: Iterable[tuple[int, bool]], n_stimuli: int = 0
    ) -> Iterator[bool]:
        """For each answer, as (stimulus from 0, whether it was right): is the criterion met?"""
        record = Record.empty(n_stimuli)
        for number, (stimulus, right) in enumerate(answers, 1):
            record = self.after(record, right, stimulus)
            yield self.is_met(record, number)


# Jarecki, Meder and Nelson (2018).
JARECKI = Criterion(window=200, max_errors=4, last_appearances=5)
