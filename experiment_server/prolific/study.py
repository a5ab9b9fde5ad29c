"""One study on Prolific: what the command, the dashboard and a notebook all call."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Row

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.changes import Unchanged, fingerprint, require_as_shown
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific import drafting, paying, places, submissions
from categorylab.experiment_server.prolific.api import Api, ProlificError
from categorylab.experiment_server.recruiting import rounds
from categorylab.experiment_server.recruiting.drafts import change_draft, stored_draft
from categorylab.experiment_server.recruiting.payments import amount, finishers, to_cents
from categorylab.experiment_server.storage.database import open_database


class ProlificStudy:
    """Needs CATEGORYLAB_PROLIFIC_TOKEN. Amounts are given in pounds or dollars."""

    def __init__(self, catalogue: Catalogue, name: str) -> None:
        self.catalogue, self.database, self.name = catalogue, catalogue.database, name
        self.api = Api()

    def draft(
        self, public_url: str, reward: str | float, minutes: int, **terms: Any
    ) -> drafting.Offer:
        """Make the draft, which costs nothing until it is published.

        `terms` are `budget`, `title`, `description`, `devices`, `max_minutes` and
        `screen_out_reward`.
        """
        chosen = drafting.Terms(public_url, reward, minutes, **terms)
        return drafting.draft(self.api, self.catalogue, self.name, chosen)

    def status(self) -> drafting.Offer:
        """The study's state on Prolific, and its cost."""
        known = self.stored()
        there = self.api.get("studies", known.prolific_id)
        n_places, reward = there["total_available_places"], round(there["reward"])
        costs = (self.api.cost(reward, n_places), known.screening_cents, known.budget_cents)
        return drafting.Offer(known.prolific_id, there["status"], n_places, reward, *costs)

    def publish(self, shown: str | None = None) -> None:
        """Publish the draft. This spends money, and does not ask."""
        if (now := self.status()).status != "UNPUBLISHED":
            raise Unchanged("the study is already published")
        require_as_shown(shown, now, "the draft")
        if now.total_cents > now.budget_cents:
            raise Unchanged(f"the draft now costs {amount(now.total_cents)}, past the budget")
        self.catalogue.study(self.name)  # a broken file would turn everyone away
        if self.catalogue.is_built_in(self.name):
            raise Unchanged("a built-in study takes only previews. Draft your own copy")
        places.transition(self.api, self.database, self.stored(), "PUBLISH", f"{now.places} places")

    def set_budget(self, budget: str | float, shown: str | None = None) -> None:
        """Set the most that places may cost, with fees and VAT. Those already added stay."""
        cents = to_cents(budget, "the budget", drafting.MOST_BUDGET)
        if cents == (before := self.stored().budget_cents):
            raise Unchanged(f"the budget is already {amount(cents)}")
        require_as_shown(shown, before, "the budget")
        changed: dict[str, Any] = {"budget_cents": cents, "checked_at": None}
        change_draft(self.database, self.name, "budget set", amount(cents), **changed)

    def sync(self) -> str | None:
        """Do once what a server does all the time. Returns what needs the researcher, if any."""
        known = self.stored()
        try:
            problem = places.keep_in_step(self.api, self.catalogue, known)
        except ProlificError as error:
            change_draft(self.database, self.name, problem=str(error))
            raise
        change_draft(self.database, self.name, problem=problem, checked_at=time.time())
        return problem

    def mismatches(self) -> submissions.Mismatches:
        """The submissions that have no finished session, and the reverse."""
        known = self.stored()
        listing = submissions.Listing(self.api, known.prolific_id)
        submissions.verify(self.api, self.database, known, listing)
        return submissions.mismatches(self.database, known, listing)

    def pay(
        self,
        confirm: Callable[[paying.Bill], bool],
        *,
        bonus: str | float = "",
        only_included: bool = False,
        resend: bool = False,
    ) -> list[rounds.Round]:
        """Pay each unpaid round, and a new one of those who wait, if `confirm` accepts its bill.

        Returns the rounds that are not yet wholly paid. `resend` sends overdue bonuses again.
        """
        database, name = self.database, self.name
        with database.read() as connection:
            anyone_waits = rounds.waiting(finishers(connection, name, "prolific"))
        new = anyone_waits and rounds.start_round(
            database, name, bonus, only_included=only_included
        )
        for round_ in self.unpaid_rounds():
            if resend and paying.overdue(round_):
                paying.order_again(database, name, round_.number)
            if round_.is_ordered:
                continue
            is_ordered = False
            try:
                if confirm(paying.bill(self.api, database, name, round_)):
                    paying.order(database, name, round_.number, fingerprint(round_))
                    is_ordered = True
            finally:
                # Left standing, it would keep its bonus when the researcher tries another.
                if round_.number == new and not is_ordered:
                    rounds.cancel_round(database, name, round_.number)
        for _ in range(2):  # the second time, to see the approvals
            paying.carry_out(self.api, database, name)
        return self.unpaid_rounds()

    def unpaid_rounds(self) -> list[rounds.Round]:
        with self.database.read() as connection:
            return [one for one in rounds.rounds(connection, self.name).values() if one.unpaid]

    def stored(self) -> Row:
        if (known := stored_draft(self.database, self.name)) is None:
            raise UserError(f"{self.name} has not been drafted on Prolific from this database.")
        return known

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()


def prolific(
    study: str, *, database: str | None = None, studies_folder: str | Path = "studies"
) -> ProlificStudy:
    """A study's side on Prolific, to `draft`, `publish`, `sync` and `pay`."""
    Api()  # before a database is made for nothing
    opened = open_database(database, create=True)
    return ProlificStudy(Catalogue(opened, Path(studies_folder)), study)
