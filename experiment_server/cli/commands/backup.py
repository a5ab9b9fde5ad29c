from pathlib import Path

import click

from categorylab.experiment_server.cli.options import database_option


@click.command("backup")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The new file to write.",
)
@database_option
def command(output: Path, database: str | None) -> None:
    """Copy the whole database to one file, even while studies run."""
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.storage.backup import backup

    with progress_bar("Copying"):
        counts = backup(output, database)
    click.echo(f"Wrote {output} ({counts}).")
    click.echo("It holds recruiter IDs and completion codes, so keep it private.")
