"""What a feedback-learning file may not say: the right answers, and why each session ended."""

import numpy as np
import pandas as pd

from categorylab.analysis.criterion import JARECKI, Record
from categorylab.analysis.data.trials import feature_columns
from categorylab.analysis.errors import AnalysisError

WINDOW = JARECKI.window
# A session that stops this soon after first meeting the criterion was stopped by it.
PROMPTLY = 5


def stimulus_names(trials: pd.DataFrame) -> pd.Series:
    """The features as one text, such as 010."""
    groups = trials.groupby(feature_columns(trials))
    names = ["".join(str(int(x)) for x in np.atleast_1d(key)) for key in groups.size().index]
    return pd.Series(np.array(names)[groups.ngroup()], index=trials.index)


def with_most_likely(trials: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Add `stimulus`, `error` and, from everyone's feedback where it is absent, `most_likely`."""
    trials = trials.assign(stimulus=stimulus_names(trials))
    if "most_likely" not in trials or trials["most_likely"].isna().all():
        feedback = trials.dropna(subset="category")
        share = (feedback["category"] == "A").groupby(feedback["stimulus"]).mean()
        likely = (share[share != 0.5] > 0.5).map({True: "A", False: "B"})
        trials = trials.assign(most_likely=trials["stimulus"].map(likely))
        listed = [f"{label} for {', '.join(s.index)}" for label, s in likely.groupby(likely)]
        if tied := list(share.index[share == 0.5]):
            listed.append(f"neither for {', '.join(tied)}, where no choice is an error or right")
        notes.append(
            "The data do not give each stimulus's more likely class, so it was taken from the "
            f"feedback: {'; '.join(listed)}."
        )
    judged = (trials["phase"] == "learn") & trials["choice"].notna() & trials["most_likely"].notna()
    wrong = trials["choice"].isin(["A"]) != trials["most_likely"].isin(["A"])
    return trials.assign(error=wrong.astype(float).where(judged))


def with_criterion_window(
    trials: pd.DataFrame, window: int | None, notes: list[str]
) -> pd.DataFrame:
    """Fill `criterion_window` for those who ended by criterion: as told, as stored or as seen."""
    if window is not None:
        if window < 0:
            raise AnalysisError(f"The criterion's window cannot be {window} trials.")
        notes.append(
            f"As asked, everyone is taken to have ended by a criterion on the last {window} trials."
            if window
            else "As asked, nobody is taken to have ended by a learning criterion."
        )
        return trials.assign(criterion_window=float(window or np.nan))
    if "criterion_window" in trials:
        return trials

    ended = _ended_by_criterion(trials[trials["phase"] == "learn"])
    rule = (
        f"at most {JARECKI.max_errors} errors in the last {WINDOW} trials, and the last "
        f"{JARECKI.last_appearances} appearances of every stimulus right"
    )
    notes.append(
        f"The data do not say why sessions ended. {len(ended)} of "
        f"{trials['participant'].nunique()} stop where Jarecki et al.'s learning criterion is met "
        f"({rule}), and are taken to have ended by it."
        if ended
        else "The data do not say why sessions ended. They do not stop where Jarecki et al.'s "
        f"learning criterion is first met ({rule}), so nobody is taken to have ended by it."
    )
    return trials.assign(
        criterion_window=np.where(trials["participant"].isin(ended), WINDOW, np.nan)
    )


def seem_ended_by_criterion(trials: pd.DataFrame) -> int:
    """How many sessions `with_criterion_window` would take to have ended by criterion."""
    features = feature_columns(trials)
    columns = ["participant", "condition", "phase", *features, "category", "choice", "most_likely"]
    trials = trials.filter(columns)
    x = trials[features].to_numpy()
    if ((x != 0) & (x != 1)).any():
        return 0
    judged = (with_most_likely(own, []) for _, own in trials.groupby("condition"))
    return sum(len(_ended_by_criterion(own[own["phase"] == "learn"])) for own in judged)


def _ended_by_criterion(learning: pd.DataFrame) -> list[str]:
    """Good performance at the end is not enough: a study of fixed length has that too."""
    person = learning["participant"]
    right = learning["error"].fillna(0).to_numpy() == 0
    # The paper's own sessions ran on until there were at most three errors.
    stricter = JARECKI._replace(max_errors=JARECKI.max_errors - 1)
    met, prompt, lengths = [], 0, set()
    for participant, rows in person.groupby(person).indices.items():
        if (~right[rows[-WINDOW:]]).sum() > JARECKI.max_errors:  # which spares the slow loop
            continue
        stimuli, names = pd.factorize(learning["stimulus"].iloc[rows])
        records = [Record.empty(len(names))]
        for stimulus, is_right in zip(stimuli.tolist(), right[rows].tolist(), strict=True):
            records.append(JARECKI.after(records[-1], is_right, stimulus))
        if JARECKI.is_met(records[-1], len(rows)):
            met.append(participant)
            lengths.add(len(rows))
            earlier = range(WINDOW, len(records) - PROMPTLY)
            prompt += not any(stricter.is_met(records[n], n) for n in earlier)
    fixed_length = len(met) > 1 and len(lengths) == 1
    return met if 2 * prompt >= len(met) and not fixed_length else []
