from typing import Any

import click

from categorylab.experiment_server.cli.options import (
    database_option,
    exclusion_settings,
    simulated_option,
)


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
    from categorylab.experiment_server.cli.terminal import print_table, progress_bar
    from categorylab.experiment_server.management import exclusions

    settings = exclusion_settings("set", changes)
    kind = "simulated" if simulated else "real"
    with progress_bar("Judging"):
        judged = exclusions(study, settings, simulated=simulated, apply=apply, database=database)
    if len(changed := judged[judged["passes"] != judged["passed"]]):
        print_table(
            ["participant", "condition", "change", "rules"], map(_row, changed.itertuples())
        )
    before, after = judged["was_included"].sum(), judged["included"].sum()
    click.echo(
        f"Of {len(judged)} {kind} participants who finished, {before} were included and {after} "
        f"{'are now' if apply else 'would be'}."
    )
    if not apply:
        click.echo("Nothing was stored; add --apply to store this.")
    elif settings:
        click.echo("Change the study file too: it decides for people who start from now on.")


def _row(one: Any) -> list[str]:
    change = "excluded -> included" if one.passes else "included -> excluded"
    if one.included == one.was_included:
        change = f"stays {'included' if one.included else 'excluded'} by hand"
    return [one.participant, one.condition, change, one.rules]
