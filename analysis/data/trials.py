"""The trial table: its columns, its rules and its canonical form."""

import re
from functools import lru_cache
from itertools import takewhile

import numpy as np
import pandas as pd

from categorylab.analysis.data import cells
from categorylab.analysis.data.cells import BadCell, refuse, shown
from categorylab.analysis.data.headcount import Headcount, responded
from categorylab.analysis.errors import AnalysisError

BEFORE_FEATURES = ("participant", "condition", "trial", "phase")
AFTER_FEATURES = ("category", "choice", "rating", "count", "rt_ms", "included")
# These are checked where a table has them, and are not added where it has not.
OPTIONAL = ("stage", "block", "item", "confidence", "rt_lost")
LETTERS = tuple("ABCDEFGHIJKL")
KINDS = ("study", "learn", "test")
PHASES = {kind: kind for kind in KINDS} | {"learning": "learn", "training": "learn"}
PHASES |= {"transfer": "test"}
CATEGORIES = {letter.lower(): letter for letter in LETTERS}
CHOICES = CATEGORIES | dict.fromkeys(("not-a", "not a", "not_a"), "not-A")
ONE_CONDITION = "all"

_LABEL = '`labels={"A": "YOURS"}`.'
_NO_VALUE = (
    "every trial needs a value here. Fill it in, or leave out rows that are not trials with "
    '`keep="COLUMN=VALUE"`.'
)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def is_feature(name: object) -> bool:
    return re.fullmatch(r"x[1-9][0-9]*", str(name)) is not None


@lru_cache(maxsize=4096)
def is_standard(name: str) -> bool:
    return name in (*BEFORE_FEATURES, *AFTER_FEATURES, *OPTIONAL) or is_feature(name)


def feature_columns(trials: pd.DataFrame) -> list[str]:
    return sorted(filter(is_feature, trials.columns), key=lambda name: int(name[1:]))


def categories(trials: pd.DataFrame) -> list[str]:
    """A, B, … up to the last category that is shown or chosen."""
    used = {*trials["category"].unique(), *trials["choice"].unique()}.intersection(LETTERS)
    return list(LETTERS[: LETTERS.index(max(used, default="A")) + 1])


def require_features(trials: pd.DataFrame) -> list[str]:
    """The feature columns, for an analysis that needs every stimulus's coordinates."""
    features = feature_columns(trials)
    lacking = trials[features].isna().any(axis=1) | (not features)
    if lacking.any() or not features:
        items = trials.loc[lacking, "item"].unique()
        raise AnalysisError(
            f"A model needs the features x1, x2, … of every stimulus, and {len(items):,} of the "
            f"items have none, such as {', '.join(items[:3])}. Give them in a table, with `items=`."
        )
    return features


def prepare_trials(table: pd.DataFrame) -> pd.DataFrame:
    """The checked table with every standard column, sorted by participant and trial."""
    try:
        return canonical(table)
    except BadCell as fault:
        raise fault.located(lambda row: f"Row {table.index[row]}") from None


def keep_included(table: pd.DataFrame) -> tuple[pd.DataFrame, Headcount]:
    """The included participants' trials, and who is left out."""
    trials = prepare_trials(table)
    if trials["included"].all():
        return trials, Headcount(trials)
    return trials[trials["included"]].reset_index(drop=True), Headcount(trials)


def is_export(table: pd.DataFrame) -> bool:
    return {"study", "study_version", "design", "simulated"} <= set(table)


def summary(trials: pd.DataFrame) -> str:
    """One line in which a misread file shows."""

    def some(names: list[str], one: str, many: str) -> str:
        listed = f" ({', '.join(names[:12])}{', …' * (len(names) > 12)})" if names else ""
        return f"{len(names):,} {one if len(names) == 1 else many}{listed}"

    spans = [f"{x} {trials[x].min():.4g} to {trials[x].max():.4g}" for x in feature_columns(trials)]
    n = trials["count"].groupby(trials["phase"]).sum()
    return (
        f"Read {counted(trials['participant'].nunique(), 'participant')}, "
        f"{some(cells.in_order(trials['condition']), 'condition', 'conditions')}, "
        f"{some(spans, 'feature', 'features')}, "
        f"{some(sorted(trials['category'].dropna().unique()), 'category', 'categories')}; "
        f"{n.get('study', 0):,} study, {n.get('learn', 0):,} learn and {n.get('test', 0):,} test "
        "trials."
    )


