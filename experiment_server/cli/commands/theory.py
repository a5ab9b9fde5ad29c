"""`categorylab theory`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from categorylab.experiment_server.cli.options import output_folder_option


@click.command()
@output_folder_option
@click.option(
    "--format",
    "kinds",
    type=click.Choice(["svg", "pdf", "png"]),
    multiple=True,
    default=("svg", "pdf"),
    show_default=True,
    help="Repeat for several.",
)
@click.option(
    "--learners",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    help="Simulated learners in each plankton environment.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def command(output: Path, kinds: tuple[str, ...], learners: int, seed: int) -> None:
    """Draw the papers' model figures.

    Hendrickson et al.'s Figs. 1–4, 8, 9 and 11, and Jarecki et al.'s Figs. 2–4 and A1, from the
    models alone, each with its numbers as CSV.
    """
    from categorylab.analysis.papers.theory import recipes
    from categorylab.analysis.parallel import Runner
    from categorylab.experiment_server.cli.terminal import progress_bar

    jobs = list(recipes(learners, seed).items())[::-1]  # The slowest start first.
    with progress_bar("Simulating and drawing") as progress:
        Runner(progress=progress).map(partial(_write, output.absolute(), kinds), jobs)
    click.echo(f"Wrote {len(jobs)} figures and their numbers to {output}.")


def _write(output: Path, kinds: tuple[str, ...], job: tuple[str, Any]) -> None:
    from categorylab.analysis.data.writing import write_csv
    from categorylab.analysis.papers.theory_figures import theory_figures
    from categorylab.analysis.report.style import save

    name, table = job[0], job[1]()
    save(dict(theory_figures({name: table}))[name], output, name, kinds)
    write_csv(table, output / f"{name}.csv")
