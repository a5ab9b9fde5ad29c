"""The learning criterion, over a record of recent choices that does not grow."""

from collections.abc import Sequence
from typing import NamedTuple

from categorylab.experiment_server.tasks.plankton.settings import Criterion, Specimen

# A letter a trial: which stimulus it was, in capitals if the choice was an error.
_RIGHT, _WRONG = "abcdefgh", "ABCDEFGH"


class Record(NamedTuple):
    recent: str
    streaks: Sequence[int]  # per stimulus, the right choices since its last error

    @classmethod
    def empty(cls, n_stimuli: int) -> "Record":
        return cls("", [0] * n_stimuli)

    def after(self, stimulus: int, right: bool, criterion: Criterion) -> "Record":
        streaks = list(self.streaks)
        streaks[stimulus] = streaks[stimulus] + 1 if right else 0
        recent = self.recent + (_RIGHT if right else _WRONG)[stimulus]
        return Record(recent[-criterion.window :], streaks)

    def meets(self, criterion: Criterion) -> bool:
        return (
            len(self.recent) == criterion.window
            and min(self.streaks) >= criterion.last_appearances
            and sum(map(self.recent.count, _WRONG)) <= criterion.max_errors
        )

    def expected_accuracy(self, environment: Sequence[Specimen]) -> float:
        """What the recent choices would score at the true stimulus frequencies."""
        total = 0.0
        for index, specimen in enumerate(environment):
            right, wrong = self.recent.count(_RIGHT[index]), self.recent.count(_WRONG[index])
            rate = right / (right + wrong) if right + wrong else 0.5
            best = max(specimen.p_a, 1 - specimen.p_a)
            total += specimen.p * (rate * best + (1 - rate) * (1 - best))
        return total


def optimal_accuracy(environment: Sequence[Specimen]) -> float:
    return sum(specimen.p * max(specimen.p_a, 1 - specimen.p_a) for specimen in environment)
