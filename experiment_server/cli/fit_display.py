"""What `categorylab fit` prints."""

from collections.abc import Sequence

import click
import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import counted
from categorylab.analysis.fitting.hierarchy.group_fits import ADVICE, parts_of
from categorylab.analysis.fitting.scoring import fitted_by, scored
from categorylab.analysis.models import Model
from categorylab.analysis.report.numbers import probability, sampled_bayes_factor
from categorylab.experiment_server.cli.flags import with_flags
from categorylab.experiment_server.cli.terminal import print_table

MAX_ROWS = 40
MAX_NAMES = 8
MEASURES = ["n_trials", "mse", "accuracy", "log_likelihood", "cv_log_likelihood"]
COMPARED = ["best_aic", "best_bic", "bic_weight", "aic", "bic", "cv_log_likelihood"]
COMPARED += ["frequency", "protected_exceedance"]
HEADINGS = {
    "n_trials": "trials",
    "log_likelihood": "log L",
    "best_aic": "best by AIC",
    "best_bic": "best by BIC",
    "bic_weight": "weight",
    "cv_log_likelihood": "held-out log L",
    "protected_exceedance": "PXP",
    "aic": "AIC",
    "bic": "BIC",
}
DECIMALS = {
    "n_trials": 0,
    "mse": 4,
    "accuracy": 3,
    "log_likelihood": 1,
    "bic_weight": 3,
    "cv_log_likelihood": 1,
    "frequency": 2,
    "protected_exceedance": 3,
    "aic": 1,
    "bic": 1,
}


def show_scoring(
    trials: pd.DataFrame, skip_first: int | None, skip_last: int | None, score: Sequence[str]
) -> None:
    counts, says_why = trials["count"].to_numpy(), "criterion_window" in trials
    n, every = (
        counts[scored(trials, *skips)].sum() for skips in ((skip_first, skip_last, score), (0, 0))
    )
    ended = trials["participant"][trials["criterion_window"] > 0].nunique() if says_why else 0
    ends = {"first": (skip_first, "the first trial"), "last": (skip_last, "the criterion's window")}
    asked = [f"{end} {counted(skip, 'trial')}" for end, (skip, _) in ends.items() if skip]
    usual = [part for skip, part in ends.values() if skip is None]
    skipped = [f"everyone's {' and '.join(asked)}"] if asked else []
    if ended and usual:
        skipped.append(f"{' and '.join(usual)} of the {ended:,} who ended by criterion")
    if score:
        skipped.append(f"those outside {' and '.join(score)}")
    click.echo(
        f"Scored {n:,} of {counted(int(every), 'response')}: all but {', and '.join(skipped)}."
        if skipped
        else f"Scored every response, from the first trial to the last: {n:,}."
    )


def show_fits(fits: pd.DataFrame, models: Sequence[Model]) -> None:
    fits = fits.assign(participant=_labels(fits, ["participant", *fitted_by(fits)]))
    for model in models:
        rows = fits[fits["model"] == model.name]
        labels = [n for n, p in model.parameters_for(2).items() if p.scale == "category"]
        fitted = rows[rows["not_fitted"] == ""]
        unit = "pools" if rows["pooled"].iloc[0] else "participants"
        unit += f" by {rows['by'].iloc[0]}" if "by" in rows else ""
        loss = rows["loss"].iloc[0]
        click.secho(
            f"{model.name}: {len(fitted)} of {len(rows)} {unit} fitted by {loss}", bold=True
        )
        if len(fitted):
            _show_estimates(fitted, labels, each=len(fits) <= MAX_ROWS)
        _show_who("Flagged", fitted.set_index("participant")["flags"].str.split("; ").explode())
        if fitted["flags"].str.contains("floor").any():
            click.echo("The model all but rules out some choices; consider --free lapse.")
        _show_who("Not fitted", rows.set_index("participant")["not_fitted"])
        click.echo()


