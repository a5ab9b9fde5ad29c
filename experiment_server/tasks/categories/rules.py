"""The task's exclusion rules."""

from collections import Counter
from collections.abc import Iterator, Sequence

from categorylab.experiment_server.tasks.base import Trial, Verdict
from categorylab.experiment_server.tasks.categories.settings import CategoriesExclusions

RULES = {
    "criterion": "How many stages ended without their criterion met. Any excludes, if the study "
    "says so.",
    "accuracy": "The share of trials with a right answer on which they gave it; under "
    "probabilistic feedback, the most likely one. At or below the threshold, it excludes.",
    "catch trials": "How many catch trials they failed. Above the threshold, it excludes.",
    "too fast": "The share of timed answers faster than `too_fast_ms`. Above the threshold, it "
    "excludes.",
    "same key": "The share of choices made with their commonest button. Above the threshold, it "
    "excludes.",
    "time-outs": "The share of trials that timed out. Above the threshold, it excludes.",
    "time away": "Seconds during trials with the page hidden or out of focus. Above the "
    "threshold, it excludes.",
}


def verdicts(trials: Sequence[Trial], rules: CategoriesExclusions) -> Iterator[Verdict]:
    """A rule that has nothing to measure gives no verdict."""

    def column(name: str, stages: Sequence[str] = ()) -> list[bool]:
        rows = (t.details for t in trials if not stages or t.details["stage"] in stages)
        return [row[name] for row in rows if name in row]

    def above(rule: str, value: float, threshold: float | None) -> Verdict:
        value = round(value, 9)
        return Verdict(rule, threshold is not None and value > threshold, value, threshold)

    if met := column("criterion_met"):
        yield above("criterion", met.count(False), 0 if rules.criterion_missed else None)
    stages = rules.accuracy_phases
    recognised = [
        t.details["correct"]
        for t in trials
        if "old" in t.details and (not stages or t.details["stage"] in stages)
    ]
    if right := column("chose_most_likely", stages) + recognised:
        accuracy = round(sum(right) / len(right), 9)
        is_low = rules.accuracy is not None and accuracy <= rules.accuracy
        yield Verdict("accuracy", is_low, accuracy, rules.accuracy)
    if passed := column("catch_passed"):
        yield above("catch trials", passed.count(False), rules.catch_failures)
    if fast := [t.rt_ms < rules.too_fast_ms for t in trials if t.rt_ms is not None]:
        yield above("too fast", sum(fast) / len(fast), rules.too_fast)
    if buttons := column("button"):
        yield above("same key", max(Counter(buttons).values()) / len(buttons), rules.same_key)
    if late := column("timed_out"):
        yield above("time-outs", sum(late) / len(late), rules.time_outs)
    yield above("time away", sum(trial.away_ms for trial in trials) / 1000, rules.away_seconds)
