"""What `categorylab fit` prints."""

import click
import pandas as pd

from experiment_server.cli.terminal import print_table

MAX_ROWS = 40
MAX_NAMES = 8
HEADINGS = {"n_trials": "trials", "log_likelihood": "log L"}
FORMATS = {"n_trials": ".0f", "mse": ".4f", "accuracy": ".3f", "log_likelihood": ".1f"}


def show_fits(fits: pd.DataFrame) -> None:
    for model, rows in fits.groupby("model", sort=False):
        fitted = rows[rows["not_fitted"] == ""]
        unit = "pools" if rows["pooled"].iloc[0] else "participants"
        loss = rows["loss"].iloc[0]
        click.secho(f"{model}: {len(fitted)} of {len(rows)} {unit} fitted by {loss}", bold=True)
        if len(fitted):
            _show_estimates(fitted, each=len(fits) <= MAX_ROWS)
        _show_who("Flagged", fitted.set_index("participant")["flags"].str.split("; ").explode())
        if fitted["flags"].str.contains("floor").any():
            click.echo("The model all but rules out some choices; consider --free lapse.")
        _show_who("Not fitted", rows.set_index("participant")["not_fitted"])
        click.echo()


def _show_estimates(fits: pd.DataFrame, each: bool) -> None:
    parameters = fits.loc[:, "model":"n_trials"].iloc[:, 1:-1].dropna(axis="columns", how="all")
    estimated = parameters.columns.isin(" ".join(fits["estimated"]).split())
    numbers = fits.set_index("participant")[[*parameters.columns[estimated], *FORMATS]]
    if len(fits) > 1 and each:
        numbers = pd.concat([numbers, numbers.agg(["mean", "median"])])
    elif len(fits) > 1:
        numbers = numbers.agg(["mean", "median", "min", "max"])
    print_table(
        ["", *(HEADINGS.get(name, name) for name in numbers)],
        ([label, *map(_number, row.index, row)] for label, row in numbers.iterrows()),
    )
    held = parameters.loc[:, ~estimated].max()
    if len(held):
        click.echo("Held: " + ", ".join(f"{name} = {value:g}" for name, value in held.items()))


def _show_who(heading: str, reasons: pd.Series) -> None:
    for reason, who in reasons.groupby(reasons.to_numpy()):
        if reason:
            names = f": {', '.join(who.index)}" if len(who) <= MAX_NAMES else ""
            click.echo(f"{heading}, {reason} ({len(who)}{names})")


def show_comparison(comparison: pd.DataFrame, summary: pd.DataFrame) -> None:
    if len(summary) < 2:
        click.echo("No comparison: it needs two or more models fitted to the same participants.")
        return
    n = summary["participants"].iloc[0]
    click.secho(f"Comparison over the {n} fitted by all these models; ties are shared", bold=True)
    print_table(
        ["", "best by\nAIC", "best by\nBIC", "mean BIC\nweight", "total\nAIC", "total\nBIC"],
        (
            [
                row.model,
                *(f"{round(count, 1):g}" for count in (row.best_aic, row.best_bic)),
                f"{row.bic_weight:.3f}",
                f"{row.aic:.1f}",
                f"{row.bic:.1f}",
            ]
            for row in summary.itertuples()
        ),
    )
    for note in filter(None, comparison["note"].unique()):
        click.echo(f"Caution: {note}.")


def _number(name: str, value: float) -> str:
    if pd.isna(value):
        return ""
    # A prior of .999999 is not a prior of 1.
    return format(value, FORMATS.get(name, ".6g" if 0.9999 < value < 1 else ".4g"))
