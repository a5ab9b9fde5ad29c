"""`categorylab contrast`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from categorylab.experiment_server.cli.flags import with_flags
from categorylab.experiment_server.cli.options import factor_option, output_folder_option
from categorylab.experiment_server.cli.sources import SourceOptions, source_options

_OPTIONS = (
    factor_option,
    click.option(
        "--criterion",
        type=(int, int),
        metavar="RIGHT OF",
        help="Count the trials to so many right of the last so many. [default: the study's own]",
    ),
    click.option(
        "--prior-scale",
        type=float,
        metavar="R",
        help="The scale of the prior on fixed effects. [default: 0.5]",
    ),
    click.option(
        "--critical-range",
        type=(float, float),
        metavar="LOW HIGH",
        help="The values of a gradient to compare, as x1 or in percent. "
        "[default: those between the two categories]",
    ),
    click.option(
        "--paper",
        type=click.Choice(["hendrickson", "jarecki", "none"]),
        help="Whose analyses to add. [default: those of the study's task]",
    ),
    click.option(
        "--criterion-window",
        type=click.IntRange(min=0),
        metavar="N",
        help="Jarecki: everyone ended by a criterion on the last N trials; 0 if nobody did. "
        "[default: from the data]",
    ),
    click.option(
        "--compare-with",
        multiple=True,
        metavar="SOURCE",
        help="Jarecki: another study or file to compare trials to criterion with; repeat for more.",
    ),
)


def contrast_options(function: Callable[..., None]) -> Callable[..., None]:
    """The options that `report` has too."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@click.command()
@source_options
@output_folder_option
@contrast_options
def command(source: SourceOptions, output: Path, **options: Any) -> None:
    """Compare conditions in each stage of a study.

    Learning, trials to criterion, test responses and response times, and for the two papers'
    studies their own analyses. Each table is written as CSV, and the results in APA style as
    results.txt.
    """
    from categorylab.experiment_server.cli.terminal import print_table, progress_bar
    from categorylab.results import contrast

    with progress_bar("Analysing"):
        loaded = source.load()
        result = contrast(loaded, **source.arguments, **given(options))
    stale = result.write(output, with_flags)
    for section in result.sections:
        for table in section.tables:
            print_table(table.headers, table.rows, table.title)
    for sentence in ["These data are simulated."] * result.simulated + result.notes:
        if sentence not in loaded.notes:
            click.echo(with_flags(sentence))
    click.echo(f"Wrote {len(result.tables)} tables and results.txt to {output}.")
    if stale:
        click.echo(f"Left there by an earlier run, and not from these data: {', '.join(stale)}.")
