import csv
from collections import Counter, defaultdict

import pytest

from categorylab.analysis.criterion import JARECKI, Criterion


def first_met(criterion, answers):
    """`answers` has + for right and - for wrong."""
    met = list(criterion.met_after_each((0, answer == "+") for answer in answers))
    return met.index(True) + 1 if any(met) else None


def test_the_criterion_stops_the_papers_participants_where_they_stopped(shared):
    stimuli, people = ["111", "100", "010", "001", "000"], defaultdict(list)
    with shared("jarecki_exp1_trials.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            stimulus = stimuli.index(row["x1"] + row["x2"] + row["x3"])
            people[row["participant"]].append((stimulus, row["choice"] == row["category"]))
    criterion, early = JARECKI._replace(max_errors=3), Counter()
    for trials in people.values():
        early[len(trials) - list(criterion.met_after_each(trials, 5)).index(True) - 1] += 1
    assert early == {0: 27, 1: 3}


@pytest.mark.parametrize(("errors", "met"), [(4, True), (5, False)])
def test_four_errors_in_the_window_are_allowed(errors, met):
    *_, last = JARECKI.met_after_each(((n % 5, n >= errors) for n in range(200)), 5)
    assert last == met


@pytest.mark.parametrize(("wrong_on", "met"), [(174, True), (175, False)])
def test_the_last_five_appearances_of_every_stimulus_must_be_right(wrong_on, met):
    *_, last = JARECKI.met_after_each(((n % 5, n != wrong_on) for n in range(200)), 5)
    assert last == met


def test_a_run_starts_again_after_an_error():
    assert first_met(Criterion(3), "++-++-++++") == 9


def test_accuracy_over_a_window_counts_the_threshold_itself():
    assert first_met(Criterion.of_accuracy(0.9, 10), "--+++++++++") == 11


def test_accuracy_over_blocks_must_hold_in_each_whole_block():
    two_blocks = Criterion.of_accuracy(0.75, 4, blocks=2)
    assert first_met(two_blocks, "--++" + "++++") is None  # 75% on average only
    assert first_met(two_blocks, "--++" + "++++" + "+++-" + "++++") == 12
