"""Simulated sessions as a trial table."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from categorylab.experiment_server.simulation.sessions import Session
from categorylab.experiment_server.tasks.base import Trial


def trial_table(sessions: Mapping[str, Session]) -> pd.DataFrame:
    """The sessions, by participant, as an export would hold them."""
    return pd.DataFrame(row for name, session in sessions.items() for row in _rows(name, session))


def _rows(name: str, session: Session) -> Iterator[dict[str, Any]]:
    task = session.task
    person = {"participant": name, "condition": task.condition.name, "included": session.included}
    person |= {**task.condition.levels(), **task.summary(session.ended_by)}
    last = {trial.details.get("stage"): trial.details for trial in session.trials}
    for number, trial in enumerate(session.trials, 1):
        of_stage = last[trial.details.get("stage")]
        yield {
            **trial.details,
            **{column: of_stage.get(column) for column in task.stage_columns},
            **person,
            "trial": number,
            **trial_row(trial),
            "rt_ms": trial.rt_ms,
        }


def trial_row(trial: Trial) -> dict[str, Any]:
    return {
        "phase": trial.phase,
        **{f"x{feature}": x for feature, x in enumerate(trial.stimulus, 1)},
        "category": trial.category,
        "choice": trial.choice,
        "rating": trial.rating,
    }
