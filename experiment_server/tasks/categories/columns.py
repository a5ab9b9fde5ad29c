"""The task's columns of the export, in the codebook's words."""

from categorylab.experiment_server.tasks.base import Column
from categorylab.experiment_server.tasks.timing import TIMING

OF_STAGE = {
    "stage_ended_by": Column(
        str,
        "What ended this stage: completed, criterion, trial-limit or time-limit. Empty while it "
        "is unfinished.",
    ),
    "criterion_met": Column(
        bool, "Whether they met this stage's criterion. Empty if it has none, or is unfinished."
    ),
    "criterion_window": Column(
        int, "If they met this stage's criterion: how many of its last trials that constrained."
    ),
}
COLUMNS = {
    "stage": Column(str, "The name of the study's phase. `phase` is its kind."),
    "block": Column(int, "The block within the stage, from 1."),
    "item": Column(str, "The stimulus's name. An item drawn at random ends in its number."),
    "right_answer": Column(
        str, "The item's category on this trial, whether or not it was shown. Empty if it has none."
    ),
    "correct": Column(bool, "Whether the answer was the right one. A time-out is not."),
    "most_likely": Column(str, "The item's most likely category. Empty if several tie."),
    "chose_most_likely": Column(
        bool,
        "Whether the choice was a most likely category. It differs from `correct` only under "
        "probabilistic feedback, and is what criteria and the accuracy rule count.",
    ),
    "confidence": Column(float, "Confidence in the answer, from 0 (a guess) to 1 (certain)."),
    "timed_out": Column(bool, "Whether the deadline passed without an answer."),
    "button": Column(int, "Which button gave the answer, from 1 for the first."),
    "old": Column(bool, "In an old/new test: whether the item was shown in an earlier stage."),
    "said_old": Column(
        bool,
        "In an old/new test: the answer. With several categories `choice` is empty, so that no "
        "model takes it for a category; with one, A is old.",
    ),
    "catch_passed": Column(bool, "If a catch trial came just before: whether they passed it."),
    **OF_STAGE,
    "labels": Column(str, "The names under which A, B, ... were shown, joined by ' | '."),
    "keys": Column(str, "The keys for A, B, ..., in that order."),
    "features": Column(str, "What drew x1, x2, ..., in that order."),
    "reversed_features": Column(str, "Those of x1, x2, ... that were drawn as 1 - x."),
    **TIMING,
}
