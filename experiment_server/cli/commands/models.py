"""`categorylab models`."""

import click

from categorylab.experiment_server.cli.sources import SourceOptions, source_options

RARE = ("one category", "ratings")


@click.command("models")
@source_options
def command(source: SourceOptions) -> None:
    """List the models and their parameters, and say which apply to SOURCE."""
    from categorylab.analysis.fitting import list_models

    trials = source.load().trials if source.name else None
    table, reasons = list_models(trials), dict[str, list[str]]()
    for name, rows in table.groupby("model", sort=False):
        first = rows.iloc[0]
        if first.get("applies_to") == 0:
            reasons.setdefault(first["why_not"], []).append(name)
            continue
        click.echo(f"{click.style(name, bold=True)}  {first['description']}".rstrip())
        if first.get("why_not"):
            click.echo(f"  Applies to {first['applies_to']:,} only; {first['why_not']}.")
        fitted, held = [], []
        for row in rows.itertuples():
            where = f" with {row.needs}" * bool(trials is None and row.needs in RARE)
            if row.fitted:
                fitted.append(f"{row.parameter} ({row.low:g} to {row.high:g}){where}")
            else:
                held.append(f"{row.parameter} = {row.default:g}{where}")
        click.echo(f"  Fitted: {', '.join(fitted) or 'nothing'}\n  Held: {', '.join(held)}")
    for reason, names in reasons.items():
        click.echo(f"Not for these data, as {reason}: {', '.join(names)}")


next(parameter for parameter in command.params if parameter.name == "source").required = False
