"""`categorylab fit`."""

from pathlib import Path
from typing import Any

import click

from categorylab.experiment_server.cli.options import name_values, output_folder_option
from categorylab.experiment_server.cli.sources import SourceOptions, source_options

OPTIONAL_FILES = (
    "comparison.csv",
    "comparison_summary.csv",
    "comparison_by_condition.csv",
    "predictions.csv",
)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


@click.command("fit")
@source_options
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    metavar="NAME",
    help="A built-in model, NAME:PARAMETER=V for a variant, or FILE.py:NAME for your own. "
    "Give several to compare them, each with its lapse and response scaling fitted.",
)
@click.option(
    "--fix", multiple=True, metavar="NAME=V", callback=name_values(float), help="Hold a parameter."
)
@click.option("--free", multiple=True, metavar="NAME", help="Search a parameter's whole range.")
@click.option(
    "--grid",
    multiple=True,
    metavar="NAME=V1,V2,…",
    callback=name_values(_numbers),
    help="Try these values.",
)
@click.option(
    "--loss",
    type=click.Choice(["mse", "likelihood"]),
    help="[default: the model's own; likelihood for several models]",
)
@click.option(
    "--skip-first",
    type=click.IntRange(0),
    metavar="N",
    help="Learn from the first N trials, but do not score them. "
    "[default: 1 for someone with a criterion_window, else 0]",
)
@click.option(
    "--skip-last",
    type=click.IntRange(0),
    metavar="N",
    help="Do not score the last N trials. [default: a person's criterion_window, else 0]",
)
@click.option("--pooled", is_flag=True, help="One set of parameters for everyone.")
@click.option("--pooled-by-condition", is_flag=True, help="One set for each condition.")
@click.option(
    "--predictions",
    is_flag=True,
    help="Also write predictions.csv: each category's probability on every trial.",
)
@output_folder_option
def command(
    source: SourceOptions,
    models: tuple[str, ...],
    pooled: bool,
    pooled_by_condition: bool,
    predictions: bool,
    output: Path,
    **options: Any,
) -> None:
    """Fit models to a study or a trial table, and compare them."""
    from categorylab.analysis.data.trials import keep_included
    from categorylab.analysis.data.writing import write_csv
    from categorylab.analysis.fitting import fit, prediction_table
    from categorylab.analysis.fitting.fitter import distinct_models
    from categorylab.analysis.fitting.notes import log_notes
    from categorylab.analysis.stats.comparison import compare, summarise
    from categorylab.experiment_server.cli.fit_display import (
        show_comparison,
        show_fits,
        show_scoring,
    )
    from categorylab.experiment_server.cli.terminal import progress_bar

    chosen = distinct_models(models)
    skips = options["skip_first"], options["skip_last"]
    trials, _ = keep_included(source.load().trials)
    log_notes(trials)
    with progress_bar("Fitting") as progress:
        fits = fit(
            trials,
            chosen,
            pooled="condition" if pooled_by_condition else pooled,
            progress=progress,
            **options,
        )
    tables = {"fits.csv": fits}
    if len(chosen) > 1:
        tables["comparison.csv"] = comparison = compare(fits)
        tables["comparison_summary.csv"] = summarise(comparison)
        tables["comparison_by_condition.csv"] = summarise(comparison, "condition")
    if predictions:
        tables["predictions.csv"] = prediction_table(trials, chosen, fits, *skips)
    output.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_csv(table, output / name)

    show_scoring(trials, *skips)
    show_fits(fits)
    if len(chosen) > 1:
        show_comparison(comparison, tables["comparison_by_condition.csv"])
    click.echo("Wrote " + ", ".join(str(output / name) for name in tables))
    # Tables of an earlier fit would pass for part of this one.
    for name in OPTIONAL_FILES:
        if name not in tables and (output / name).exists():
            click.echo(f"{output / name} is from an earlier fit.")
