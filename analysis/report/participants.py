"""The participants' flow and demographics, as tables and in words."""

import pandas as pd
from markupsafe import Markup

from categorylab.analysis.data.headcount import Headcount
from categorylab.analysis.report.numbers import filled, listed, number, paragraph, say

GENDERS = {
    "woman": ("woman", "women"),
    "man": ("man", "men"),
    "other": ("person of another gender", "people of another gender"),
    "unsaid": ("who preferred not to say",) * 2,
    "not reported": ("who did not answer",) * 2,
}
AGES = {
    "Age, n reported": "{count:short}",
    "Age, M (SD)": "{mean:number.1} ({std:number.1})",
    "Age, median": "{median:short}",
    "Age, range": "{min:short}–{max:short}",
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
    ages = _ages(analysed)
    rows = [(name, filled(cell, **ages)) for name, cell in AGES.items() if ages["count"]]
    rows += [
        (f"Gender: {g}", f"{n} ({n / len(analysed):.0%})") for g, n in _genders(analysed).items()
    ]
    if len(seconds := _numbers(analysed, "duration_s")) and not simulated:
        rows.append(("Minutes taken, median", number(seconds.median() / 60, 1)))
    return pd.DataFrame(rows, columns=["measure", "value"])


def in_words(people: Headcount, simulated: bool) -> Markup:
    sentences = ["All participants were simulated."] * simulated + [str(people)]
    if len(sizes := people.analysed["condition"].value_counts().sort_index()) > 1:
        sentences.append(f"That left {listed([f'{n:,} in {c}' for c, n in sizes.items()])}.")
    if (ages := _ages(people.analysed))["count"] > 1:
        said = "Those who gave their age were {min:short} to {max:short} years old "
        sentences.append(
            say(said + "(<i>M</i> = {mean:number.1}, <i>SD</i> = {std:number.1}).", **ages)
        )
    if len(genders := _genders(people.analysed)):
        counts = [f"{n:,} {GENDERS.get(g, (f'“{g}”',) * 2)[n != 1]}" for g, n in genders.items()]
        sentences.append(f"The sample had {listed(counts)}.")
    return paragraph(sentences)


def _ages(people: pd.DataFrame) -> pd.Series:
    return _numbers(people, "age").describe().rename({"50%": "median"})


def _numbers(people: pd.DataFrame, column: str) -> pd.Series:
    return pd.to_numeric(pd.Series(people.get(column)), errors="coerce").dropna().astype(float)


def _genders(people: pd.DataFrame) -> pd.Series:
    if "gender" not in people or people["gender"].isna().all():
        return pd.Series(dtype=int)
    genders = people["gender"].astype("string").replace("", pd.NA)
    return genders.fillna("not reported").value_counts()
