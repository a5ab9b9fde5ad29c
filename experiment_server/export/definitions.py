"""A study's definitions by version, from the database or from an export's folder."""

import tomllib
from contextlib import closing
from pathlib import Path

from categorylab.experiment_server.catalogue.images import stored_images
from categorylab.experiment_server.catalogue.versions import stored_versions
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage.database import open_database
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.tasks import task_type


def stored_definitions(name: str, database: str | None) -> dict[int, Study]:
    with closing(open_database(database)) as opened, opened.read() as connection:
        studies = {version.number: version.study for version in stored_versions(connection, name)}
        images = stored_images(connection, {d for s in studies.values() for d in s.images.values()})
    return {
        number: study.with_images({path: (d, images[d]) for path, d in study.images.items()})
        for number, study in studies.items()
    }


def exported_definitions(folder: Path) -> dict[int, Study]:
    found = {}
    for file in folder.glob("study-v[0-9]*.toml"):
        try:
            written = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            study = task_type(written["task"]).study_type.model_validate(written)
            found[int(file.stem.removeprefix("study-v"))] = study
        except (KeyError, ValueError) as error:
            raise UserError(
                f"{file} is not a study as it was exported ({error}). Export it again, or move "
                "this file away."
            ) from None
    return found
