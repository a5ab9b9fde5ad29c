"""Live gradients and learning curves, from a bounded number of trials.

Which of the two a task gets follows from its rows, so a plug-in's task needs no code here.
"""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, Row, case, func, select

from categorylab.experiment_server.dashboard.monitoring import Watched
from categorylab.experiment_server.storage.tables import sessions, trials
from categorylab.experiment_server.tasks import task_type

MOST_TRIALS = 50_000
MOST_PEOPLE = 2_000
MOST_POINTS = 60
MOST_SERIES = 8
MOST_CHARTS = 6
_BLOCK_SIZES = (5, 10, 25, 50, 100, 250, 500)
_MOST_BLOCKS = 24

Points = list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    """Proportions against a number."""

    title: str
    x_label: str
    y_label: str
    series: dict[str, Points]


@dataclass(frozen=True)
class Curves:
    charts: list[Chart]
    n_people: int
    is_sample: bool


def curves(connection: Connection, watched: Watched) -> Curves:
    """Of included and active participants; of the latest ones where there are too many trials."""
    query = (
        select(sessions.c.id, sessions.c.n_trials)
        .where(watched.members, sessions.c.n_trials > 0)
        .where(watched.standing.in_(("included", "active")))
        .order_by(sessions.c.id.desc())
    )
    people = connection.execute(query.limit(MOST_PEOPLE + 1)).all()
    chosen, n_trials = list[Row](), 0
    for person in people[:MOST_PEOPLE]:
        if (n_trials := n_trials + person.n_trials) > MOST_TRIALS:
            break
        chosen.append(person)
    if not chosen:
        return Curves([], 0, False)
    theirs = trials.c.session_id.in_([person.id for person in chosen])
    longest = max(person.n_trials for person in chosen)
    charts = _gradients(connection, watched, theirs)
    if watched.study and {"stage", "block"} <= task_type(watched.study.task).columns.keys():
        charts = _stage_curves(connection, watched, theirs) + charts
    else:
        charts += _learning_curves(connection, watched, theirs, longest)
    return Curves(charts[:MOST_CHARTS], len(chosen), len(chosen) < len(people))


def _gradients(
    connection: Connection, watched: Watched, theirs: ColumnElement[bool]
) -> list[Chart]:
    rated = trials.c.rating.is_not(None).label("rated")
    response = func.coalesce(trials.c.rating, _one_if(trials.c.choice == "A"))
    query = (
        select(rated, sessions.c.condition, trials.c.stimulus, func.sum(response), func.count())
        .join_from(sessions, trials)
        .where(theirs, trials.c.phase == "test", trials.c.stimulus.not_like("%,%"))
        .where(trials.c.rating.is_not(None) | trials.c.choice.is_not(None))
        .group_by(rated, sessions.c.condition, trials.c.stimulus)
    )
    sums: dict[bool, dict[str, list[tuple[float, float, int]]]] = {False: {}, True: {}}
    for is_rated, condition, stimulus, total, n in connection.execute(query).all():
        match json.loads(stimulus):
            case [int(x) | float(x)] if math.isfinite(x):
                sums[bool(is_rated)].setdefault(condition, []).append((x, float(total), n))
    charts = []
    for is_rated, title, y_label in (
        (False, "Choices", "Proportion of A choices"),
        (True, "Ratings", "Mean rated probability of A"),
    ):
        names = _in_study_order(watched, sums[is_rated])
        series = {name: _means(sums[is_rated][name]) for name in names}
        charts += _charts(title, "Stimulus value", y_label, series)
    return charts


