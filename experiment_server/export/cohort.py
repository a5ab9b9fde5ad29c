"""The sessions that an export covers, and the columns that their study versions add."""

import re
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from categorylab.analysis.data.trials import is_feature
from categorylab.experiment_server.catalogue.versions import stored_versions
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.export.columns import FIXED
from categorylab.experiment_server.sessions import exclusions
from categorylab.experiment_server.storage.tables import sessions
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Column

# The participants table makes names of its own that start like these.
_RESERVED = re.compile("question_|rule_|true_|link_|simulated_")


class Cohort:
    """A study's real or simulated sessions, as one read transaction sees them."""

    def __init__(
        self, connection: Connection, name: str, simulated: bool, exclusion: Mapping[str, Any]
    ) -> None:
        if connection.dialect.name == "postgresql":
            # A scan on every core would hold up the participants' trials.
            connection.exec_driver_sql("SET LOCAL max_parallel_workers_per_gather = 0")
        self.connection = connection
        self.name = name
        self.kind = "simulated" if simulated else "real"
        query = select(sessions).where(self.is_member).order_by(sessions.c.id)
        self.sessions = {row["id"]: dict(row) for row in connection.execute(query).mappings()}
        if not self.sessions:
            raise UserError(self._why_nobody())
        if exclusion:
            for key, verdicts in exclusions.rejudge(connection, name, self.kind, exclusion).items():
                self.sessions[key] |= exclusions.verdict_columns(verdicts)

        taken = {session["version_id"] for session in self.sessions.values()}
        self.versions = {v.id: v for v in stored_versions(connection, name) if v.id in taken}
        self.task_columns: dict[str, Column] = {}
        # For each task, the export's name for each of its columns.
        self.task_names: dict[str, dict[str, str]] = {}
        for task in dict.fromkeys(version.study.task for version in self.versions.values()):
            self._add_task(task)
        self.factor_names: dict[str, str] = {}
        for version in self.versions.values():
            for condition in version.study.conditions:
                for factor in condition.levels():
                    self._add_factor(factor)

    @property
    def is_member(self) -> ColumnElement[bool]:
        return (sessions.c.study == self.name) & (sessions.c.kind == self.kind)

    @property
    def factor_columns(self) -> dict[str, Column]:
        return {
            name: Column(str, f"Their condition's level of the factor `{factor}`.")
            for factor, name in self.factor_names.items()
        }

    def _add_task(self, task: str) -> None:
        names = self.task_names[task] = {}
        for key, column in task_type(task).columns.items():
            name = key
            while _is_ours(name) or self.task_columns.get(name, column).type is not column.type:
                name = f"task_{name}"
            names[key] = name
            self.task_columns.setdefault(name, column)

    def _add_factor(self, factor: str) -> None:
        """A factor called `step` must not take that column's place."""
        name = factor
        while _is_ours(name) or name in self.task_columns or name in self.factor_names.values():
            name = f"factor_{name}"
        self.factor_names.setdefault(factor, name)

    def _why_nobody(self) -> str:
        groups = (sessions.c.study, sessions.c.kind)
        query = select(*groups, func.count()).where(sessions.c.kind != "preview").group_by(*groups)
        counts = {(study, kind): n for study, kind, n in self.connection.execute(query)}
        nobody = f"{self.name} has no {self.kind} participants in this database"
        if n := counts.get((self.name, "simulated")):
            return f"{nobody}, but {n:,} simulated. Add `simulated=True` to use those."
        if n := counts.get((self.name, "real")):
            return f"{nobody}, but {n:,} real. Leave out `simulated=True` to use those."
        if others := sorted({study for study, _ in counts}):
            return f"{nobody}. These studies have participants: {', '.join(others)}."
        return f"{nobody}, and neither has any other study. Previews are never exported."


def _is_ours(name: str) -> bool:
    return name in FIXED or is_feature(name) or _RESERVED.match(name) is not None
