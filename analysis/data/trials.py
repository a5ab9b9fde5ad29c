"""The trial table: its columns, its rules and its canonical form."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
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

_LABEL = 'Correct it, or say which it is with `labels={"A": "YOURS"}`.'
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


def prepare_trials(table: pd.DataFrame) -> pd.DataFrame:
    """The checked table with every standard column, sorted by participant and trial."""
    if len(twice := table.columns[table.columns.duplicated()]):
        raise AnalysisError(f"Two columns are called `{twice[0]}`. Rename or remove one.")
    require_columns(table, ", ".join(map(str, table.columns)))
    # An export has the columns of its widest version, which those of another leave empty.
    fewest = 0 if "item" in table and len(table) else 1
    while len(features := feature_columns(table)) > fewest and table[features[-1]].isna().all():
        table = table.drop(columns=features[-1])
    trials = _typed(table)
    person = pd.factorize(trials["participant"], sort=True)[0]
    _check_people(trials, person)
    _check_phases(trials, has_feedback="category" in table)
    _check_choices(trials)
    return _in_order(trials, person).reset_index(drop=True)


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


def _categories(column: pd.Series) -> pd.Series:
    return cells.labels(column, CHOICES, "{} is not a category from A to L, or not-A. " + _LABEL)


def _phases(column: pd.Series) -> pd.Series:
    cure = '{} is not study, learn or test. Say which it is with `labels={"test": "YOURS"}`.'
    return cells.labels(column, PHASES, cure)


def _probabilities(column: pd.Series) -> pd.Series:
    values = cells.numbers(column)
    cure = f'Read percentages with `divide={{"{column.name}": 100}}`.'
    refuse((values < 0) | (values > 1), values, "{} is not a probability from 0 to 1. " + cure)
    return values


def _blocks(column: pd.Series) -> pd.Series:
    try:
        return cells.whole_numbers(column, empty=True)
    except BadCell:  # Some labs name their blocks.
        return cells.names(column)


_NAMES = ("participant", "condition", "stage", "item", "rt_lost")
_TYPES: dict[str, Callable[[pd.Series], pd.Series]] = {
    **dict.fromkeys(("category", "choice", "most_likely"), _categories),
    **dict.fromkeys(("rating", "confidence"), _probabilities),
    **dict.fromkeys(("rt_ms", "criterion_window"), cells.numbers),
    "trial": cells.whole_numbers,
    "phase": _phases,
    "block": _blocks,
    "count": partial(cells.whole_numbers, default=1),
    "included": partial(cells.flags, default=True),
    "simulated": partial(cells.flags, default=False),
}


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    features, empty = feature_columns(table), pd.Series(np.nan, table.index)
    columns = dict.fromkeys([*BEFORE_FEATURES, *features, *AFTER_FEATURES], empty) | dict(table)

    def convert(types: dict[str, Callable[[pd.Series], pd.Series]]) -> None:
        columns.update({k: to(columns[k].rename(k)) for k, to in types.items() if k in columns})

    # A row that is no trial gets its own advice, before any other fault of it.
    convert(dict.fromkeys(_NAMES, cells.names) | dict.fromkeys(features, cells.numbers))
    if columns["condition"].isna().all():
        columns["condition"] = columns["condition"].fillna(ONE_CONDITION)
    unnamed = columns.get("item", empty).isna().to_numpy()
    for name in ("participant", "condition", *(features or ["item"])):
        lacking = columns[name].isna().to_numpy()
        refuse(lacking & unnamed if name in features else lacking, columns[name], _NO_VALUE)
    if "trial" not in table:
        columns["trial"] = empty.groupby(columns["participant"].array).cumcount() + 1
    convert(_TYPES)
    trials = pd.DataFrame(columns, copy=False)
    refuse(trials["count"] < 0, trials["count"], "a count cannot be {}. Correct it.")
    if "rt_lost" in trials:
        trials["rt_ms"] = trials["rt_ms"].mask(trials["rt_lost"].notna())
    if (unsaid := trials["phase"].isna()).any():
        kind = np.where(trials["category"].isna(), 2, responded(trials))
        if not unsaid.all():
            refuse(unsaid & (kind == 2) & ~responded(trials), trials["phase"], _NO_VALUE)
        trials["phase"] = trials["phase"].mask(unsaid, pd.array(KINDS, dtype="str").take(kind))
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
        both = column.iloc[[differs.argmax(), first_row[differs.argmax()]]]
        raise BadCell(
            column.name, f"{' differs from '.join(map(shown, both))}. {rule}", *both.index
        )


def _check_phases(trials: pd.DataFrame, has_feedback: bool) -> None:
    """A learn row has no category where the feedback did not give it away."""
    is_study, is_test = ((trials["phase"] == kind).to_numpy() for kind in ("study", "test"))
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
        problem = "{} is chosen, but is not one of the categories. " + _LABEL
        refuse(trials["choice"].isin(beyond), trials["choice"], problem)


def _in_order(trials: pd.DataFrame, person: np.ndarray) -> pd.DataFrame:
    number = trials["trial"].to_numpy()
    next_person = np.diff(person)
    if ((next_person > 0) | (next_person == 0) & (np.diff(number) > 0)).all():
        return trials
    order = np.lexsort((number, person))
    repeated = (np.diff(person[order]) == 0) & (np.diff(number[order]) == 0)
    if repeated.any():
        earlier, row = order[repeated.argmax() :][:2]
        problem = (
            f"participant {shown(trials['participant'].iloc[row])} has trial {number[row]} twice. "
            'Remove the copy, or number the rows in file order with `columns={"trial": ""}`.'
        )
        raise BadCell("trial", problem, *trials.index[[row, earlier]])
    return trials.take(order)
