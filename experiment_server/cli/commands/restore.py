from pathlib import Path

import click

from categorylab.experiment_server.cli.options import database_option


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@database_option
def command(file: Path, database: str | None) -> None:
    """Fill an empty database from a backup."""
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.storage.backup import restore

    with progress_bar("Restoring"):
        counts = restore(file, database)
    click.echo(f"Restored {file} ({counts}).")
    click.echo("Anyone erased since that backup was taken is back: erase them again.")
    click.echo(
        "Payments made by hand since then are listed as unpaid: mark them, and pay none twice."
    )
