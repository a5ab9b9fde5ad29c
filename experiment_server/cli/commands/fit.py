"""`categorylab fit`."""

from pathlib import Path
from typing import Any

import click

from categorylab.experiment_server.cli.options import (
    factor_option,
    name_values,
    output_folder_option,
)
from categorylab.experiment_server.cli.planning import dask_option, workers_option
from categorylab.experiment_server.cli.sources import SourceOptions, source_options

OPTIONAL_FILES = (
    "comparison.csv",
    "comparison_summary.csv",
    "comparison_by_condition.csv",
    "best_models.csv",
    "predictions.csv",
    "group.csv",
    "draws.csv",
    "bounds.svg",
    "bounds.pdf",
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
@click.option(
    "--score",
    multiple=True,
    metavar="COLUMN=V1,V2",
    help="Score only these rows. The model still learns from all.",
)
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="A fit for each value, such as each block."
)
@click.option("--pooled", is_flag=True, help="One set of parameters for everyone.")
@click.option("--pooled-by-condition", is_flag=True, help="One set for each condition.")
@click.option("--intervals", is_flag=True, help="Add each estimate's 95% interval.")
@click.option(
    "--cross-validate",
    type=int,
    metavar="K",
    help="Add the log-likelihood of held-out responses, over K folds.",
)
@click.option(
    "--hierarchical",
    is_flag=True,
    help="Shrink people toward their condition, and write group.csv: each parameter's difference "
    "between conditions, with its interval and Bayes factor.",
)
@factor_option
@click.option(
    "--steps",
    type=int,
    metavar="N",
    help="With --hierarchical: run the model at each of up to N steps a chain, or for 0 use a grid "
    "alone. [default: whichever suits the model]",
)
@click.option("--seed", default=0, show_default=True, help="For the folds and the draws.")
@click.option(
    "--predictions",
    is_flag=True,
    help="Also write predictions.csv: each category's probability on every trial.",
)
@workers_option
@dask_option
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
    from categorylab.analysis.fitting import prediction_table
    from categorylab.analysis.models import distinct_models
    from categorylab.analysis.stats.comparison import best_models, compare, summarise
    from categorylab.experiment_server.cli.fit_display import (
        show_comparison,
        show_fits,
        show_group,
        show_scoring,
        show_strategies,
    )
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.fitting import fit

    chosen = distinct_models(models)
    window = {name: options[name] for name in ("skip_first", "skip_last", "score")}
    loaded = source.load()
    pooling = "condition" if pooled_by_condition else pooled
    with progress_bar("Fitting") as progress:
        fits = fit(loaded, chosen, pooled=pooling, progress=progress, **options)
    trials, _ = keep_included(loaded.trials)
    tables = {"fits.csv": fits}
    if options["hierarchical"]:
        tables |= {"group.csv": fits.group, "draws.csv": fits.draws.reset_index()}
    if len(chosen) > 1:
        tables["comparison.csv"] = comparison = compare(fits)
        tables["comparison_summary.csv"] = summarise(comparison)
        tables["comparison_by_condition.csv"] = summarise(comparison, "condition")
        tables["best_models.csv"] = best_models(fits)
    if predictions:
        tables["predictions.csv"] = prediction_table(trials, chosen, fits, **window)
    output.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_csv(table, output / name)
    written = list(tables)
    if options["by"] and any(
        name.startswith("bound-") for name in fits.dropna(subset="bic")["model"]
    ):
        from categorylab.analysis.report.bound_figures import plot_bounds
        from categorylab.analysis.report.style import save

        written += [
            path.name for path in save(plot_bounds(trials, fits, **window), output, "bounds")
        ]

    show_scoring(trials, **window)
    show_fits(fits, chosen)
    if len(chosen) > 1:
        show_comparison(comparison, tables["comparison_by_condition.csv"])
        show_strategies(tables["best_models.csv"])
    if options["hierarchical"]:
        show_group(fits.group)
    click.echo("Wrote " + ", ".join(str(output / name) for name in written))
    # Files of an earlier fit would pass for part of this one.
    for name in OPTIONAL_FILES:
        if name not in written and (output / name).exists():
            click.echo(f"{output / name} is from an earlier fit.")
