from pathlib import Path

import click

from categorylab.experiment_server.cli.options import database_option, studies_option


@click.command("preview")
@click.argument("study")
@click.option(
    "--url",
    envvar="CATEGORYLAB_PUBLIC_URL",
    default="http://127.0.0.1:8000",
    show_default=True,
    help="The running server's address.",
)
@database_option
@studies_option
def command(study: str, url: str, database: str | None, studies_folder: Path) -> None:
    """Print a preview link for each condition. Previews count nowhere."""
    from categorylab.experiment_server.authoring import preview

    links = preview(study, url, database=database, studies_folder=studies_folder)
    for condition, link in links.items():
        click.echo(f"{condition}: {link}")
