"""The participants' flow and demographics, as tables and in words."""

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.headcount import Headcount
from categorylab.analysis.report.numbers import listed, number, percent, short

GENDERS = {
    "woman": ("woman", "women"),
    "man": ("man", "men"),
    "other": ("person of another gender", "people of another gender"),
    "unsaid": ("who preferred not to say",) * 2,
    "not reported": ("who did not answer",) * 2,
}


def flow(people: Headcount) -> pd.DataFrame:
    everyone = people.everyone
    stages = [("In the data" if people.participants is None else "Started", len(everyone))]
    if "status" in everyone:
        stages.append(("Finished", int((everyone["status"] == "finished").sum())))
    stages.append(("Excluded", people.n))
    stages += [(f"Excluded: {reason}", n) for reason, n in people.reasons.items()]
    left_out = everyone[~everyone["participant"].isin(people.analysed["participant"])]
    if everyone["condition"].nunique() > 1:
        by_condition = left_out["condition"].value_counts().sort_index()
        stages += [(f"Excluded from {condition}", n) for condition, n in by_condition.items()]
    stages.append(("Analysed", len(people.analysed)))
    by_condition = people.analysed["condition"].value_counts().sort_index()
    if len(by_condition) > 1:
        stages += [(f"Analysed: {condition}", n) for condition, n in by_condition.items()]
    return pd.DataFrame(stages, columns=["stage", "n"])


def demographics(analysed: pd.DataFrame, simulated: bool) -> pd.DataFrame:
    rows = []
    if len(ages := _numbers(analysed, "age")):
        rows += [
            ("Age, n reported", short(len(ages))),
            ("Age, M (SD)", f"{number(ages.mean(), 1)} ({number(ages.std(), 1)})"),
            ("Age, median", short(ages.median())),
            ("Age, range", f"{short(ages.min())}–{short(ages.max())}"),
        ]
    rows += [
        (f"Gender: {gender}", f"{n} ({percent(n / len(analysed), 0)})")
        for gender, n in _genders(analysed).items()
    ]
    if len(seconds := _numbers(analysed, "duration_s")) and not simulated:
        rows.append(("Minutes taken, median", number(seconds.median() / 60, 1)))
    return pd.DataFrame(rows, columns=["measure", "value"])


def in_words(people: Headcount, simulated: bool) -> Markup:
    sentences = ["All participants were simulated."] * simulated + [str(people)]
    if len(sizes := people.analysed["condition"].value_counts().sort_index()) > 1:
        sentences.append(f"That left {listed([f'{n:,} in {c}' for c, n in sizes.items()])}.")
    if len(ages := _numbers(people.analysed, "age")) > 1:
        sentences.append(
            Markup(
                "Those who gave their age were {} to {} years old (<i>M</i> = {}, <i>SD</i> = {})."
            ).format(
                *map(short, (ages.min(), ages.max())), number(ages.mean(), 1), number(ages.std(), 1)
            )
        )
    if len(genders := _genders(people.analysed)):
        counts = [f"{n:,} {GENDERS.get(g, (f'“{g}”',) * 2)[n != 1]}" for g, n in genders.items()]
        sentences.append(f"The sample had {listed(counts)}.")
    return Markup(" ").join(sentences)


def _numbers(people: pd.DataFrame, column: str) -> pd.Series:
    if column not in people:
        return pd.Series(dtype=float)
    return pd.to_numeric(people[column], errors="coerce").dropna().astype(float)


def _genders(people: pd.DataFrame) -> pd.Series:
    if "gender" not in people or people["gender"].isna().all():
        return pd.Series(dtype=int)
    genders = people["gender"].astype("string").replace("", pd.NA)
    return genders.fillna("not reported").value_counts()