def _learning_curves(
    connection: Connection, watched: Watched, theirs: ColumnElement[bool], longest: int
) -> list[Chart]:
    size = next((size for size in _BLOCK_SIZES if longest <= size * _MOST_BLOCKS), 1000)
    block = ((trials.c.trial - 1) // size).label("block")
    right: ColumnElement[bool] = trials.c.choice == trials.c.category
    y_label = "Proportion correct"
    if watched.study and "chose_most_likely" in task_type(watched.study.task).columns:
        right = trials.c.details.contains('"chose_most_likely":true')
        y_label = "Chose the likelier class"
    # Few stimuli get a curve each; grouping by thousands of them would return every trial.
    learning = (theirs, trials.c.phase == "learn", trials.c.choice.is_not(None))
    stimuli = select(trials.c.stimulus).join_from(sessions, trials).where(*learning).distinct()
    n_stimuli = len(connection.execute(stimuli.limit(MOST_SERIES + 1)).all())
    if not n_stimuli:
        return []
    groups = [sessions.c.condition, block, *[trials.c.stimulus] * (n_stimuli <= MOST_SERIES)]
    query = (
        select(func.avg(_one_if(right)), *groups)
        .join_from(sessions, trials)
        .where(*learning)
        .group_by(*groups)
        .order_by(*reversed(groups))
    )
    series: dict[str, dict[str, Points]] = defaultdict(lambda: defaultdict(list))
    for mean, condition, number, *stimulus in connection.execute(query).all():
        label = _stimulus_label(stimulus[0]) if stimulus else "all stimuli"
        series[condition][label].append(((number + 1) * size, float(mean)))
    return [
        Chart(
            name,
            f"Trial (blocks of {size}, of those who got that far)",
            y_label,
            dict(series[name]),
        )
        for name in _in_study_order(watched, series)
    ]


def _stage_curves(
    connection: Connection, watched: Watched, theirs: ColumnElement[bool]
) -> list[Chart]:
    """Accuracy through each stage that has right answers, with a line for each condition."""
    query = (
        select(sessions.c.id, sessions.c.condition, trials.c.details)
        .join_from(sessions, trials)
        .where(theirs, trials.c.phase != "study")
        .order_by(*trials.primary_key)
    )
    rows = connection.execute(query).all()
    # By stage, condition and person: each trial's block, and whether it was right.
    answers: dict[str, dict[str, dict[int, list[tuple[int, bool]]]]] = {}
    for (person, condition, _), one in zip(
        rows, from_json(f"[{','.join(row[2] for row in rows)}]"), strict=True
    ):
        if (
            "block" in one
            and (right := one.get("chose_most_likely", one.get("correct"))) is not None
        ):
            own = answers.setdefault(one["stage"], {}).setdefault(condition, {})
            own.setdefault(person, []).append((one["block"], right))
    charts = []
    for stage, by_condition in answers.items():
        runs = [run for people in by_condition.values() for run in people.values()]
        by_block = any(run[-1][0] > 1 for run in runs)
        size = math.ceil(max(map(len, runs)) / 10)
        series = {}
        for name in _in_study_order(watched, by_condition):
            tally: dict[float, list[bool]] = defaultdict(list)
            for run in by_condition[name].values():
                for index, (block, right) in enumerate(run):
                    tally[block if by_block else (index // size + 1) * size].append(right)
            series[name] = _means([(x, sum(right), len(right)) for x, right in tally.items()])
        x_label = f"{'Block' if by_block else 'Trial'} (of those who got that far)"
        charts += _charts(stage, x_label, "Proportion correct", series)
    return charts


def _charts(title: str, x_label: str, y_label: str, series: dict[str, Points]) -> list[Chart]:
    """As many as it takes to keep each legible."""
    lines = list(series.items())
    starts = range(0, len(lines), MOST_SERIES)
    return [Chart(title, x_label, y_label, dict(lines[at : at + MOST_SERIES])) for at in starts]


def _stimulus_label(stored: str) -> str:
    """Binary features run together, as in study files."""
    features = stored.strip("[]").split(",")
    return ("" if set(features) <= {"0", "1"} else ", ").join(features)


def _one_if(condition: ColumnElement[bool]) -> ColumnElement[float]:
    return case((condition, 1.0), else_=0.0)


def _means(sums: Sequence[tuple[float, float, int]]) -> Points:
    """Mean responses by stimulus value, with neighbours pooled where there are too many."""
    ordered, width = sorted(sums), math.ceil(len(sums) / MOST_POINTS)
    points = []
    for start in range(0, len(ordered), width):
        values, totals, counts = zip(*ordered[start : start + width], strict=True)
        points.append((sum(values) / len(values), sum(totals) / sum(counts)))
    return points


def _in_study_order(watched: Watched, by_condition: dict[str, Any]) -> list[str]:
    listed = [condition.name for condition in watched.study.conditions] if watched.study else []
    return [name for name in dict.fromkeys(listed + sorted(by_condition)) if name in by_condition]
