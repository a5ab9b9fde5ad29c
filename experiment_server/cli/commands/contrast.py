"""`categorylab contrast`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from categorylab.experiment_server.cli.options import output_folder_option
from categorylab.experiment_server.cli.sources import SourceOptions, source_options

if TYPE_CHECKING:
    from categorylab.analysis.report.tables import Shown
    from categorylab.sources import Source


def contrast_options(function: Callable[..., None]) -> Callable[..., None]:
    """The options that `report` has too; `contrast_arguments` turns them into the function's."""
    for option in (
        click.option(
            "--compare-with",
            metavar="SOURCE",
            help="Plankton: another study or file to compare trials to criterion with.",
        ),
        click.option(
            "--criterion-window",
            type=click.IntRange(min=0),
            metavar="N",
            help="Plankton: everyone ended by a criterion on the last N trials; 0 if nobody did. "
            "[default: from the data]",
        ),
        click.option(
            "--prior-scale",
            type=float,
            metavar="R",
            help="Lines: the scale of the prior on fixed effects. [default: 0.5]",
        ),
        click.option(
            "--critical-range",
            type=(float, float),
            metavar="LOW HIGH",
            help="Lines: the values to compare, as x1 or in percent. [default: 45 70]",
        ),
    ):
        function = option(function)
    return function


def contrast_arguments(
    source: SourceOptions, loaded: "Source", options: dict[str, Any]
) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    given["trials"] = loaded.trials
    given["name"] = Path(loaded.name).name or loaded.name
    if other := given.get("compare_with"):
        label = Path(other).name
        if label == given["name"]:
            given["name"], label = loaded.name, other
        given["compare_with"] = {label: SourceOptions(other, source.arguments).load().trials}
    return given


@click.command()
@source_options
@output_folder_option
@contrast_options
def command(source: SourceOptions, output: Path, **options: Any) -> None:
    """Compare conditions with the papers' statistics.

    For a line study: Bayes factors, posterior differences, ANOVA, Welch's t and category
    boundaries. For a plankton study: trials to criterion, errors and the model comparisons.
    Each table is written as CSV, and the results in APA style as results.txt.
    """
    from categorylab.analysis.data.headcount import Headcount
    from categorylab.analysis.papers.contrast import contrast
    from categorylab.analysis.report.tables import shown, write_tables
    from categorylab.analysis.report.text import paragraphs

    loaded = source.load()
    result = contrast(**contrast_arguments(source, loaded, options))
    stale = write_tables(result.tables, output)
    opening = ["These data are simulated."] if result.simulated else []
    opening.append(str(Headcount(loaded.trials, loaded.participants)))
    results = [paragraph.striptags() for paragraph in paragraphs(result)]
    text = [*opening, *results, *loaded.notes, *result.notes]
    (output / "results.txt").write_text("\n\n".join(text) + "\n", encoding="utf-8")

    for table in shown(result.tables):
        _print(table)
    for sentence in (*opening, *result.notes):
        click.echo(sentence)
    click.echo(f"Wrote {len(result.tables)} tables and results.txt to {output}.")
    if stale:
        click.echo(f"Left there by an earlier run, and not from these data: {', '.join(stale)}.")


def _print(table: "Shown") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for header, is_text in zip(table.headers, table.is_text, strict=True):
        grid.add_column(header, justify="left" if is_text else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table.title, style="bold")
    console.print(grid, "")
