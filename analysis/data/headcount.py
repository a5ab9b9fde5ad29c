"""Who started, who is left out and why, and who is analysed."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd


def responded(trials: pd.DataFrame) -> pd.Series:
    answered = trials["choice"].notna() | trials["rating"].notna()
    return answered | trials["said_old"].notna() if "said_old" in trials else answered


@dataclass(frozen=True, eq=False, repr=False)
class Headcount:
    """`participants` is an export's table of everyone who started, where there is one."""

    trials: pd.DataFrame
    participants: pd.DataFrame | None = None

    @cached_property
    def everyone(self) -> pd.DataFrame:
        """A row a person, with `left_out`: one reason each, so that the numbers add up."""
        own = self.trials.drop_duplicates("participant")
        included = set(own.loc[own["included"], "participant"])
        analysed = included.intersection(
            self.trials.loc[responded(self.trials), "participant"].unique()
        )
        people = own if self.participants is None else self.participants
        people = people.astype({"participant": str})
        known = people.filter(["participant", "exclusion_reason", "status", "included"])

        def reason(person: dict[str, Any]) -> str:
            if person["participant"] in included:
                return "" if person["participant"] in analysed else "no responses"
            if isinstance(given := person.get("exclusion_reason"), str) and given:
                return given.split("; ")[0]
            if isinstance(status := person.get("status"), str) and status != "finished":
                return status
            return "no responses" if person.get("included", True) else "no reason given"

        return people.assign(left_out=list(map(reason, known.to_dict("records"))))

    @property
    def analysed(self) -> pd.DataFrame:
        return self.everyone[self.everyone["left_out"] == ""]

    @property
    def reasons(self) -> dict[str, int]:
        return dict(Counter(filter(None, self.everyone["left_out"])).most_common())

    @property
    def n(self) -> int:
        """How many are left out."""
        return sum(self.reasons.values())

    def __repr__(self) -> str:
        total = len(self.everyone)
        where = "in the data" if self.participants is None else "who started"
        reasons = ", ".join(f"{reason}: {n:,}" for reason, n in self.reasons.items())
        return (
            f"Of {total:,} participant{'s' * (total != 1)} {where}, we excluded "
            f"{f'{self.n:,} ({reasons})' if self.n else 'none'} and analysed {total - self.n:,}."
        )
