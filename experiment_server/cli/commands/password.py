import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING

import click

from categorylab.experiment_server.cli.options import database_option

if TYPE_CHECKING:
    from categorylab.experiment_server.storage.database import Database


@click.command("password")
@database_option
def command(database: str | None) -> None:
    """Make a new dashboard password, and end every login.

    To choose the password yourself, set CATEGORYLAB_ADMIN_PASSWORD.
    """
    from categorylab.experiment_server.storage.database import open_database

    with closing(open_database(database)) as opened:
        click.echo(provide_password(opened, reset=True))
    click.echo("Everyone is logged out.")


def provide_password(database: "Database", *, reset: bool = False) -> str:
    """See that the dashboard has a password, and say where the researcher finds it."""
    from categorylab.experiment_server.dashboard import access

    if chosen := os.environ.get(access.PASSWORD_VARIABLE):
        access.set_password(database, chosen, keep_if_same=not reset)
        return f"Password: the one in {access.PASSWORD_VARIABLE}"
    password, file = (
        access.generate_password(database, replace=reset),
        access.password_file(database),
    )
    # Anywhere but on a terminal, the output is probably a log.
    if password and sys.stdout.isatty():
        return f"Password: {password} (also in {file})"
    if file.exists():
        return f"Password: in {file}"
    return "Password: unchanged; `categorylab password` makes a new one"
