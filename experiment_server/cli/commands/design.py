from pathlib import Path

import click

from categorylab.experiment_server.cli.options import output_folder_option


@click.command("design")
@output_folder_option
@click.option(
    "--name", default="plankton-designed", show_default=True, help="The new study's name."
)
@click.option("--features", default=3, show_default=True, type=click.IntRange(2, 3))
@click.option(
    "--max-class-probability", type=float, metavar="P", help="Make no class likelier than this."
)
@click.option(
    "--min-frequency", default=0.05, show_default=True, help="Make no stimulus rarer than this."
)
@click.option(
    "--margin", default=0.02, show_default=True, help="Keep probabilities this far from a tie."
)
@click.option("--seed", default=0, show_default=True)
def command(
    output: Path,
    name: str,
    features: int,
    max_class_probability: float | None,
    min_frequency: float,
    margin: float,
    seed: int,
) -> None:
    """Find the plankton environment that tests independence best."""
    from categorylab.analysis.papers.jarecki.design import (
        search_environment,
        separation,
        under_independence,
    )
    from categorylab.designs import write_design
    from categorylab.experiment_server.cli.terminal import print_table

    environment = search_environment(
        features, max_class_probability, seed, min_frequency=min_frequency, margin=margin
    )
    file = write_design(environment, output, name)
    rows = environment.assign(cci=under_independence(environment)).itertuples(index=False)
    print_table(
        ("Stimulus", "P(s)", "P(A given s)", "Under independence"),
        (("".join(map(str, bits)), p, p_a, cci) for *bits, p, p_a, cci in rows),
    )
    click.echo(f"Separation: {separation(environment):.4f}")
    click.echo(f"Wrote {output / 'environment.csv'} and {file}.")
    click.echo(f"To run it: categorylab serve --studies {output}")
