"""`categorylab report`."""

import shlex
from pathlib import Path
from typing import Any

import click

from categorylab.experiment_server.cli.commands.contrast import contrast_options, given
from categorylab.experiment_server.cli.flags import with_flags
from categorylab.experiment_server.cli.sources import SourceOptions, source_options


@click.command()
@source_options
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="The page to write. Its figures and tables go in FILE_files beside it.",
)
@contrast_options
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="M",
    help="A model to fit; repeat for several. [default: the usual ones for these data]",
)
def command(source: SourceOptions, output: Path, models: tuple[str, ...], **options: Any) -> None:
    """Write one page of results, tables and figures."""
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.results import write_report

    with progress_bar("Analysing and drawing"):
        folder = write_report(
            source.name,
            output,
            models=models,
            provenance={"Command": _command_line(click.get_current_context())},
            reword=with_flags,
            **source.arguments,
            **given(options),
        )
    click.echo(f"Wrote {output}, with its figures and tables in {folder}.")


def _command_line(context: click.Context) -> str:
    """As typed, but for the database's URL: it may hold a password, and the page gets shared."""
    words = ["categorylab", "report"]
    for parameter in context.command.params:
        name = parameter.name or ""
        typed = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if not typed or name == "database":
            continue
        value = context.params[name]
        if isinstance(value, dict):
            lists = {key: v if isinstance(v, list) else [v] for key, v in value.items()}
            value = [f"{key}={one}" for key, values in lists.items() for one in values]
        for one in value if parameter.multiple else [value]:
            if isinstance(parameter, click.Option):
                words.append(parameter.opts[0])
            if not isinstance(one, bool):
                words += map(str, one if isinstance(one, tuple) else [one])
    return shlex.join(words)
