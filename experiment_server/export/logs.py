"""The two long tables, trials and events, read a few sessions at a time."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Select, Table, Text, cast, func, select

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

_AS_STORED = ("trial", "phase", "category", "choice", "rating", "rt_ms", "step")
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
    query = select(*trials.c[*_AS_STORED, *_TO_WORK_ON]).order_by(*trials.primary_key)

    def values(page: _Page, task: str) -> dict[str, pa.Array]:
        return {
            **{name: array(page.stored[name], columns[name]) for name in _AS_STORED},
            **page.repeated(of_person, [described(cohort, one) for one in page.sessions]),
            **_stimuli(page, features),
            **_task_values(cohort, page, task),
            "feedback_ms": _feedback_ms(page),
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
    query = select(func.max(commas)).join_from(trials, sessions).where(cohort.is_member)
    return (cohort.connection.scalar(query) or 0) + 1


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
    own = {name: values[key] for key, name in cohort.task_names[task].items()}
    others = {name: column for name, column in cohort.task_columns.items() if name not in own}
    return own | page.repeated(others, [{}] * len(page.sessions))


def _spread(
    columns: Mapping[str, Column], records: Sequence[Mapping[str, Any]], rows: pa.Array
) -> dict[str, pa.Array]:
    """`rows` says which record each row takes."""
    return {name: values.take(rows) for name, values in arrays(columns, records).items()}


def _feedback_ms(page: _Page) -> pa.Array:
    """The delay is known only after its trial is stored, so it lies in the next row."""
    delays = [*page.stored["previous_feedback_ms"][1:], None]
    last_rows = np.cumsum(np.bincount(page.owner)) - 1
    for row, session in zip(last_rows, page.sessions, strict=True):
        delays[row] = session["last_feedback_ms"]
    return pa.array(delays, pa.float64())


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
