"""`categorylab power`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from categorylab.experiment_server.cli.flags import with_flags
from categorylab.experiment_server.cli.planning import number, running_options, write_results
from categorylab.experiment_server.cli.population import population_options

if TYPE_CHECKING:
    import pandas as pd

TABLES = ("power", "recruitment", "conditions", "replications")
TABLES_OF_LENGTH = ("trials_to_criterion", "precision", "sessions")
ADJUSTED = (
    "The error of a percentage is Agresti and Coull's: it adds two successes and two failures, so "
    "that even 0% and 100% stay uncertain. More --replications make it smaller."
)


def _sizes(ctx: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(size) for size in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"write whole numbers like 50,100,200, not {text!r}") from None


@click.command("power")
@click.argument("study")
@click.option(
    "-n",
    "sizes",
    metavar="N1,N2,…",
    callback=_sizes,
    help="People who start, in all conditions together. [default: ¼, ½, 1 and 2 times the quotas]",
)
@click.option(
    "--parameter",
    metavar="NAME",
    help="Look for a difference in this parameter of the model, as `fit --hierarchical` does.",
)
@click.option(
    "--replications",
    type=int,
    help="Simulated studies and, except for lines, people in each condition's pool. "
    "[default: 1000; with --parameter, 200]",
)
@click.option("--threshold", default=3.0, show_default=True, help="The Bayes factor that counts.")
@click.option("--target", default=0.8, show_default=True, help="The power to recruit for.")
@click.option("--null", is_flag=True, help="Generate every condition as the first of its kind.")
@population_options
@click.option(
    "--critical-range",
    type=(float, float),
    metavar="LOW HIGH",
    help="Lines: the values to compare, as in `contrast`.",
)
@click.option(
    "--prior-scale", type=float, metavar="R", help="Lines: as in `contrast`. [default: 0.5]"
)
@click.option(
    "--seconds-a-trial",
    type=float,
    metavar="S",
    help="The pace, which decides who meets a time limit. "
    "[default: 6 for plankton, else as simulated]",
)
@running_options
def command(study: str, output: Path, **options: Any) -> None:
    """Simulate what a study will find, and the n it needs.

    The chance of a Bayes factor for a difference between conditions, against one, and in the
    wrong direction; and the trials to criterion.
    """
    from categorylab.analysis.report.power_figures import completion_curves, power_curves
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.simulation.power import power, usual_replications

    if options["replications"] is None:
        options["replications"] = usual_replications(options["parameter"])
    given = {name: value for name, value in options.items() if value is not None}
    with progress_bar("Simulating") as progress:
        result = power(study, progress=progress, **given)
    tables = result.tables
    assumed = [
        f"Simulation of {study}: {given['replications']:,} replications, seed {given['seed']}.",
        *result.assumptions,
    ]
    click.echo("\n".join(assumed))
    figures = {}
    if "power" in tables:
        _show_conditions(tables["conditions"])
        _show_evidence(tables["power"], tables["recruitment"])
        figures["power"] = power_curves(tables["power"], given["target"])
    if "sessions" in tables and (result.kind == "length" or _lengths_vary(tables["sessions"])):
        _show_lengths(tables["trials_to_criterion"], tables["precision"])
        figures["trials_to_criterion"] = completion_curves(tables["sessions"])
    notes = list(map(with_flags, result.notes))
    for note in notes:
        click.echo(note)
    write_results(output, tables, figures, [*assumed, *notes], TABLES + TABLES_OF_LENGTH)


def _lengths_vary(sessions: "pd.DataFrame") -> bool:
    stayed = sessions[sessions["ended_by"] != "dropout"]
    return stayed["missed"].any() or stayed.groupby("condition")["n_trials"].nunique().max() > 1


def _with_error(share: float, error: float) -> str:
    return f"{100 * share:.1f} ±{100 * error:.1f}"


def _show_conditions(conditions: "pd.DataFrame") -> None:
    from categorylab.experiment_server.cli.terminal import print_table

    print_table(
        ["Condition", "Drop out", "Excluded", "Mean", "SD between people"],
        (
            [
                *(row.condition, number(row.dropped_out, ".1%"), number(row.excluded, ".1%")),
                *(number(row.mean, ".3f"), number(row.sd_between_people, ".3f")),
            ]
            for row in conditions.itertuples()
        ),
    )


def _show_evidence(power: "pd.DataFrame", recruitment: "pd.DataFrame") -> None:
    from categorylab.experiment_server.cli.terminal import print_table

    threshold, by = power["threshold"].iloc[0], ["response_type", "comparison"]
    click.echo(
        f"Chances in percent, ± one Monte Carlo standard error, of a Bayes factor of {threshold:g} "
        f"or more for a difference, or of 1/{threshold:g} or less against one."
    )
    click.echo(ADJUSTED)
    needs = recruitment.groupby(by)
    for (kind, comparison), own in power.groupby(by, sort=False):
        real, difference = own["truth"].iloc[0] == "effect", 100 * own["difference"].iloc[-1]
        size = f", by {difference:+.1f} points" if difference == difference else ""
        if kind == "parameter":
            size = size and f", by an estimated {difference / 100:+.2f}"
        truth = f"the conditions differ{size}" if real else "the null is true"
        click.secho(f"\n{comparison} ({kind}s): {truth}", bold=True)
        print_table(
            ["Model", "Recruited", "Compared", "For", "Against", "Misleading"],
            (
                [
                    *(row.model, f"{row.n:,}", f"{row.compared:,.0f}"),
                    _with_error(row.p_for, row.p_for_se),
                    _with_error(row.p_against, row.p_against_se),
                    _with_error(row.p_misleading, row.p_misleading_se),
                ]
                for row in own.itertuples()
            ),
        )
        for need in needs.get_group((kind, comparison)).itertuples():
            side = "for" if real else "against"
            what = "a difference" if kind == "parameter" else need.model
            click.echo(f"{need.target:.0%} chance of evidence {side} {what}: {need.advice}.")
    click.echo()


def _show_lengths(summary: "pd.DataFrame", precision: "pd.DataFrame") -> None:
    from categorylab.experiment_server.cli.terminal import print_table

    print_table(
        ["Condition", "Mean trials", "SD", "Median", "90% within", "Miss it, %"],
        (
            [
                row.condition,
                f"{row.mean_trials:.0f} ±{row.mean_trials_se:.0f}"
                if row.mean_trials_se >= 0
                else "too few reach it",
                *(number(row.sd_trials, ".0f"), number(row.median_trials, ".0f")),
                f"{row.trials_5:.0f} to {row.trials_95:.0f}" if row.trials_5 >= 0 else "–",
                _with_error(row.missed, row.missed_se),
            ]
            for row in summary.itertuples()
        ),
    )
    click.echo("Of those who miss no criterion; ± is one Monte Carlo standard error.")
    click.echo(ADJUSTED)
    print_table(
        ["Recruited", "Condition", "Included", "95% margin of mean trials"],
        (
            [row.n, row.condition, number(row.included, ".1f"), number(row.margin_trials, ".0f")]
            for row in precision.itertuples()
        ),
    )
