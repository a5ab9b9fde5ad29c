"""What `power` and `recover` share: the options for running, and writing the results."""

import random
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from categorylab.experiment_server.cli.options import output_folder_option, studies_option

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

workers_option = click.option(
    "--workers", type=click.IntRange(1, 1024), help="Cores to use. [default: all]"
)
dask_option = click.option(
    "--dask", metavar="ADDRESS", help="Run on the cluster of this Dask scheduler."
)
_OPTIONS = [
    click.option(
        "--seed",
        type=int,
        default=lambda: random.randrange(1_000_000),
        help="Makes the run repeatable. [default: random, and printed]",
    ),
    workers_option,
    dask_option,
    studies_option,
    output_folder_option,
]


def running_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def write_results(
    output: Path,
    tables: Mapping[str, "pd.DataFrame"],
    figures: Mapping[str, "Figure"],
    sentences: Iterable[str],
    possible: Iterable[str],
) -> None:
    """`possible` names every table that the command can write, to point out stale ones."""
    from categorylab.analysis.data.writing import write_csv
    from categorylab.analysis.report.style import save

    output.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_csv(table, output / f"{name}.csv")
    for name, figure in figures.items():
        save(figure, output, name)
    (output / "assumptions.txt").write_text("\n".join(sentences) + "\n", encoding="utf-8")
    files = [*(f"{n}.csv" for n in tables), *(f"{n}.svg/.pdf" for n in figures), "assumptions.txt"]
    click.echo(f"Wrote to {output}: {', '.join(files)}.")
    if stale := [n for n in possible if n not in tables and (output / f"{n}.csv").exists()]:
        click.echo(f"Left there by an earlier run: {', '.join(stale)}.")


def number(value: float, form: str) -> str:
    """A dash where there is none."""
    return "–" if value != value else format(value, form)
