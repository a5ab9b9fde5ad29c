from functools import partial
from pathlib import Path

import click

from categorylab.experiment_server.cli.commands.password import provide_password
from categorylab.experiment_server.cli.options import (
    database_option,
    public_url_option,
    studies_option,
)
from categorylab.experiment_server.errors import UserError


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option(
    "--workers", default=1, show_default=True, type=click.IntRange(1, 64), help="Server processes."
)
@public_url_option
@database_option
@studies_option
def command(
    host: str,
    port: int,
    workers: int,
    public_url: str | None,
    database: str | None,
    studies_folder: Path,
) -> None:
    """Run the studies and the dashboard."""
    from categorylab.experiment_server.catalogue.files import read_study, study_files
    from categorylab.experiment_server.storage.database import open_database
    from categorylab.experiment_server.web import server
    from categorylab.experiment_server.web.settings import Settings

    settings = Settings(database, studies_folder.resolve(), public_url, host)
    server.require_free_port(host, port)
    opened = open_database(database, create=True)
    password = provide_password(opened)
    shown_host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    base = (public_url or f"http://{shown_host}:{port}").rstrip("/")

    click.echo("Recruiting links:")
    for name, file in study_files(studies_folder).items():
        try:
            read_study(file)
            click.echo(f"  {base}/s/{name}")
        except UserError as error:
            click.echo(f"  {name} takes no new participants until it is mended:\n{error}", err=True)
    click.echo(f"Dashboard: {base}/admin")
    click.echo(password)
    click.echo(f"Database: {opened.url.database if opened.is_sqlite else opened.url}")
    opened.close()
    server.run(partial(server.load_app, settings), host, port, workers)
