from pathlib import Path

import click

from categorylab.experiment_server.cli.options import studies_option
from categorylab.experiment_server.errors import UserError


@click.command("check")
@click.argument("studies", nargs=-1, metavar="[STUDY]...")
@studies_option
def command(studies: tuple[str, ...], studies_folder: Path) -> None:
    """Check study files: those named, or else all of them."""
    from categorylab.experiment_server.catalogue.advice import advice
    from categorylab.experiment_server.catalogue.files import (
        find_study_file,
        read_study,
        study_files,
    )

    offered = study_files(studies_folder)
    sound = True
    for name in studies or offered:
        try:
            is_path = name.lower().endswith(".toml")
            study = read_study(Path(name) if is_path else find_study_file(name, studies_folder))
        except UserError as error:
            click.echo(error, err=True)
            sound = False
            continue
        cells = ", ".join(f"{cell.name} (quota {cell.quota})" for cell in study.conditions)
        click.echo(f"{name}: OK. Conditions: {cells}.")
        for doubt in advice(study, offered):
            click.echo(f"  Note: {doubt}")
    if not sound:
        raise SystemExit(1)
