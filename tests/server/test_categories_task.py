"""The general task's rules, with no server."""

import statistics
from collections import Counter

import pytest

from categorylab.experiment_server.catalogue.files import find_study_file, read_study
from categorylab.experiment_server.catalogue.outline import outlines
from categorylab.experiment_server.tasks.categories.task import CategoriesTask
from tests.studies import example

KNOWN = {"a1": "A", "b1": "B", "c1": "C", "n1": "A", "n2": "A"}
T = "design__phases__training__"


def task(name="three", seed=0, **changes):
    study = read_study(example(name, **changes))
    return CategoriesTask(study, study.conditions[0], seed)


def run(task, choose=KNOWN.get, seconds=1, attentive=True):
    """The trials, the screens' names, and the last outcome. A choice of None times out."""
    state, trials, names = task.start(0), [], []
    while True:
        screen = task.screen(state)
        cue, answer = screen.cue, dict(screen.cue.get("answer", {}))
        if "catch" in cue and not attentive:
            answer = {"response": min(set(cue["catch"]) - {answer["response"]})}
        if "ratings" in cue:
            answer = {"response": "50"}
        if "choices" in cue and (choice := choose(cue["item"])):
            answer = {"response": cue["choices"].get(choice) or cue["choices"]["not-A"]}
            answer |= {"confidence": "2"} if "confidence" in cue else {}
        names.append(screen.name)
        outcome = task.advance(state, answer, 1000 + seconds * (len(trials) + ("item" in cue)))
        state, trials = outcome.state, [*trials, *outcome.trials]
        if outcome.ended_by:
            return trials, names, outcome


def of(trials, stage="training"):
    return [trial for trial in trials if trial.details["stage"] == stage]


def test_blocks_hold_every_item_and_the_criterion_counts_the_likeliest_category():
    trials, _, outcome = run(task(seed=3))
    training, transfer = of(trials), of(trials, "transfer")
    assert [t.details["block"] for t in training] == [1] * 4 + [2] * 4
    assert Counter(t.details["item"] for t in training[:4]) == {"a1": 1, "b1": 2, "c1": 1}
    assert training[-1].details["criterion_window"] == 8
    assert Counter(t.details["item"] for t in transfer)["n2"] == 2
    assert {(t.phase, t.category, t.details["confidence"]) for t in transfer} == {
        ("test", None, 0.25)
    }
    assert (outcome.ended_by, outcome.bonus_cents) == ("completed", None)
    lengths = {len(of(run(task(seed=seed))[0])) for seed in range(20)}
    assert lengths == {8}


@pytest.mark.parametrize(
    ("stop", "n_trials", "ending", "tested"),
    [
        ({"run": 5}, 80, "trial-limit", True),
        ({"run": 5, "required": True}, 80, "trial-limit", False),
        ({"accuracy": 0.5, "window": 4}, 4, "criterion", True),
        ({"accuracy": 0.5}, 4, "criterion", True),
        ({"minutes": 0.5}, 30, "time-limit", True),
        ({}, 80, "completed", True),
    ],
)
def test_what_ends_a_phase(stop, n_trials, ending, tested):
    trials, _, outcome = run(task(**{T + "stop": stop}), lambda item: "B")
    assert (len(of(trials)), of(trials)[-1].details["stage_ended_by"]) == (n_trials, ending)
    assert bool(of(trials, "transfer")) == tested
    assert outcome.ended_by == ("completed" if tested else ending)


def test_feedback_teaches_only_what_it_shows():
    def taught(feedback, choose, **more):
        trials = of(run(task(**{T + "feedback": feedback}, **more), choose)[0])
        return {t.category for t in trials if t.details["item"] != "c1"}

    assert taught("full", lambda item: "A") == {"A", "B"}
    assert taught("right-or-wrong", lambda item: "A") == {"A", None}
    assert taught("none", KNOWN.get) == {None}
    assert taught("right-or-wrong", lambda item: None, **{T + "deadline_ms": 900}, **NO_TEST) == {
        None
    }


NO_TEST = {"design__phase_order": ["training"]}


@pytest.mark.parametrize("name", ["three", "symptoms", "training", "reversal"])
def test_the_plan_is_what_happens(name):
    person = task(name, 5)
    trials, *_ = run(person, lambda item: "A")
    for stage in person.stages():
        happened = [(t.stimulus, t.category, t.details["item"]) for t in of(trials, stage.name)]
        assert happened == list(person.plan(stage.name))
        assert len(happened) == stage.most


def test_frequencies_and_probabilities_are_kept():
    changes = {"design__phases__diagnosis__block_trials": 4000}
    trials = of(run(task("symptoms", **changes), lambda item: "A")[0], "diagnosis")
    seen = Counter(t.details["item"] for t in trials)
    is_a = Counter(t.details["item"] for t in trials if t.category == "A")
    assert {k: n / 8000 for k, n in seen.items()} == pytest.approx(
        {"both": 0.2, "fever": 0.7, "rash": 0.1}, abs=0.015
    )
    assert {k: is_a[k] / n for k, n in seen.items()} == pytest.approx(
        {"both": 0.6, "fever": 0.9, "rash": 0.3}, abs=0.04
    )


