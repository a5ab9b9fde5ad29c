"""`categorylab fit`."""

from pathlib import Path
from typing import Any

import click

from categorylab.experiment_server.cli.options import output_folder_option
from categorylab.experiment_server.cli.sources import SourceOptions, source_options


def _numbers(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if name in found:
            raise click.BadParameter(f"{name} is given twice.")
        try:
            is_grid = option.name == "grid"
            found[name] = [float(v) for v in value.split(",")] if is_grid else float(value)
        except ValueError:
            raise click.BadParameter(
                f"write {option.metavar} with numbers, not {text!r}."
            ) from None
    return found


@click.command("fit")
@source_options
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    metavar="NAME",
    help="gcm, gcm-single-feature, bayesian, disc-lm, a variant such as bayesian-weak, or "
    "NAME:PARAMETER=V. Give several to compare them.",
)
@click.option("--fix", multiple=True, metavar="NAME=V", callback=_numbers, help="Hold a parameter.")
@click.option("--free", multiple=True, metavar="NAME", help="Search a parameter's whole range.")
@click.option(
    "--grid", multiple=True, metavar="NAME=V1,V2,…", callback=_numbers, help="Try these values."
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
    help="Also write predictions.csv: P(A) on every trial, and DISC-LM's belief.",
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
    from categorylab.analysis.fitting.categories import category_notes
    from categorylab.analysis.models import get_model
    from categorylab.analysis.stats.comparison import compare, summarise
    from categorylab.experiment_server.cli.fit_display import (
        show_comparison,
        show_fits,
        show_scoring,
    )
    from categorylab.experiment_server.cli.terminal import progress_bar

    chosen = [get_model(name) for name in dict.fromkeys(models)]
    skips = options["skip_first"], options["skip_last"]
    loaded = source.load()
    trials, _ = keep_included(loaded.trials)
    for note in category_notes(trials):
        click.echo(note)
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
        tables["comparison.csv"] = compare(fits)
        tables["comparison_summary.csv"] = summarise(tables["comparison.csv"])
    if predictions:
        tables["predictions.csv"] = prediction_table(trials, chosen, fits, *skips)
    output.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_csv(table, output / name)

    show_scoring(trials, *skips)
    show_fits(fits)
    if len(chosen) > 1:
        show_comparison(tables["comparison.csv"], tables["comparison_summary.csv"])
    click.echo("Wrote " + ", ".join(str(output / name) for name in tables))
    # Tables of an earlier fit would pass for part of this one.
    for name in ("comparison.csv", "comparison_summary.csv", "predictions.csv"):
        if name not in tables and (output / name).exists():
            click.echo(f"{output / name} is from an earlier fit.")
