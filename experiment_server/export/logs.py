"""The two long tables, trials and events, read a few sessions at a time."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic_core import from_json
from sqlalchemy import Select, Table, Text, case, cast, func, select

from categorylab.experiment_server.catalogue.versions import task_for
from categorylab.experiment_server.export.cohort import Cohort
from categorylab.experiment_server.export.columns import (
    EVENT,
    MOMENT,
    OUTCOME,
    POSITION,
    RESPONSE,
    WHO,
)
from categorylab.experiment_server.export.participants import described
from categorylab.experiment_server.export.sheet import Sheet, array, arrays, session_pages
from categorylab.experiment_server.storage.tables import events, participant_name, sessions, trials
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Column
from categorylab.experiment_server.tasks.timing import AFTER, DURING, TIMING

_AS_STORED = ("trial", "phase", "category", "choice", "rating", "rt_ms", "rt_lost", "step")
_TO_WORK_ON = ("stimulus", "details", "previous_feedback_ms")


class _Page:
    """Some sessions' rows of a table, column by column."""

    def __init__(self, cohort: Cohort, table: Table, query: Select, keys: list[int]) -> None:
        # The range keeps PostgreSQL on the index even before it has statistics.
        theirs = table.c.session_id.in_(keys) & table.c.session_id.between(keys[0], keys[-1])
        query = query.add_columns(table.c.session_id, table.c.at).where(theirs)
        with cohort.connection.execute(query) as result:
            # The driver's own tuples: wrapping each in a Row would cost as much as reading it.
            rows = result.cursor.fetchall()
            self.stored = {
                name: list(map(itemgetter(index), rows)) for index, name in enumerate(result.keys())
            }
        self.sessions = [cohort.sessions[key] for key in keys]
        self.owner = np.searchsorted(keys, self.stored["session_id"])

    def repeated(
        self, columns: Mapping[str, Column], records: Sequence[Mapping[str, Any]]
    ) -> dict[str, pa.Array]:
        """One record a session, spread over its rows."""
        return _spread(columns, records, pa.array(self.owner))

    def parsed(self, name: str) -> tuple[list[Any], pa.Array]:
        """A JSON column's few distinct values, and which of them each row holds."""
        texts = pa.array(self.stored[name], pa.string()).dictionary_encode()
        return json.loads(f"[{','.join(texts.dictionary.to_pylist())}]"), texts.indices

    def following(self, name: str, of_session: str) -> list[Any]:
        """What is known only after its trial is stored lies in the next row, or in the session."""
        values = [*self.stored[name][1:], None]
        for row, session in zip(np.cumsum(np.bincount(self.owner)) - 1, self.sessions, strict=True):
            values[row] = session[of_session]
        return values

    def elapsed_s(self) -> pa.Array:
        started = np.array([session["started_at"] for session in self.sessions])
        return pa.array(np.round(np.array(self.stored["at"]) - started[self.owner], 3))


def trials_sheet(cohort: Cohort) -> Sheet:
    features = {
        f"x{d}": Column(
            float, f"Feature {d} of the stimulus in canonical coding, counterbalancing undone."
        )
        for d in range(1, _n_features(cohort) + 1)
    }
    of_person = WHO | OUTCOME | cohort.factor_columns
    columns = WHO | POSITION | features | RESPONSE | of_person | cohort.task_columns | MOMENT
    # Only tasks that time their trials pay for reading that.
    timed = ["timing"] if TIMING.keys() & cohort.task_columns.keys() else []
    query = select(*trials.c[*_AS_STORED, *_TO_WORK_ON, *timed]).order_by(*trials.primary_key)

    def values(page: _Page, task: str) -> dict[str, pa.Array]:
        return {
            **{name: array(page.stored[name], columns[name]) for name in _AS_STORED},
            **page.repeated(of_person, [described(cohort, one) for one in page.sessions]),
            **_stimuli(page, features),
            **_task_values(cohort, page, task),
            "feedback_ms": array(
                page.following("previous_feedback_ms", "last_feedback_ms"), columns["feedback_ms"]
            ),
            "elapsed_s": page.elapsed_s(),
        }

    def pages() -> Iterator[dict[str, pa.Array]]:
        everyone = cohort.sessions.values()
        for task, run in groupby(everyone, lambda s: cohort.versions[s["version_id"]].study.task):
            for keys in session_pages({session["id"]: session["n_trials"] for session in run}):
                yield values(_Page(cohort, trials, query, keys), task)

    n_rows = sum(session["n_trials"] for session in cohort.sessions.values())
    return Sheet("trials", columns, n_rows, pages)


