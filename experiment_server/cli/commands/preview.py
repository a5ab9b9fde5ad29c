from contextlib import closing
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
    from categorylab.experiment_server.catalogue.files import find_study_file, read_study
    from categorylab.experiment_server.recruiting.links import preview_key
    from categorylab.experiment_server.storage.database import open_database
    from categorylab.experiment_server.storage.keys import secret_key

    conditions = read_study(find_study_file(study, studies_folder)).conditions
    with closing(open_database(database, create=True)) as opened:
        secret = secret_key(opened, "preview")
    for condition in conditions:
        key = preview_key(secret, study, condition.name)
        click.echo(f"{condition.name}: {url.rstrip('/')}/s/{study}?preview={key}")
