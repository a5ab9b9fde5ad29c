from contextlib import closing

import click

from categorylab.experiment_server.cli.options import database_option


@click.command("password")
@database_option
def command(database: str | None) -> None:
    """Make a new dashboard password, and end every login.

    To choose the password yourself, set CATEGORYLAB_ADMIN_PASSWORD.
    """
    from categorylab.experiment_server.dashboard.access import provide_password
    from categorylab.experiment_server.storage.database import open_database

    with closing(open_database(database)) as opened:
        click.echo(provide_password(opened, reset=True))
    click.echo("Everyone is logged out.")
