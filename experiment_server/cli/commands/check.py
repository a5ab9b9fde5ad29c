from pathlib import Path

import click

from categorylab.experiment_server.cli.options import studies_option
from categorylab.experiment_server.errors import UserError


@click.command("check")
@click.argument("studies", nargs=-1, metavar="[STUDY]...")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the sheet of phases and items, with their pictures, to this HTML file.",
)
@studies_option
def command(studies: tuple[str, ...], output: Path | None, studies_folder: Path) -> None:
    """Check the studies named, and show their phases and items. Without a name, check all."""
    from categorylab.experiment_server.catalogue.advice import advice
    from categorylab.experiment_server.catalogue.files import (
        find_study_file,
        read_study,
        study_files,
    )
    from categorylab.experiment_server.catalogue.outline import in_words

    offered = study_files(studies_folder)
    sound = {}
    for name in studies or offered:
        try:
            is_path = name.lower().endswith(".toml")
            study = read_study(Path(name) if is_path else find_study_file(name, studies_folder))
        except UserError as error:
            click.echo(error, err=True)
            continue
        sound[name] = study
        cells = ", ".join(f"{cell.name} (quota {cell.quota})" for cell in study.conditions)
        click.echo(f"{name}: OK. Conditions: {cells}.")
        for line in in_words(study) if studies else ():
            click.echo(f"  {line}")
        for doubt in advice(study, offered):
            click.echo(f"  Note: {doubt}")
    if output and sound:
        from categorylab.experiment_server.web.sheet import sheet_page

        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(sheet_page(sound), encoding="utf-8")
        click.echo(f"Wrote {output}.")
    elif studies and sound:
        click.echo("To see the items' pictures, add: -o sheet.html")
    if sound.keys() != {*(studies or offered)}:
        raise SystemExit(1)