def _n_features(cohort: Cohort) -> int:
    """The most that any stimulus has, since versions of a study can differ."""
    stimulus = trials.c.stimulus
    commas = func.length(stimulus) - func.length(func.replace(stimulus, ",", ""))
    n = case((stimulus == "[]", 0), else_=commas + 1)
    query = select(func.max(n)).join_from(trials, sessions).where(cohort.is_member)
    return 1 if (most := cohort.connection.scalar(query)) is None else most


def _stimuli(page: _Page, features: Mapping[str, Column]) -> dict[str, pa.Array]:
    distinct, rows = page.parsed("stimulus")
    records = [dict(zip(features, stimulus, strict=False)) for stimulus in distinct]
    return _spread(features, records, rows)


def _task_values(cohort: Cohort, page: _Page, task: str) -> dict[str, pa.Array]:
    """The columns of this page's task; those of the study's other tasks stay empty."""
    summaries = [
        task_for(cohort.versions[one["version_id"]], one["condition"], one["seed"]).summary(
            one["ended_by"]
        )
        for one in page.sessions
    ]
    declared = task_type(task).columns
    of_session = {key: declared[key] for key in declared if any(key in one for one in summaries)}
    values = _spread(declared, *page.parsed("details")) | page.repeated(of_session, summaries)
    if of_stage := task_type(task).stage_columns:
        last = _last_of_stage(page, values["stage"])
        values |= {key: values[key].take(last) for key in of_stage}
    if declared.items() >= TIMING.items():
        values |= _timing(page)
    own = {name: values[key] for key, name in cohort.task_names[task].items()}
    others = {name: column for name, column in cohort.task_columns.items() if name not in own}
    return own | page.repeated(others, [{}] * len(page.sessions))


def _spread(
    columns: Mapping[str, Column], records: Sequence[Mapping[str, Any]], rows: pa.Array
) -> dict[str, pa.Array]:
    """`rows` says which record each row takes."""
    return {name: values.take(rows) for name, values in arrays(columns, records).items()}


def _last_of_stage(page: _Page, stages: pa.Array) -> pa.Array:
    """For each row, the last row of its session's stage."""
    codes = stages.dictionary_encode(null_encoding="encode").indices.to_numpy()
    ends = np.flatnonzero(np.diff(codes, append=-1) | np.diff(page.owner, append=-1))
    return pa.array(np.repeat(ends, np.diff(ends, prepend=-1)))


def _timing(page: _Page) -> dict[str, pa.Array]:
    def read(columns: Mapping[str, Column], texts: Sequence[str | None]) -> dict[str, pa.Array]:
        return arrays(columns, from_json(f"[{','.join(text or '{}' for text in texts)}]"))

    return read(DURING, page.stored["timing"]) | read(
        AFTER, page.following("timing", "last_timing")
    )


def events_sheet(cohort: Cohort) -> Sheet:
    who = {"participant": WHO["participant"]}
    columns = who | MOMENT | EVENT
    key = events.c.session_id
    counting = select(key, func.count()).join(sessions).where(cohort.is_member).group_by(key)
    counts = {session: n for session, n in cohort.connection.execute(counting.order_by(key))}  # noqa: C416
    as_stored = (events.c.step, events.c.kind, cast(events.c.detail, Text).label("detail"))
    query = select(*as_stored).order_by(key, events.c.id)

    def pages() -> Iterator[dict[str, pa.Array]]:
        for keys in session_pages(counts):
            page = _Page(cohort, events, query, keys)
            names = [{"participant": participant_name(one, cohort.kind)} for one in keys]
            yield {
                **{one.name: array(page.stored[one.name], columns[one.name]) for one in as_stored},
                **page.repeated(who, names),
                "elapsed_s": page.elapsed_s(),
            }

    return Sheet("events", columns, sum(counts.values()), pages)