@pytest.mark.parametrize(
    ("condition", "is_a", "correlation"),
    [(0, lambda x, y: x < 0.45, 0), (2, lambda x, y: y - x > 0.05, 0.857)],
)
def test_gratings_are_drawn_from_their_normals(condition, is_a, correlation):
    study = read_study(find_study_file("gratings", None))
    people = [CategoriesTask(study, study.conditions[condition], seed) for seed in range(60)]
    shown = {(*x, label) for person in people for x, label, _ in person.plan("learning")}
    x1, x2 = zip(*(point[:2] for point in shown if point[2] == "A"), strict=True)
    assert len(x1) == 60 * 40
    assert statistics.correlation(x1, x2) == pytest.approx(correlation, abs=0.05)
    assert all(0 <= x <= 1 for x in x1 + x2)
    best = statistics.mean(is_a(x, y) == (label == "A") for x, y, label in shown)
    assert best == pytest.approx(0.977, abs=0.008)  # d' = 4


def test_counterbalancing_covers_every_case_and_can_be_turned_off():
    study = task().study

    def cases(study):
        people = (CategoriesTask(study, study.conditions[0], seed) for seed in range(3000))
        return {tuple(person.summary(None).values()) for person in people}

    assert len(cases(study)) == 6 * 6 * 2 * 4
    assert cases(task(conditions__0__design__counterbalance=False).study) == {
        ("Blicket | Wuggam | Toma", "f g h", "size shade", None)
    }
    for labels, keys, *_ in cases(task(design__counterbalance={"keys": False}).study):
        on_key = dict(zip(keys.split(), labels.split(" | "), strict=True))
        assert on_key == {"f": "Blicket", "g": "Wuggam", "h": "Toma"}


def test_a_feature_takes_only_values_that_it_can_draw():
    assert {task("reversal", seed).summary(None)["features"] for seed in range(12)} == {"hue count"}


def test_one_category_is_in_or_out():
    items = [
        {"name": "in", "x": [0, 0], "category": "A"},
        {"name": "out", "x": [1, 1], "category": "not-A"},
    ]
    person = task(design__labels=["Dax"], design__items__old=items, **NO_TEST)
    trials, *_ = run(person, {"in": "A", "out": "not-A"}.get)
    assert {(t.category, t.choice) for t in trials} == {("A", "A"), ("not-A", "not-A")}


def test_an_item_is_old_only_if_it_was_really_shown():
    memory = {"design__phases__transfer__response": "old-new"}
    person = task(**{T + "order": "fixed", T + "stop": {"run": 2}}, **memory)
    trials = of(run(person, lambda item: KNOWN[item] if item == "b1" else "A")[0], "transfer")
    assert {t.details["item"] for t in trials if t.details["old"]} == {"a1", "b1"}
    assert {t.details["item"] for t in trials if t.details["correct"]} == {"a1"}


def test_catch_trials_and_breaks_come_between_trials():
    changes = {T + "stop": {}, T + "catch_trials": 4, T + "break_every": 20}
    for attentive in (True, False):
        person = task(**changes)
        trials, names, _ = run(person, attentive=attentive)
        assert (names.count("catch"), names.count("break"), len(of(trials))) == (4, 3, 80)
        verdict = {one.rule: one for one in person.judge(trials, "completed")}["catch trials"]
        assert verdict[1:] == ((False, 0, 1) if attentive else (True, 4, 1))


def test_each_rule_measures_and_excludes_only_past_its_threshold():
    rules = {"accuracy": 0.25, "too_fast": 0.4, "same_key": 0.99, "time_outs": 0.25}
    rules |= {"away_seconds": 7.9, "criterion_missed": True}
    changes = {T + "blocks": 2, T + "deadline_ms": 900} | NO_TEST
    person = task(exclusions=rules, **changes)
    trials, *_ = run(person, lambda item: None if item == "c1" else "A")
    for number, trial in enumerate(trials):
        trial.rt_ms, trial.away_ms = (None, 199, 200, None)[number % 4], 1000
    assert {rule: (excludes, value) for rule, excludes, value, _ in person.judge(trials, "")} == {
        "criterion": (True, 1),
        "accuracy": (True, 0.25),
        "too fast": (True, 0.5),
        "same key": (True, 1),
        "time-outs": (False, 0.25),
        "time away": (True, 8),
    }
    assert not any(verdict.excludes for verdict in task(**changes).judge(trials, ""))


@pytest.mark.parametrize(
    ("bonus", "cents"),
    [
        ({"per_correct": 0.005, "cap": 5}, 4),  # 7 right, and half a cent goes to them
        ({"per_correct": 0.1, "per_criterion": 0.25, "cap": 5}, 95),
        ({"per_correct": 0.1, "cap": 0.55}, 55),
    ],
)
def test_the_bonus(bonus, cents):
    changes = {
        T + "items": ["a1"],
        T + "stop": {"run": 7},
        "design__phases__transfer__bonus": False,
    }
    assert run(task(design__bonus=bonus | {"currency": "€"}, **changes))[2].bonus_cents == cents


def test_the_outline_counts_trials_and_time():
    immediate, delayed = outlines(task().study)
    assert [(s.name, s.fewest, s.most) for s in immediate.stages] == [
        ("training", 8, 80),
        ("transfer", 12, 12),
    ]
    longer = [b - a for a, b in zip(immediate.minutes, delayed.minutes, strict=True)]
    assert longer == pytest.approx([8 * 2.5 / 60, 80 * 2.5 / 60], abs=0.05)
