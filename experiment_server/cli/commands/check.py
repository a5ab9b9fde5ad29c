from pathlib import Path

import click

from categorylab.experiment_server.cli.flags import with_flags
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
    from categorylab.experiment_server.authoring import check, write_sheet
    from categorylab.experiment_server.catalogue.files import study_files

    names, sound = list(studies or study_files(studies_folder)), []
    for name in names:
        try:
            sound.append(check(name, studies_folder=studies_folder))
        except UserError as error:
            click.echo(with_flags(str(error)), err=True)
        else:
            click.echo("\n".join(sound[-1].lines(outline=bool(studies))))
    if output and sound:
        write_sheet(sound, output)
        click.echo(f"Wrote {output}.")
    elif studies and sound:
        click.echo("To see the items' pictures, add: -o sheet.html")
    if len(sound) < len(names):
        raise SystemExit(1)
