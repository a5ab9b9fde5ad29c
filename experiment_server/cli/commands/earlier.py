from contextlib import closing
from pathlib import Path

import click

from categorylab.experiment_server.cli.options import (
    database_option,
    encoding_option,
    sheet_option,
    studies_option,
)


@click.command("earlier")
@click.argument("study")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@encoding_option
@sheet_option
@database_option
@studies_option
def command(
    study: str,
    file: Path,
    encoding: str | None,
    sheet: str | None,
    database: str | None,
    studies_folder: Path,
) -> None:
    """Import earlier participants, whom a study then turns away.

    FILE has one ID a line, or is Prolific's demographic export, or an export made --with-ids.
    """
    from categorylab.analysis.data.id_lists import read_ids
    from categorylab.experiment_server.catalogue.files import find_study_file
    from categorylab.experiment_server.recruiting.earlier import import_ids
    from categorylab.experiment_server.storage.database import open_database

    find_study_file(study, studies_folder)
    ids = read_ids(file, encoding=encoding or "utf-8", sheet=sheet)
    with closing(open_database(database, create=True)) as opened:
        imported = import_ids(opened, study, ids)
    click.echo(f"IDs read: {imported.read}. New on the list of {study}: {imported.new}.")
    if imported.already_started:
        click.echo(
            f"{imported.already_started} of them had already started this study. To exclude those "
            f"who have finished, run `categorylab exclusions {study} --apply`."
        )
