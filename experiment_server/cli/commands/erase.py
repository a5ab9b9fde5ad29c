from contextlib import closing

import click

from categorylab.experiment_server.cli.options import database_option


@click.command("erase")
@click.argument("who", required=False)
@click.option(
    "--as",
    "meaning",
    type=click.Choice(["participant", "prolific", "sona", "connect", "plain"]),
    help="What WHO is, where it could mean several people.",
)
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--compact", is_flag=True, help="Only clear deleted rows out of SQLite's files.")
@database_option
def command(
    who: str | None, meaning: str | None, yes: bool, compact: bool, database: str | None
) -> None:
    """Erase one person from every study, for good.

    WHO is a recruiter ID, or a participant's name such as p00012.
    """
    from categorylab.experiment_server.dashboard import erasure
    from categorylab.experiment_server.storage.database import open_database
    from categorylab.experiment_server.storage.tables import participant_name

    if (who is None) != compact:
        raise click.UsageError("Give either WHO or --compact.")
    with closing(open_database(database)) as opened:
        if who is None:
            erasure.compact(opened)
            click.echo("Done.")
            return
        with opened.read() as connection:
            person = erasure.find_person(connection, who, meaning)
        for one in person.sessions:
            unpaid = one.kind == "real" and one.finished_at and not one.paid_at
            click.echo(
                f"{participant_name(one.id, one.kind)} in {one.study}: {one.n_trials} trials"
                + (", not marked as paid" if unpaid else "")
            )
        for study in person.lists:
            click.echo(f"An entry among the earlier participants of {study}")
        if not yes:
            click.confirm("Erase all this for good?", abort=True)
        erasure.erase(opened, person)
    click.echo("Erased. Exports and backups that you took before still hold this person.")
