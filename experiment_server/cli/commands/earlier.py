from pathlib import Path
from typing import Any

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
def command(study: str, file: Path, encoding: str | None, **options: Any) -> None:
    """Import earlier participants, whom a study then turns away.

    FILE has one ID a line, or is Prolific's demographic export, or an export made --with-ids.
    """
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.management import earlier

    with progress_bar("Importing"):
        imported = earlier(study, file, encoding=encoding or "utf-8", **options)
    news = (
        f"New on the list of {study}: {imported.new}."
        if imported.new
        else "Nothing was changed: all are on the list."
    )
    click.echo(f"IDs read: {imported.read}. {news}")
    if imported.already_started:
        click.echo(
            f"{imported.already_started} of them had already started this study. To exclude those "
            f"who have finished, run `categorylab exclusions {study} --apply`."
        )
