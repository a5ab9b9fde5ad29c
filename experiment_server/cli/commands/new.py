from pathlib import Path

import click

from categorylab.experiment_server.cli.options import studies_option


@click.command("new")
@click.argument("name")
@click.option("--from", "base", required=True, metavar="STUDY", help="The study to start from.")
@studies_option
def command(name: str, base: str, studies_folder: Path) -> None:
    """Copy a study into your studies folder, to edit."""
    from categorylab.experiment_server.authoring import new

    file = new(name, base, studies_folder=studies_folder)
    click.echo(f"Wrote {file}. Edit it, then run: categorylab check {name}")
