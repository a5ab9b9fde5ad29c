"""Study versions. A session keeps the one that it began under, whatever happens to the file."""

import json
import logging
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection, Row, bindparam, func, insert, select

from categorylab.experiment_server.catalogue.files import (
    BUILT_IN_FOLDER,
    find_study_file,
    read_study,
)
from categorylab.experiment_server.catalogue.images import store_images
from categorylab.experiment_server.catalogue.validation import task_texts
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage.database import Database, insert_if_new
from categorylab.experiment_server.storage.tables import studies, study_versions
from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.settings import Study, digest
from categorylab.experiment_server.study.texts import COMMON_TEXTS, default_texts
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Task

log = logging.getLogger(__name__)
STATE = select(studies.c.state).filter_by(name=bindparam("name"))
# FOR NO KEY UPDATE, so that rows which merely refer to the study need not wait.
_LOCK = STATE.with_for_update(key_share=True)
_IDS = select(study_versions.c.id).filter_by(study=bindparam("study")).order_by("id")


@dataclass(frozen=True, eq=False)
class Version:
    id: int
    name: str
    number: int
    design: str
    study: Study

    @classmethod
    def from_row(cls, row: Row) -> "Version":
        definition = json.loads(row.definition)
        task = task_type(definition["task"])
        # Texts that were added since it was stored have their defaults.
        definition["text"] = task_texts(task) | definition["text"]
        study = task.study_type.model_validate(definition)
        return cls(row.id, row.study, row.number, row.design, study)


@lru_cache(maxsize=4096)
def task_for(version: Version, condition: str, seed: int) -> Task:
    """One participant's task. It is a pure function of these three, so it can be kept."""
    study = version.study
    return task_type(study.task)(study, study.condition(condition), seed)


def design_digest(study: Study) -> str:
    """Equal for versions that put the same task to participants, whose data may be pooled."""
    design = study.model_dump(
        include={"task", "language", "design", "conditions", "checks", "images"},
        exclude={"conditions": {"__all__": {"quota", "questions"}}},
    )
    outside_the_task = {*default_texts(COMMON_TEXTS), "debrief"}
    for condition in design["conditions"]:
        if texts := {
            k: v for k, v in condition.pop("text", {}).items() if k not in outside_the_task
        }:
            condition["text"] = texts
    return digest([design, {k: v for k, v in study.text.items() if k not in outside_the_task}])


def lock_study(connection: Connection, name: str) -> str:
    """Queue behind other processes' changes to this study, and return its state."""
    return connection.execute(_LOCK, {"name": name}).scalar_one()


def stored_versions(connection: Connection, name: str) -> list[Version]:
    query = select(study_versions).where(study_versions.c.study == name).order_by("number")
    return [Version.from_row(row) for row in connection.execute(query)]


class Catalogue:
    """The study files of a folder, and the versions of them that a database holds."""

    def __init__(self, database: Database, folder: Path | None = None) -> None:
        self.database = database
        self.folder = folder
        self._by_id: dict[int, Version] = {}
        self._by_file: dict[Path, tuple[StudyFolder, Study | UserError]] = {}
        self._stored: dict[str, tuple[Study, Version]] = {}

    def study(self, name: str) -> Study:
        """What the study's file says now."""
        file = find_study_file(name, self.folder)
        if file not in self._by_file or self._by_file[file][0].has_changed():
            folder = StudyFolder(file.parent)
            try:
                self._by_file[file] = (folder, read_study(file, folder))
            except UserError as error:
                log.error("%s takes no new participants until this is mended:\n%s", name, error)
                self._by_file[file] = (folder, error)
        study = self._by_file[file][1]
        if isinstance(study, UserError):
            raise UserError(str(study))
        return study

    def is_built_in(self, name: str) -> bool:
        return find_study_file(name, self.folder).parent == BUILT_IN_FOLDER

    def id_parameters(self, name: str) -> list[str]:
        """Those of every stored version, since links that were handed out keep theirs."""
        with self.database.read() as connection:
            stored = connection.scalars(_IDS, {"study": name}).all()
        return [self.by_id(version).study.recruiting.id_parameter for version in stored]

    def current(self, name: str) -> Version:
        """The version for a session that starts now; it is stored on first use."""
        study = self.study(name)
        stored = self._stored.get(name)
        if stored is None or stored[0] is not study:
            stored = self._stored[name] = study, self._store(name, study)
        return stored[1]

    def by_id(self, version_id: int) -> Version:
        if version_id not in self._by_id:
            with self.database.read() as connection:
                query = select(study_versions).where(study_versions.c.id == version_id)
                self._by_id[version_id] = Version.from_row(connection.execute(query).one())
        return self._by_id[version_id]

    def last_good(self, name: str) -> Study | None:
        """The study's file or, if that is broken or gone, its latest stored version."""
        try:
            return self.study(name)
        except UserError:
            with self.database.read() as connection:
                versions = stored_versions(connection, name)
            return versions[-1].study if versions else None

    def _store(self, name: str, study: Study) -> Version:
        definition = study.model_dump(mode="json")
        same = select(study_versions.c.id).filter_by(study=name, digest=digest(definition))
        with self.database.write() as connection:
            connection.execute(insert_if_new(connection, studies), {"name": name, "state": "open"})
            lock_study(connection, name)
            if connection.scalar(same) is None:
                latest = select(func.max(study_versions.c.number)).filter_by(study=name)
                store_images(connection, study.image_files)
                new = {
                    "study": name,
                    "number": (connection.scalar(latest) or 0) + 1,
                    "digest": digest(definition),
                    "design": design_digest(study),
                    "definition": json.dumps(definition),
                    "created_at": time.time(),
                }
                connection.execute(insert(study_versions), new)
            version_id = connection.execute(same).scalar_one()
        return self.by_id(version_id)
