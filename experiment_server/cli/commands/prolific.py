from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from categorylab.experiment_server.cli.options import database_option, studies_option

if TYPE_CHECKING:
    from categorylab.experiment_server.prolific.drafting import Offer
    from categorylab.experiment_server.prolific.paying import Bill
    from categorylab.experiment_server.prolific.study import ProlificStudy

yes_option = click.option("--yes", is_flag=True, help="Do not ask.")


@click.group("prolific")
def command() -> None:
    """Draft, publish, fill and pay a study on Prolific.

    Needs an API token in CATEGORYLAB_PROLIFIC_TOKEN. Amounts are in pounds or dollars, as your
    workspace has them.
    """


def on_a_study(function: Callable[..., None]) -> Callable[..., None]:
    @click.argument("study")
    @database_option
    @studies_option
    @wraps(function)
    def opened(study: str, database: str | None, studies_folder: Path, **options: Any) -> None:
        from categorylab.experiment_server.prolific.study import prolific

        with prolific(study, database=database, studies_folder=studies_folder) as there:
            function(there, **options)

    return opened


@command.command()
@on_a_study
@click.option(
    "--public-url",
    required=True,
    envvar="CATEGORYLAB_PUBLIC_URL",
    metavar="URL",
    help="The address at which participants reach the server.",
)
@click.option("--reward", required=True, metavar="AMOUNT", help="For each person, such as 2.50.")
@click.option("--minutes", required=True, type=int, help="How long the study takes.")
@click.option("--budget", metavar="AMOUNT", help="Up to which places are added for exclusions.")
@click.option("--title", help="What Prolific lists. [default: the study's title]")
@click.option("--description", help="What people read on Prolific.")
@click.option(
    "--device",
    "devices",
    multiple=True,
    type=click.Choice(["desktop", "tablet", "mobile"]),
    help="May be repeated. [default: desktop]",
)
@click.option("--max-minutes", type=int, help="When Prolific times a person out.")
@click.option("--screen-out-reward", metavar="AMOUNT", help="[default: 0.14]")
def draft(there: "ProlificStudy", **terms: Any) -> None:
    """Make the draft, with a code for each ending. This publishes and costs nothing."""
    _show(there.draft(**{name: given for name, given in terms.items() if given not in (None, ())}))
    click.echo(f"The codes are stored in {there.database.url}, which the server must use too.")
    click.echo(f"Look it over on Prolific, then run: categorylab prolific publish {there.name}")


@command.command()
@on_a_study
@yes_option
def publish(there: "ProlificStudy", yes: bool) -> None:
    """Publish the draft, after showing its cost."""
    from categorylab.experiment_server.changes import fingerprint

    _show(offer := there.status())
    if offer.status == "UNPUBLISHED" and not yes:
        click.confirm("Publish it now?", abort=True)
    there.publish(fingerprint(offer))
    click.echo("Published. A server that has the token keeps it in step from now on.")


@command.command()
@on_a_study
@click.argument("amount")
def budget(there: "ProlificStudy", amount: str) -> None:
    """Set the most that places may cost, with fees and VAT."""
    there.set_budget(amount)
    _show(there.status())


@command.command()
@on_a_study
def sync(there: "ProlificStudy") -> None:
    """Verify arrivals and adjust the places once, as a server with the token does by itself."""
    click.echo(there.sync() or "In step.")


@command.command()
@on_a_study
def status(there: "ProlificStudy") -> None:
    """Show the cost, and the submissions and sessions that do not match."""
    from categorylab.experiment_server.storage.tables import participant_name

    _show(there.status())
    found = there.mismatches()
    for one, ending in found.without_session:
        code = f"the code for {ending}" if ending else "no known code"
        click.echo(f"Not finished here: {one.participant}, {one.status.lower()}, with {code}")
    for person in found.without_submission:
        name, there_is = participant_name(person.id, "real"), person.submission.lower()
        click.echo(f"No submission to approve: {name} ({there_is})")
    if problem := there.stored().problem:
        click.echo(problem)


@command.command()
@on_a_study
@click.option("--bonus", default="", metavar="AMOUNT", help="For each, on top of the task's own.")
@click.option("--only-included", is_flag=True, help="Give that bonus only to included people.")
@click.option("--resend", is_flag=True, help="Send again the bonuses that never appeared.")
@yes_option
def pay(there: "ProlificStudy", yes: bool, **options: Any) -> None:
    """Approve everyone who finished and pay their bonuses, after showing the total."""
    from categorylab.experiment_server.cli.terminal import progress_bar
    from categorylab.experiment_server.recruiting.payments import amount
    from categorylab.experiment_server.storage.tables import participant_name

    def confirm(bill: "Bill") -> bool:
        working.close()  # the bar would hide the question
        total = f"{amount(bill.total_cents)} {bill.currency}".strip()
        click.echo(
            f"Round {bill.round.number}: {bill.n_approvals} to approve for "
            f"{amount(bill.rewards_cents)}, and {bill.n_bonuses} bonuses of "
            f"{amount(bill.bonuses_cents)} in all. With fees and VAT: {total}."
        )
        is_agreed = yes or click.confirm("Pay this?")
        working.enter_context(progress_bar("Waiting for Prolific"))
        return is_agreed

    with ExitStack() as working:
        working.enter_context(progress_bar("Waiting for Prolific"))
        unpaid = there.pay(confirm, **options)
    for member in (member for round_ in unpaid for member in round_.unpaid):
        click.echo(f"{participant_name(member.session_id, 'real')}: {_waits_for(member)}")
    click.echo("Run this again to go on." if unpaid else "No round is waiting to be paid.")


def _waits_for(member: Any) -> str:
    if member.sent_at and not member.bonus_paid_at:
        return (
            "The bonus was sent, but has not appeared. After 30 minutes, --resend sends it again."
        )
    return member.problem or ("Not yet approved there." if member.ordered_at else "Not paid.")


def _show(offer: "Offer") -> None:
    from categorylab.experiment_server.recruiting.payments import amount

    click.echo(f"Prolific's study {offer.prolific_id}: {offer.status.lower()}")
    click.echo(
        f"{offer.places} places at {amount(offer.reward_cents)} cost {amount(offer.cost_cents)}, "
        "with fees and VAT."
    )
    if offer.screening_cents:
        click.echo(f"People who are screened out add at most {amount(offer.screening_cents)}.")
    else:
        click.echo("This workspace has no paid screening, so those screened out await your review.")
    has_room = offer.budget_cents > offer.total_cents
    advice = "up to that" if has_room else "only if you raise it"
    click.echo(f"The budget is {amount(offer.budget_cents)}. Exclusions add places {advice}.")
