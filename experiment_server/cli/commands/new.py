from pathlib import Path

import click

from categorylab.experiment_server.cli.options import studies_option


@click.command("new")
@click.argument("name")
@click.option("--from", "base", required=True, metavar="STUDY", help="The study to start from.")
@studies_option
def command(name: str, base: str, studies_folder: Path) -> None:
    """Copy a study into your studies folder, to edit."""
    from categorylab.experiment_server.catalogue.copies import editable_copy, write_new
    from categorylab.experiment_server.catalogue.files import find_study_file

    file = write_new(editable_copy(find_study_file(base, studies_folder)), studies_folder, name)
    click.echo(f"Wrote {file}. Edit it, then run: categorylab check {name}")
