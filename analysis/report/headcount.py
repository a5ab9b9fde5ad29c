"""How the numbers of people who started, are excluded and are analysed add up."""

import pandas as pd


def headcount_notes(trials: pd.DataFrame, participants: pd.DataFrame | None) -> list[str]:
    """A sentence if exclusions in the trial table do not account for everyone not analysed."""
    people = trials[["participant", "included"]].drop_duplicates("participant")
    responded = trials[["choice", "rating"]].notna().any(axis=1)
    analysed = trials.loc[responded & trials["included"], "participant"].nunique()
    silent, absent = int(people["included"].sum()) - analysed, 0
    if participants is not None:
        absent = int((~participants["participant"].astype(str).isin(people["participant"])).sum())
    if not (silent or absent):
        return []
    parts = {
        "excluded with trials in the data": int((~people["included"]).sum()),
        "with no trials at all": absent,
        "included but with no response to analyse": silent,
    }
    return [
        f"Of {len(people) + absent:,} {'in the data' if participants is None else 'who started'}, "
        f"{analysed:,} can be analysed and {sum(parts.values()):,} cannot: "
        f"{', '.join(f'{n:,} {who}' for who, n in parts.items() if n)}."
    ]
