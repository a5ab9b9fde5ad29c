"""Who started, who was left out and why, and who was analysed."""

from collections import Counter

import pandas as pd

from categorylab.analysis.data.trials import counted
from categorylab.analysis.papers.contrast import is_simulated
from categorylab.analysis.report.numbers import listed, number, percent, short

NOT_GIVEN = "no reason given"


class Participants:
    """From the export's participants table where there is one, and otherwise from the trials."""

    def __init__(self, trials: pd.DataFrame, table: pd.DataFrame | None) -> None:
        own = trials.drop_duplicates("participant")
        responded = trials.loc[trials[["choice", "rating"]].notna().any(axis=1), "participant"]
        self.everyone = (own if table is None else table).astype({"participant": str})
        self.knows_starters = table is not None
        analysed = own.loc[
            own["included"] & own["participant"].isin(responded.unique()), "participant"
        ]
        is_analysed = self.everyone["participant"].isin(analysed)
        self.analysed = self.everyone[is_analysed]
        left_out = self.everyone[~is_analysed].to_dict("records")
        # Whoever is let in despite an exclusion can still have nothing to analyse.
        let_in = set(own.loc[own["included"], "participant"])
        self.reasons = Counter(
            "no responses" if person["participant"] in let_in else _reason(person)
            for person in left_out
        )

    def flow(self) -> pd.DataFrame:
        stages = [("Started" if self.knows_starters else "In the data", len(self.everyone))]
        if "status" in self.everyone:
            stages.append(("Finished", int((self.everyone["status"] == "finished").sum())))
        stages.append(("Excluded", self.reasons.total()))
        stages += [(f"Excluded: {reason}", n) for reason, n in self.reasons.most_common()]
        stages.append(("Analysed", len(self.analysed)))
        by_condition = self.analysed["condition"].value_counts().sort_index()
        if len(by_condition) > 1:
            stages += [(f"Analysed: {condition}", n) for condition, n in by_condition.items()]
        return pd.DataFrame(stages, columns=["stage", "n"])

    def demographics(self) -> pd.DataFrame:
        rows, ages, genders = [], self._numbers("age"), self._genders()
        if len(ages):
            rows += [
                ("Age, n reported", short(len(ages))),
                ("Age, M (SD)", f"{number(ages.mean(), 1)} ({number(ages.std(), 1)})"),
                ("Age, median", short(ages.median())),
                ("Age, range", f"{short(ages.min())}–{short(ages.max())}"),
            ]
        rows += [
            (f"Gender: {gender}", f"{n} ({percent(n / len(self.analysed), 0)})")
            for gender, n in genders.items()
        ]
        if len(seconds := self._numbers("duration_s")) and not is_simulated(self.analysed):
            rows.append(("Minutes taken, median", number(seconds.median() / 60, 1)))
        return pd.DataFrame(rows, columns=["measure", "value"])

    def sentence(self) -> str:
        verb = "who started" if self.knows_starters else "in the data"
        text = f"Of {counted(len(self.everyone), 'participant')} {verb}, "
        if self.reasons:
            reasons = [f"{reason}: {n:,}" for reason, n in self.reasons.most_common()]
            text += f"we excluded {self.reasons.total():,} ({', '.join(reasons)}) and analysed "
        else:
            text += "we excluded none and analysed "
        text += f"{len(self.analysed):,}."
        if len(ages := self._numbers("age")) > 1:
            text += (
                f" Those who gave their age were {short(ages.min())} to {short(ages.max())} years "
                f"old (median {short(ages.median())})."
            )
        if len(genders := self._genders()):
            text += f" By gender, there were {listed([f'{n} {g}' for g, n in genders.items()])}."
        return text

    def _numbers(self, column: str) -> pd.Series:
        if column not in self.analysed:
            return pd.Series(dtype=float)
        return pd.to_numeric(self.analysed[column], errors="coerce").dropna().astype(float)

    def _genders(self) -> pd.Series:
        if "gender" not in self.analysed or self.analysed["gender"].isna().all():
            return pd.Series(dtype=int)
        genders = self.analysed["gender"].astype("string").replace("", pd.NA)
        return genders.fillna("not reported").value_counts()


def _reason(person: dict) -> str:
    """One reason a person, so that the flow adds up."""
    reason, status = person.get("exclusion_reason"), person.get("status")
    if isinstance(reason, str) and reason:
        return reason.split("; ")[0]
    if isinstance(status, str) and status != "finished":
        return status
    return "no responses" if person.get("included", True) else NOT_GIVEN