def _labels(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Such as "p7 block 2"."""
    named = ["" if name in ("participant", "condition") else f"{name} " for name in columns]
    rows = table[columns].itertuples(index=False)
    return [" ".join(f"{n}{value}" for n, value in zip(named, row, strict=True)) for row in rows]


def _show_estimates(fits: pd.DataFrame, labels: list[str], each: bool) -> None:
    parameters = fits.loc[:, "model":"n_trials"].iloc[:, 1:-1].dropna(axis="columns", how="all")
    ends = [f"{name}_{end}" for name in parameters for end in ("low", "high")]
    parameters = parameters.drop(columns=ends, errors="ignore")
    estimated = parameters.columns.isin(" ".join(fits["estimated"]).split())
    numbers = fits.set_index("participant").filter([*parameters.columns[estimated], *MEASURES])
    amounts = numbers.drop(columns=labels, errors="ignore")  # a feature's number has no mean
    if len(fits) > 1 and each:
        numbers = pd.concat([numbers, amounts.agg(["mean", "median"])])
    elif len(fits) > 1:
        numbers = amounts.agg(["mean", "median", "min", "max"])
    _show(numbers)
    held = parameters.loc[:, ~estimated].max()
    if len(held):
        click.echo("Held: " + ", ".join(f"{name} = {value:g}" for name, value in held.items()))


def _show_who(heading: str, reasons: pd.Series) -> None:
    for reason, who in reasons.groupby(reasons.to_numpy()):
        if reason:
            names = f": {', '.join(who.index)}" if len(who) <= MAX_NAMES else ""
            click.echo(f"{heading}, {reason} ({len(who)}{names})")


def show_comparison(comparison: pd.DataFrame, summary: pd.DataFrame) -> None:
    """Each condition apart, since its people may well follow another model."""
    groups = ["condition"] * (summary["condition"].nunique() > 1) + fitted_by(comparison)
    for group, rows in summary.groupby(
        np.array(_labels(summary, groups) or [""] * len(summary)), sort=False
    ):
        where = f" in {group}" * bool(group)
        if len(rows) < 2:
            click.echo(f"No comparison{where}: only {rows['model'].iloc[0]} could be fitted.")
            continue
        n = rows["participants"].iloc[0]
        title = f"Comparison of the {n} fitted by all{where}: mean BIC weight, total AIC and BIC"
        _show(rows.set_index("model").filter(COMPARED), title)
    if len(summary) > summary.groupby([*groups, "participants"]).ngroups:
        click.echo("PXP, the protected exceedance probability, is that no model is more common.")
    if summary.empty:
        click.echo("No comparison: it needs two or more models fitted to the same participants.")
    for note in filter(None, comparison["note"].unique()):
        click.echo(f"Caution: {note}.")


def show_strategies(best: pd.DataFrame) -> None:
    """Each person's best model in each part of the session."""
    if (by := fitted_by(best)) and best["participant"].nunique() <= MAX_ROWS:
        best = best.sort_values(by, kind="stable")
        parts = best.assign(part=_labels(best, by))
        table = parts.pivot(index="participant", columns="part", values="model")
        table = table[parts["part"].unique()].fillna("")
        print_table(["", *table.columns], table.itertuples(), "Best model by BIC")


def show_group(group: pd.DataFrame) -> None:
    """The hierarchical fit of each model, and of each part of the session."""
    for label, rows in group.groupby(np.array(_labels(group, parts_of(group))), sort=False):
        cells = [
            (
                *(r.parameter, r.quantity, r.condition, r.scale),
                *(_number("", value) for value in (r.estimate, r.low, r.high)),
                f"{r.ess:,}",
                "" if pd.isna(r.bayes_factor) else sampled_bayes_factor(r.bayes_factor),
                "" if pd.isna(r.p_holm) else probability(r.p_holm),
            )
            for r in rows.itertuples()
        ]
        headings = ["", "", "condition", "scale", "median", "2.5%", "97.5%", "ESS", "BF10", "p"]
        print_table(headings, cells, f"Hierarchical fit of {label.removeprefix('model ')}")
        if rows["p_holm"].notna().any():
            click.echo(
                "p is a rank test of people's own best fits, with Holm's correction. Unlike the "
                "Bayes factor, it does not assume that the model is right."
            )
        if not rows["converged"].all():
            click.secho(f"NOT CONVERGED: {rows['doubts'].iloc[0]}. {with_flags(ADVICE)}", bold=True)


def _show(numbers: pd.DataFrame, title: str = "") -> None:
    text = numbers.apply(lambda column: [_number(column.name, value) for value in column])
    print_table(["", *text.rename(columns=HEADINGS).columns], text.itertuples(), title)


def _number(name: str, value: float) -> str:
    if pd.isna(value):
        return ""
    if name in DECIMALS:
        return f"{value:.{DECIMALS[name]}f}"
    # A prior of .999999 is not a prior of 1.
    return f"{value:.6g}" if 0.9999 < value < 1 else f"{value:.4g}"