def unanswered(trials: pd.DataFrame) -> pd.Series:
    """The rows of a canonical table that ask for a response and have none."""
    return (trials["phase"] != "study") & ~responded(trials)


def canonical(table: pd.DataFrame) -> pd.DataFrame:
    """`prepare_trials`, but raising BadCell, for a caller that knows where the rows came from."""
    _check_columns(table)
    # An export has the columns of its widest version, which those of another leave empty.
    fewest = 0 if "item" in table and len(table) else 1
    while len(features := feature_columns(table)) > fewest and table[features[-1]].isna().all():
        table = table.drop(columns=features[-1])
    trials = _typed(table.reset_index(drop=True))
    person = pd.factorize(trials["participant"], sort=True)[0]
    _check_people(trials, person)
    _check_phases(trials, has_feedback="category" in table)
    _check_choices(trials)
    if "trial" not in trials:
        trials["trial"] = trials.groupby(person).cumcount() + 1
    standard = [*BEFORE_FEATURES, *feature_columns(trials), *AFTER_FEATURES]
    trials = trials[standard + [name for name in trials if name not in standard]]
    return _in_order(trials, person)


def _check_columns(table: pd.DataFrame) -> None:
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise AnalysisError(f"Two columns are called `{name}`. Rename or remove one.")
    require_columns(table, ", ".join(map(str, table.columns)))


def require_columns(table: pd.DataFrame, present: str) -> None:
    features = [f"x{d + 1}" for d in range(max("item" not in table, len(feature_columns(table))))]
    further = {
        "participant": " If this is one person's file, call it after them and give its folder.",
        "x1": ' If a column has a digit for each feature, as in 011, give `columns={"x": "YOURS"}`.'
        " If one names the stimulus, give a table of features with `items=`, or go without "
        'features with `columns={"item": "YOURS"}`.',
    }
    for name in ("participant", *features):
        if name not in table:
            raise AnalysisError(
                f"There is no column `{name}`, only {present}. Name yours with "
                f'`columns={{"{name}": "YOURS"}}`.{further.get(name, "")}'
            )


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    def column(name: str) -> pd.Series:
        return table[name] if name in table else pd.Series(np.nan, table.index, name=name)

    def category(name: str, allowed: dict[str, str], listed: str) -> pd.Series:
        cure = f"{{}} is not {listed}. Correct it, or say which it is with " + _LABEL
        return cells.labels(column(name), allowed, cure)

    typed = {"participant": cells.names(table["participant"])}
    condition = cells.names(column("condition"))
    typed["condition"] = condition if condition.notna().any() else condition.fillna(ONE_CONDITION)
    for values in typed.values():
        refuse(values.isna(), values, _NO_VALUE)
    typed |= {
        name: cells.names(table[name]) for name in ("stage", "item", "rt_lost") if name in table
    }
    unnamed = typed.get("item", column("item")).isna()
    for name in feature_columns(table):
        typed[name] = cells.numbers(table[name])
        refuse(typed[name].isna() & unnamed, typed[name], _NO_VALUE)
    if not feature_columns(table):
        refuse(unnamed, column("item"), _NO_VALUE)
    typed |= {
        "category": category("category", CHOICES, "a category from A to L, or not-A"),
        "choice": category("choice", CHOICES, "a category from A to L, or not-A"),
        "rating": cells.numbers(column("rating")),
        "count": cells.whole_numbers(column("count"), default=1),
        "rt_ms": cells.numbers(column("rt_ms")),
        "included": cells.flags(column("included"), default=True),
    }
    if "confidence" in table:
        typed["confidence"] = cells.numbers(table["confidence"])
    for name in filter(typed.__contains__, ("rating", "confidence")):
        refuse(
            (typed[name] < 0) | (typed[name] > 1),
            typed[name],
            "{} is not a probability from 0 to 1. "
            f'Read percentages with `divide={{"{name}": 100}}`.',
        )
    if "rt_lost" in table:
        typed["rt_ms"] = typed["rt_ms"].mask(typed["rt_lost"].notna())
    if "block" in table:
        try:
            typed["block"] = cells.whole_numbers(table["block"], empty=True)
        except BadCell:  # Some labs name their blocks.
            typed["block"] = cells.names(table["block"])
    refuse(typed["count"] < 0, typed["count"], "a count cannot be {}. Correct it.")
    if "trial" in table:
        typed["trial"] = cells.whole_numbers(table["trial"])
    if "most_likely" in table:
        typed["most_likely"] = category("most_likely", CHOICES, "a category from A to L, or not-A")
    if "criterion_window" in table:
        typed["criterion_window"] = cells.numbers(table["criterion_window"])
    if "simulated" in table:
        typed["simulated"] = cells.flags(table["simulated"], default=False)

    cure = '{} is not study, learn or test. Say which it is with `labels={"test": "YOURS"}`.'
    trials = table.assign(**typed, phase=cells.labels(column("phase"), PHASES, cure))
    if trials["phase"].hasnans:
        if trials["phase"].notna().any():
            blank = trials["phase"].isna() & trials["category"].isna() & ~responded(trials)
            refuse(blank, trials["phase"], _NO_VALUE)
        kind = np.where(trials["category"].isna(), 2, responded(trials))
        inferred = pd.array(list(KINDS), dtype="str").take(kind)
        trials["phase"] = trials["phase"].fillna(pd.Series(inferred))
    return trials


