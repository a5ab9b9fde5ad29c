from typing import Any

import click

from categorylab.experiment_server.cli.options import (
    database_option,
    public_url_option,
    studies_option,
)


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option(
    "--workers", default=1, show_default=True, type=click.IntRange(1, 64), help="Server processes."
)
@public_url_option
@database_option
@studies_option
def command(**options: Any) -> None:
    """Run the studies and the dashboard."""
    from categorylab.experiment_server.web.startup import serve

    serve(**options)
