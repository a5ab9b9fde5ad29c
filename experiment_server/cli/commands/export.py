from pathlib import Path
from typing import Any

import click

from categorylab.experiment_server.cli.options import (
    database_option,
    exclusion_settings,
    output_folder_option,
    simulated_option,
)


@click.command("export")
@click.argument("study")
@output_folder_option
@simulated_option
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["csv", "parquet", "xlsx"]),
    default="csv",
    show_default=True,
)
@click.option(
    "--with-ids",
    is_flag=True,
    help="Add recruiter IDs, completion codes and free text to the participants table.",
)
@click.option(
    "--exclusion",
    "exclusions",
    multiple=True,
    metavar="NAME=V",
    help="Judge by another setting in this export only, as in accuracy=0.7.",
)
@database_option
def command(study: str, output: Path, exclusions: tuple[str, ...], **options: Any) -> None:
    """Write a study's trials, participants, events and codebook."""
    from categorylab.analysis.data.trials import counted
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.export import export_study

    settings = exclusion_settings("exclusion", exclusions)
    with progress_bar("Exporting") as progress:
        exported = export_study(study, output, exclusion=settings, progress=progress, **options)
    people = counted(exported.n_participants, "simulated " * options["simulated"] + "participant")
    click.echo(
        f"{study}: {counted(exported.n_trials, 'trial')} of {people}, "
        f"{exported.n_included:,} included."
    )
    click.echo(f"In {output}: {', '.join(file.name for file in exported.files)}")
    if options["with_ids"]:
        click.echo("The participants table identifies people. Do not share this export.")