def _check_people(trials: pd.DataFrame, person: np.ndarray) -> None:
    first_row = np.unique(person, return_index=True)[1][person]
    _check_same(
        trials["condition"],
        first_row,
        "A participant has one condition. Correct it, give people who share an ID their own, or "
        'take one condition at a time with `keep="condition=NAME"`.',
    )
    _check_same(
        trials["included"],
        first_row,
        "A participant is included or excluded as a whole. To leave out one response, empty it.",
    )
    if "simulated" in trials:
        _check_same(
            trials["simulated"],
            np.zeros_like(person),
            'Simulated and real participants never mix. Choose with `keep="simulated=false"`.',
        )


def _check_same(column: pd.Series, first_row: np.ndarray, rule: str) -> None:
    codes = pd.factorize(column)[0]
    if (differs := codes != codes[first_row]).any():
        row = int(differs.argmax())
        other = int(first_row[row])
        problem = f"{shown(column.iloc[row])} differs from {shown(column.iloc[other])}. {rule}"
        raise BadCell(row, str(column.name), problem, other)


def _check_phases(trials: pd.DataFrame, has_feedback: bool) -> None:
    """A learn row has no category where the feedback did not give it away."""
    is_study, is_test = trials["phase"] == "study", trials["phase"] == "test"
    refuse(
        (is_study if has_feedback else ~is_test) & trials["category"].isna(),
        trials["category"],
        "a study or learn row needs the label that was shown. Fill it in, name its column with "
        '`columns={"category": "YOURS"}`, or make the phase test.',
    )
    for response in ("choice", "rating"):
        refuse(
            is_study & trials[response].notna(),
            trials[response],
            "a study row has no response, yet here is {}. Make the phase learn or test.",
        )
    refuse(
        ~is_test & (trials["count"] != 1),
        trials["count"],
        "only a test row can stand for {} trials. Write one row for each presentation.",
    )


def _check_choices(trials: pd.DataFrame) -> None:
    """Keys such as F and J must not pass for the sixth and the tenth category."""
    chosen = set(trials["choice"].unique())
    shown_ones = set(trials["category"].unique()) if chosen.intersection(LETTERS[2:]) else set()
    in_a_row = takewhile({"A", "B", *shown_ones, *chosen}.__contains__, LETTERS)
    last = max(shown_ones.intersection(LETTERS).union(in_a_row))
    if beyond := [letter for letter in LETTERS if letter > last and letter in chosen]:
        refuse(
            trials["choice"].isin(beyond),
            trials["choice"],
            "{} is chosen, but is not one of the categories. Correct it, or say which it is with "
            + _LABEL,
        )


def _in_order(trials: pd.DataFrame, person: np.ndarray) -> pd.DataFrame:
    number = trials["trial"].to_numpy()
    next_person = np.diff(person)
    if ((next_person > 0) | (next_person == 0) & (np.diff(number) > 0)).all():
        return trials
    order = np.lexsort((number, person))
    repeated = (np.diff(person[order]) == 0) & (np.diff(number[order]) == 0)
    if repeated.any():
        earlier, row = map(int, order[repeated.argmax() :][:2])
        problem = (
            f"participant {shown(trials['participant'].iloc[row])} has trial {number[row]} twice. "
            'Remove the copy, or number the rows in file order with `columns={"trial": ""}`.'
        )
        raise BadCell(row, "trial", problem, earlier)
    return trials.take(order).reset_index(drop=True)
