"""`categorylab recover`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from categorylab.experiment_server.cli.planning import number, running_options, write_results
from categorylab.experiment_server.cli.population import options_but_model

if TYPE_CHECKING:
    import pandas as pd

TABLES = ("fits", "estimates", "parameters", "confusion")


@click.command("recover")
@click.argument("study")
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    metavar="NAME",
    help="As in `fit`. Give several for a confusion matrix.",
)
@click.option("-n", default=100, show_default=True, help="People simulated from each model.")
@options_but_model
@click.option("--free", multiple=True, metavar="NAME", help="Also vary and estimate this.")
@click.option("--loss", type=click.Choice(["mse", "likelihood"]), help="As in `fit`.")
@click.option(
    "--trials",
    type=int,
    metavar="N",
    help="Plankton: sessions of this fixed length. [default: as long as a typical learner's]",
)
@click.option("--include-excluded", is_flag=True, help="Also fit those who fail an exclusion rule.")
@running_options
def command(study: str, output: Path, **options: Any) -> None:
    """Simulate the recovery of parameters and of models.

    Each estimated parameter varies between people unless --fix or --vary sets it. Choices are
    sampled from P(A) on every task, as the fitter assumes, unless --choice-rule says otherwise.
    """
    from categorylab.analysis.report.recovery_figures import confusion_matrices, parameter_recovery
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.simulation.recovery import recover

    with progress_bar("Simulating and fitting") as progress:
        result = recover(study, progress=progress, **options)
    tables, figures = result.tables, {}
    assumed = [f"Simulation of {study}, seed {options['seed']}.", *result.assumptions]
    click.echo("\n".join(assumed))
    if "parameters" in tables:
        _show_parameters(tables["parameters"])
        figures["parameters"] = parameter_recovery(tables["estimates"], tables["parameters"])
    else:
        click.echo("No parameter was estimated, so there is none to recover.")
    if "confusion" in tables:
        _show_confusion(tables["confusion"])
        figures["confusion"] = confusion_matrices(tables["confusion"])
    for note in result.notes:
        click.echo(note)
    write_results(output, tables, figures, [*assumed, *result.notes], TABLES)


def _show_parameters(parameters: "pd.DataFrame") -> None:
    from categorylab.experiment_server.cli.terminal import print_table

    rows = list(parameters.drop_duplicates(["model", "parameter"]).itertuples())
    print_table(
        ["Model", "Parameter", "n", "Bias", "Median error", "r", "Rank r"],
        (
            [
                *(row.model, row.parameter, row.n),
                *(number(row.bias, "+.3g"), number(row.median_error, "+.3g")),
                *(number(row.correlation, ".2f"), number(row.rank_correlation, ".2f")),
            ]
            for row in rows
        ),
    )
    for row in rows:
        if row.note:
            click.echo(f"{row.model}, {row.parameter}: {row.note}.")


def _show_confusion(confusion: "pd.DataFrame") -> None:
    from categorylab.experiment_server.cli.terminal import print_table

    click.echo("\nThe model that fits best by BIC:")
    print_table(
        ["Simulated from", "n", *confusion["fitted"].unique()],
        (
            [truth, own["n"].iloc[0], *(number(share, ".0%") for share in own["best_bic"])]
            for truth, own in confusion.groupby("generated_by", sort=False)
        ),
    )
