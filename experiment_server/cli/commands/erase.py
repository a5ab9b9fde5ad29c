from contextlib import ExitStack

import click

from categorylab.experiment_server.cli.options import database_option
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS


@click.command("erase")
@click.argument("who", required=False)
@click.option(
    "--as",
    "meaning",
    type=click.Choice(["participant", *RECRUITERS]),
    help="What WHO is, where it could mean several people.",
)
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option(
    "--compact", is_flag=True, help="Only clear deleted rows out of the database's files."
)
@database_option
def command(
    who: str | None, meaning: str | None, yes: bool, compact: bool, database: str | None
) -> None:
    """Erase one person from every study, for good.

    WHO is a recruiter ID, or a participant's name such as p00012.
    """
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.dashboard.erasure import Person
    from categorylab.experiment_server.management import erase
    from categorylab.experiment_server.storage.tables import participant_name

    def confirm(person: Person) -> bool:
        for one in person.sessions:
            click.echo(
                f"{participant_name(one.id, one.kind)} in {one.study}: {one.n_trials} trials"
                + (", not marked as paid" if one.is_owed else "")
            )
        for study in person.lists:
            click.echo(f"An entry among the earlier participants of {study}")
        if person.mentions_stay:
            click.echo("This ID could be any word or number, so it stays in what others typed.")
        if not yes:
            click.confirm("Erase all this for good?", abort=True)
        working.enter_context(progress_bar("Erasing"))  # only now, or it would hide the question
        return True

    if (who is None) != compact:
        raise click.UsageError("Give either WHO or --compact.")
    with ExitStack() as working:
        if compact:
            working.enter_context(progress_bar("Compacting"))
        erase(who, meaning=meaning, database=database, confirm=confirm)
    click.echo(
        "Done."
        if compact
        else "Erased. Exports and backups that you took before still hold this person."
    )
