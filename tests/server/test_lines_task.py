"""The line tasks against Hendrickson et al. (2019)."""

import re
from collections import Counter

import pytest

from categorylab.experiment_server.catalogue.files import find_study_file, read_study
from categorylab.experiment_server.sessions import exclusions
from categorylab.experiment_server.tasks.lines.task import LinesTask
from tests.people import Person
from tests.studies import write_study

TWELVE = list(range(21, 44, 2))
STUDIES = ("lines-categorization", "lines-generalization", "lines-sampling")


def tasks(name, condition, n=1):
    study = read_study(find_study_file(name, None))
    return [LinesTask(study, study.condition(condition), seed) for seed in range(n)]


def values(task, category, stage=None):
    return sorted(
        e.value for e in task.examples if e.category == category and stage in (None, e.stage)
    )


def every_condition():
    studies = {name: read_study(find_study_file(name, None)) for name in STUDIES}
    return [(name, cell.name) for name, study in studies.items() for cell in study.conditions]


def test_there_are_eleven_conditions():
    assert len(every_condition()) == 11


@pytest.mark.parametrize(("name", "condition"), every_condition())
def test_examples_and_test_items_are_the_papers(name, condition):
    for task in tasks(name, condition, 20):
        shown = values(task, "A")
        assert len(set(shown)) == len(shown) == (4 if "four" in condition else 12)
        assert {21, 43} <= set(shown) <= set(TWELVE)
        assert values(task, "B") == ([] if "generalization" in name else [73, 77, 85, 87])
        blocks = [task.test_values[at : at + 19] for at in range(0, len(task.test_values), 19)]
        assert len(set(map(tuple, blocks))) == (1 if "rating" in condition else 4)
        assert all(sorted(block) == list(range(5, 100, 5)) for block in blocks)


def test_counterbalancing_is_even_and_independent():
    people = tasks("lines-categorization", "four-choice", 1600)
    cells = Counter((task.dimension, task.reversed, task.labels[0]) for task in people)
    assert len(cells) == 8
    assert all(150 < count < 250 for count in cells.values())
    assert len({tuple(values(task, "A")) for task in people}) == 45  # 10 choose 2


def test_the_helpful_teacher_adds_eight_to_a_four_that_spans_the_range():
    for task in tasks("lines-sampling", "twelve-helpful", 20):
        first = values(task, "A", 1)
        assert (len(first), first[0], first[-1], len(values(task, "A", 2))) == (4, 21, 43, 8)
        assert (task.dimension, task.reversed) == ("position", False)


def reversed_or_not(app, response_type, reverse):
    conditions = [{"name": "only", "quota": 1000, "response_type": response_type}]
    conditions[0]["repeats"] = 4 if response_type == "choice" else 1
    design = {"dimensions": ["position"], "test_values": [20, 25, 30, 35, 40, 45]}
    write_study("one", "lines-categorization", conditions=conditions, design=design)
    while True:
        person = Person(app, "one").start().until("test")
        if ('"reversed":true' in person.trials[0].details) == reverse:
            return person


def value_on_screen(person):
    """The test item's canonical value, going by where its line is drawn."""
    drawn = float(re.findall(r"line (\d+)% of the way", person.reply["html"])[-1])
    return 100 - drawn if '"reversed":true' in person.trials[0].details else drawn


def button_for_a(person):
    first_category = re.search(r"<h2>(\w+)</h2>", person.reply["html"])[1]
    return ("left", "right") if first_category == "Blicket" else ("right", "left")


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(("errors", "included"), [(3, True), (4, False)])
def test_four_errors_of_sixteen_exclude_and_three_do_not(
    make_app, sqlite_url, reverse, errors, included
):
    person, left = reversed_or_not(make_app(sqlite_url), "choice", reverse), errors
    while person.screen == "test":
        inside = 25 <= value_on_screen(person) <= 40
        a, b = button_for_a(person)
        person.respond({"response": a if inside and left <= 0 else b})
        left -= inside
    (verdict,) = person.session.verdicts
    assert (verdict["value"], person.session.passed) == (1 - errors / 16, included)
    assert person.session.code in person.finish().reply["html"]


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("ratings", "included"),
    [((80,) * 4, False), ((55, 80, 90, 95), False), ((80, 80, 80, 85), True)],
)
def test_a_mean_rating_of_exactly_80_excludes(make_app, sqlite_url, reverse, ratings, included):
    person = reversed_or_not(make_app(sqlite_url), "rating", reverse)
    inside = dict(zip((25, 30, 35, 40), ratings, strict=True))
    while person.screen == "test":
        person.respond({"response": str(inside.get(value_on_screen(person), 0))})
    assert person.session.passed == included


def test_the_rules_run_again_with_another_threshold_and_store_nothing(app, database):
    person = reversed_or_not(app, "rating", False).finish(lambda stimulus: 75)
    with database.read() as connection:
        again = exclusions.rejudge(connection, "one", "real", {"accuracy": "0.7"})
    assert again == {person.session.id: [("accuracy", False, 0.75, 0.7)]}
    assert not person.session.passed


def test_a_wrong_check_answer_leads_back_to_the_instructions_and_is_logged(app):
    person = Person(app, "lines-sampling").start().until("checks")
    assert person.respond({"q1": "2", "q2": "1", "q3": "1"}).screen == "instructions"
    assert "not right" in person.reply["html"]
    assert person.respond().respond({"q1": "2", "q2": "1", "q3": "3"}).screen == "story"
    checks = [event.detail for event in person.events if event.detail.get("screen") == "checks"]
    assert [attempt["passed"] for attempt in checks] == [False, True]


def test_no_reply_names_the_condition(make_app, sqlite_url):
    app = make_app(sqlite_url)
    for _ in range(3):
        person = Person(app, "lines-sampling").start()
        while person.screen != "demographics":
            assert not re.search(r"four|twelve", str(person.reply))
            person.respond()
