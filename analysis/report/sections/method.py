"""The Method section, from the study's own description or else from its trials."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.data.headcount import Headcount
from categorylab.analysis.data.trials import categories, counted, feature_columns
from categorylab.analysis.report import participants
from categorylab.analysis.report.numbers import listed, significant
from categorylab.analysis.report.section import Pictures, Section
from categorylab.analysis.report.tables import Layout, shown
from categorylab.analysis.stats.stages import staged

LAYOUTS = {
    "flow": Layout("Participant flow", {"Step": "{stage}", "n": "{n:short}"}),
    "demographics": Layout(
        "Demographics of the analysed participants", {"Item": "{measure}", "Value": "{value}"}
    ),
    "seeds": None,
}
_KINDS = {"learn": "a response and then feedback", "test": "a response without feedback"}


@dataclass(frozen=True)
class Description:
    """What a study's file says, as plain paragraphs."""

    design: Sequence[str] = ()
    stimuli: Sequence[str] = ()
    procedure: Sequence[str] = ()
    exclusions: Sequence[str] = ()
    pictures: Sequence[Pictures] = ()


def people_tables(people: Headcount, simulated: bool) -> dict[str, pd.DataFrame]:
    tables = {
        "flow": participants.flow(people),
        "demographics": participants.demographics(people.analysed, simulated),
    }
    if "seed" in people.everyone:
        tables["seeds"] = people.everyone[["participant", "seed"]]
    return {name: table for name, table in tables.items() if len(table)}


def sections(people: Headcount, simulated: bool, study: Description | None) -> list[Section]:
    study = study or _from_trials(people.trials)
    tables = shown(people_tables(people, simulated), LAYOUTS)
    return [
        Section(
            "Participants", paragraphs=[participants.in_words(people, simulated)], tables=tables
        ),
        Section("Design", paragraphs=study.design),
        Section("Stimuli", paragraphs=study.stimuli, pictures=study.pictures),
        Section("Procedure", paragraphs=study.procedure),
        Section("Exclusion rules", paragraphs=study.exclusions),
    ]


def _from_trials(trials: pd.DataFrame) -> Description:
    conditions, features = in_order(trials["condition"]), feature_columns(trials)
    design = f"There were {len(conditions)} conditions, between participants: {listed(conditions)}."
    spans = [
        f"{x} from {' to '.join(map(significant, trials[x].agg(['min', 'max'])))}" for x in features
    ]
    if features and trials[features].isin([0, 1]).all(axis=None):
        spans = [counted(len(features), "binary feature")]
    n_stimuli = len(trials[features or ["item"]].drop_duplicates())
    varied = f", which varied in {listed(spans)}" if spans else ""
    letters = categories(trials)
    stimuli = (
        f"The data hold {n_stimuli:,} different "
        f"{'stimulus' if n_stimuli == 1 else 'stimuli'}{varied}."
        + f" The categories were {listed(letters)}."
        * (len(letters) > 1)
    )
    parts = []
    if len(examples := trials[trials["phase"] == "study"]):
        parts.append(f"studied {_each(examples, 'labelled example')}")
    rows = staged(trials).groupby(["phase", "stage"])
    for (phase, name), stage in sorted(rows, key=lambda found: found[1]["trial"].median()):
        parts.append(f"did {_each(stage, 'trial')} of {name} ({_KINDS[phase]})")
    procedure = (
        f"Participants {listed(parts)}. This is read from the trials, as the data did not come "
        "with a study file."
    )
    return Description([design] * (len(conditions) > 1), [stimuli], [procedure])


def _each(rows: pd.DataFrame, noun: str) -> str:
    n = rows.groupby("participant")["count"].sum()
    return f"{n.min():,} to " * int(n.min() < n.max()) + counted(int(n.max()), noun)
