"""Trials to and from the rows that store them."""

import json
from typing import Any

from sqlalchemy import Connection, Row, select

from categorylab.experiment_server.storage.database import compact_json
from categorylab.experiment_server.storage.tables import trials
from categorylab.experiment_server.tasks.base import Trial


def trial_columns(trial: Trial) -> dict[str, Any]:
    return {
        "phase": trial.phase,
        "stimulus": compact_json(trial.stimulus),
        "category": trial.category,
        "choice": trial.choice,
        "rating": trial.rating,
        "details": compact_json(trial.details),
    }


def trial_from_row(row: Row) -> Trial:
    stimulus, details = json.loads(row.stimulus), json.loads(row.details)
    away_ms = json.loads(row.timing).get("away_ms", 0) if row.timing else 0
    return Trial(
        row.phase, stimulus, row.category, row.choice, row.rating, details, row.rt_ms, away_ms
    )


def read_trials(connection: Connection, session_id: int) -> list[Trial]:
    query = select(trials).where(trials.c.session_id == session_id).order_by(trials.c.trial)
    return [trial_from_row(row) for row in connection.execute(query)]
