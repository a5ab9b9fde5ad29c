"""The plankton tasks against Jarecki, Meder and Nelson (2018)."""

from collections import Counter

import pytest

from categorylab.experiment_server.catalogue.files import find_study_file, read_study
from categorylab.experiment_server.tasks.plankton.task import PlanktonTask
from tests.people import sensibly

STIMULI = ["111", "100", "010", "001", "000"]


def task(environment="deterministic", seed=0):
    study = read_study(find_study_file(f"plankton-{environment}", None))
    return PlanktonTask(study, study.conditions[0], seed)


def run(task, choose, seconds_a_trial=1):
    """Returns the trials, each interlude by the trial that it followed, and the ending."""
    state, trials, interludes = task.start(0), [], {}
    while True:
        screen, answer = task.screen(state), {}
        if screen.name == "learn":
            answer = {"response": screen.cue["choices"][choose(screen.cue["stimulus"])]}
        else:
            interludes[len(trials)] = screen
        outcome = task.advance(state, answer, 5000 + (len(trials) + bool(answer)) * seconds_a_trial)
        state = outcome.state
        trials += outcome.trials
        if outcome.ended_by:
            return trials, interludes, outcome.ended_by


@pytest.mark.parametrize(
    ("environment", "p", "p_a"),
    [
        ("deterministic", [0.39, 0.11, 0.11, 0.11, 0.28], [1, 0, 0, 0, 1]),
        ("probabilistic", [0.38, 0.11, 0.11, 0.11, 0.29], [0.95, 0.25, 0.25, 0.25, 0.94]),
    ],
)
def test_trials_are_drawn_from_the_papers_environment(environment, p, p_a):
    person = task(environment)
    draws = Counter(person.draw(number) for number in range(60_000))
    seen = [draws[index, "A"] + draws[index, "B"] for index in range(5)]
    assert [specimen.stimulus for specimen in person.study.design.environment] == STIMULI
    assert [count / 60_000 for count in seen] == pytest.approx(p, abs=0.007)
    assert [draws[index, "A"] / seen[index] for index in range(5)] == pytest.approx(p_a, abs=0.02)


def test_an_error_is_missing_the_likelier_class_whatever_the_feedback():
    person = task("probabilistic")
    trials, _, ended_by = run(person, sensibly)
    assert (len(trials), ended_by) == (200, "criterion")
    assert sum(not trial.details["correct"] for trial in trials) > 10
    assert not person.judge(trials, ended_by)[0].excludes


def test_interludes_come_on_time_and_state_the_expected_accuracy():
    person = task("probabilistic")
    trials, interludes, ended_by = run(person, lambda stimulus: "A")
    names = {after: screen.name for after, screen in interludes.items()}
    assert names == {0: "familiarisation", 15: "faq"} | dict.fromkeys(
        range(200, 3000, 100), "progress"
    )
    # Always A: .38 x .95 + .33 x .25 + .29 x .94. The optimum takes .75 in the middle term.
    assert interludes[200].context["values"] == {
        "window": 200,
        "expected": "71.6",
        "optimal": "88.1",
    }
    assert (len(trials), ended_by) == (3000, "trial-limit")
    assert person.judge(trials, ended_by) == [("criterion", True, 3000, None)]


def test_two_hours_end_the_task():
    trials, _, ended_by = run(task(), sensibly, seconds_a_trial=60)
    assert (len(trials), ended_by) == (121, "time-limit")


def test_parts_looks_and_labels_are_counterbalanced_and_recoverable():
    study, seen = task().study, set()
    for seed in range(1200):
        person = PlanktonTask(study, study.conditions[0], seed)
        state, flips = person.start(0) | {"interlude": None}, set()
        for _ in range(3):
            outcome = person.advance(state, {"response": "left"}, 0)
            state, trial = outcome.state, outcome.answered
            parts = trial.details["feature_parts"].split()
            flips.add(
                tuple(trial.details[p] ^ x for p, x in zip(parts, trial.stimulus, strict=True))
            )
        assert len(flips) == 1
        seen.add((*parts, *flips, trial.details["label_a"]))
    assert len(seen) == 6 * 8 * 2
