from contextlib import closing
from typing import TYPE_CHECKING

import click

from categorylab.experiment_server.cli.options import (
    database_option,
    exclusion_settings,
    simulated_option,
)

if TYPE_CHECKING:
    from categorylab.experiment_server.dashboard.decisions import Rejudged


@click.command("exclusions")
@click.argument("study")
@click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="NAME=V",
    help="Change a setting of the study's [exclusions], such as accuracy=0.7.",
)
@simulated_option
@click.option("--apply", is_flag=True, help="Store the new verdicts, with an audit entry.")
@database_option
def command(
    study: str, changes: tuple[str, ...], simulated: bool, apply: bool, database: str | None
) -> None:
    """Run the exclusion rules again, and show who would change."""
    from categorylab.experiment_server.cli.terminal import print_table
    from categorylab.experiment_server.dashboard import decisions
    from categorylab.experiment_server.storage.database import open_database

    settings = exclusion_settings("set", changes)
    kind = "simulated" if simulated else "real"
    with closing(open_database(database)) as opened:
        judged = decisions.rejudge(opened, study, kind, settings)
        if apply:
            decisions.apply_verdicts(opened, study, kind, settings, judged)

    if changed := [one for one in judged if one.passes != one.passed]:
        print_table(["participant", "condition", "change", "rules"], map(_row, changed))
    before = sum(one.passed if one.override is None else one.override for one in judged)
    after = sum(one.passes if one.override is None else one.override for one in judged)
    click.echo(
        f"Of {len(judged)} {kind} participants who finished, {before} were included and {after} "
        f"{'are now' if apply else 'would be'}."
    )
    if not apply:
        click.echo("Nothing was stored; add --apply to store this.")
    elif settings:
        click.echo("Change the study file too: it decides for people who start from now on.")


def _row(one: "Rejudged") -> list[str]:
    change = "excluded -> included" if one.passes else "included -> excluded"
    if one.override is not None:
        change = f"stays {'included' if one.override else 'excluded'} by hand"
    rules = [
        verdict.rule
        + ("" if verdict.value is None else f" {verdict.value:.4g}")
        + ("" if verdict.threshold is None else f" (threshold {verdict.threshold:g})")
        for verdict in one.after
    ]
    return [one.participant, one.condition, change, "; ".join(rules)]
