import random
from pathlib import Path

import click

from categorylab.experiment_server.cli.options import database_option, studies_option
from categorylab.experiment_server.cli.population import population_options
from categorylab.experiment_server.simulation.population import Population


@click.command("simulate")
@click.argument("study")
@click.option("-n", required=True, type=click.IntRange(1, 100_000), help="How many participants.")
@click.option("--url", help="Take part over HTTP, at this running server.")
@population_options
@click.option("--seed", type=int, help="Makes the run repeatable. [default: random, and printed]")
@click.option(
    "--at-once",
    default=8,
    show_default=True,
    type=click.IntRange(1, 1000),
    help="With --url: how many take part at the same time.",
)
@click.option("--keep-quotas", is_flag=True, help="Turn them away once the cells are full.")
@click.option("--replace", is_flag=True, help="First delete the study's earlier simulated people.")
@database_option
@studies_option
def command(
    study: str,
    n: int,
    url: str | None,
    population: Population,
    seed: int | None,
    at_once: int,
    keep_quotas: bool,
    replace: bool,
    database: str | None,
    studies_folder: Path,
) -> None:
    """Let simulated participants take a study."""
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.simulation.run import EXCLUDED, simulate

    seed = random.randrange(1_000_000) if seed is None else seed
    with progress_bar("Simulating") as progress:
        outcomes = simulate(
            study,
            n,
            population,
            seed=seed,
            url=url,
            database=database,
            studies_folder=studies_folder,
            at_once=at_once,
            keep_quotas=keep_quotas,
            replace=replace,
            progress=progress,
        )
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    click.echo(f"Simulated participants of {study} (seed {seed}): {counts}.")
    click.echo("Add --simulated to export, fit, contrast or report to use them.")
    if outcomes[EXCLUDED]:
        click.echo("Analyses leave out the excluded ones, unless you add --include-excluded.")
