"""From another lab's words for categories, phases and conditions to ours."""

import json
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.data import cells
from categorylab.analysis.data.cells import EMPTY, folded, in_order, refuse
from categorylab.analysis.data.trials import (
    CATEGORIES,
    CHOICES,
    LETTERS,
    PHASES,
    is_export,
    is_standard,
)
from categorylab.analysis.errors import AnalysisError

Labels = Mapping[str, str | int | Sequence[str | int]]
# For each column, our words by their folded spelling. A timeout is an empty choice.
OURS = {
    "category": CHOICES,
    "most_likely": CHOICES,
    "choice": CHOICES | {"timeout": ""},
    "phase": PHASES,
}
_TEST = re.compile("test|transfer|generali[sz]ation")


def with_our_labels(
    table: pd.DataFrame, labels: Labels, notes: list[str], in_part: bool = False
) -> pd.DataFrame:
    """Letters are ours if they run on from A, unlike keys such as F and J.

    A table that may be `in_part` of a study can lack some of them.
    """
    held = {name: _words(table[name]) for name in OURS if name in table}
    words = _by_column(labels, held)
    written = table
    table = table.assign(**{name: _relabelled(table[name], words[name]) for name in words})
    if "" in words.get("choice", {}).values() and "category" in table and "phase" not in table:
        # With its choice emptied, a time-out would pass for an example that asked for none.
        asked, taught = (written[name].map(_word) != "" for name in ("choice", "category"))
        table["phase"] = (
            pd.Series("test", table.index).mask(taught, None).mask(asked & taught, "learn")
        )
    shown, chosen = (
        _words(table[name]) if name in words else held.get(name, set())
        for name in ("category", "choice")
    )
    if len(shown) == 1 < len(held["category"]) and chosen - shown - {"not-a"}:
        raise AnalysisError(
            "The labels make one category of all, since they apply to `category` and `choice` "
            f"alike. {_advice(held['category'], held.get('choice', set()))}"
        )
    shown, chosen = ({w for w in some if CHOICES.get(w) != "not-A"} for some in (shown, chosen))
    used = shown | chosen
    gaps = is_export(table) or (in_part and (len(used) < 2 or used & {"a", "b"}))
    if used <= set(list(CATEGORIES)[: None if gaps else max(len(used), 2)]):
        return table
    if len(shown) > len(LETTERS):
        raise AnalysisError(f"There are {len(shown):,} categories, and at most 12 can be read.")
    named_some = any(ours in LETTERS for own in words.values() for ours in own.values())
    if chosen and chosen <= shown and not named_some:
        own = dict(zip(in_order(shown), LETTERS, strict=False))
        notes.append(f"Read {', '.join(f'{word} as {ours}' for word, ours in own.items())}.")
        named = [name for name in held if name != "phase"]
        return table.assign(**{name: _relabelled(table[name], own) for name in named})
    ours = set(list(CATEGORIES)[: max(len(shown), 2)])
    column, unknown = ("choice", chosen - ours) if shown <= ours else ("category", shown - ours)
    if column == "category" and 0 < len(chosen & shown) == len(chosen) - 1 >= len(shown):
        column, unknown = "choice", chosen - shown
    wrong = table[column].map(_word, na_action="ignore").isin(unknown)
    advice = _advice(held.get("category", set()), held.get("choice", set()) - {"not-a"})
    refuse(wrong, table[column], "{} is not one of the categories. " + advice)
    return table


def with_choices(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Between two categories, being right or wrong says which was chosen."""
    if "choice" in table or "rating" in table or not {"correct", "category"} <= set(table):
        return table
    category = table["category"].map(_word, na_action="ignore")
    pair = in_order(_words(table["category"]))
    if len(pair) != 2:
        raise AnalysisError(
            f"`correct` gives the choice only between two categories, and there are {len(pair)}. "
            'Name the column of choices with `columns={"choice": "YOURS"}`.'
        )
    is_right, answered = (cells.flags(table["correct"], default) for default in (False, True))
    answered = answered == is_right
    refuse(answered & ~category.isin(pair), table["category"], "`correct` needs a category here.")
    other = category.map(dict([pair, pair[::-1]]))
    notes.append("The choices follow from `category` and `correct`.")
    return table.assign(choice=category.where(is_right, other).where(answered).astype("str"))


def refuse_answer_keys(table: pd.DataFrame) -> None:
    """Without `phase`, a test row that carries the right answer would pass for feedback."""
    if "phase" in table or "category" not in table:
        return
    for name in table:
        values = table[name].unique() if name == "stage" or not is_standard(name) else []
        tests = [v for v in values[:20] if isinstance(v, str) and _TEST.match(v.casefold())]
        if tests and len(values) > 1:
            refuse(
                table[name].isin(tests) & (table["category"].map(_word) != ""),
                table[name],
                "{} looks like a test row, but it has a category and would be read as learning "
                f'with feedback. If it had none, give `columns={{"phase": "{name}"}}`; if it had, '
                '`columns={"phase": ""}`.',
            )


def one_spelling(conditions: pd.Series, notes: list[str]) -> pd.Series:
    """Conditions such as Four and four, or 4 and 4.0, are one."""
    spellings: dict[str, list[str]] = {}
    for name in cells.names(conditions).value_counts().index:
        spellings.setdefault(cells.without_point(folded(name)), []).append(name)
    chosen: dict[str, str] = {}
    for key, names in spellings.items():
        chosen |= dict.fromkeys(names, key if key in names else names[0])
        if len(names) > 1:
            notes.append(f"Read {' and '.join(names)} as one condition, {chosen[names[0]]}.")
    return cells.each_value(conditions, lambda name: chosen.get(cells.as_text(name)))


def _word(value: object) -> str:
    word = "" if pd.isna(value) else cells.without_point(folded(value))
    return "" if word in EMPTY else word


def _words(column: pd.Series) -> set[str]:
    return set(map(_word, column.unique())) - {""}


def _relabelled(column: pd.Series, words: Mapping[str, str]) -> pd.Series:
    def ours(value: object) -> str | None:
        return words.get(cells.without_point(folded(value)), cells.as_text(value)) or None

    return cells.each_value(column, ours)


def _by_column(labels: Labels, held: Mapping[str, set[str]]) -> dict[str, dict[str, str]]:
    anywhere: dict[str, dict[str, str]] = {}
    in_one: dict[str, dict[str, str]] = {}
    for key, theirs in labels.items():
        column, _, ours = map(folded, key.rpartition(":"))
        columns = [name for name in OURS if ours in OURS[name] and column in ("", name)]
        if not columns:
            raise AnalysisError(
                'Write `labels={"OURS": "YOURS"}`, where OURS is A to L, not-A, timeout, study, '
                f"learn or test, perhaps after its column, as in choice:A. It cannot be {key!r}."
            )
        for name in filter(held.__contains__, columns):
            words = (in_one if column else anywhere).setdefault(name, {})
            for word in map(folded, np.atleast_1d(theirs).tolist()):
                if words.setdefault(word, OURS[name][ours]) != OURS[name][ours]:
                    raise AnalysisError(f"`labels=` gives {word!r} two meanings. Keep one.")
    # Labels for the keys, such as `a` for B, are not meant for a column that has our letters.
    meant = {name for name in anywhere if name != "phase" and held[name] <= set(anywhere[name])}
    for name in set(anywhere) - meant if any(map(held.get, meant)) else ():
        if held[name] <= set(CHOICES):
            del anywhere[name]
    return {name: anywhere.get(name, {}) | in_one.get(name, {}) for name in anywhere | in_one}


def _advice(shown: set[str], chosen: set[str]) -> str:
    if chosen > shown and len(shown) > 1:
        extra = in_order(chosen - shown)[0]
        return (
            f'If it stands for no response, give `labels={{"timeout": "{extra}"}}`; if for a '
            'category, name that in place of timeout. "No" to a single category is not-A.'
        )
    labels = {
        f"{column}:{ours}": word
        for column, words in (("category", shown), ("choice", chosen))
        if not words <= set(list(CATEGORIES)[: max(len(words), 2)])
        for ours, word in zip(LETTERS, in_order(words), strict=False)
    }
    return (
        f"Say which word means which, as in `labels={json.dumps(labels, ensure_ascii=False)}` if "
        "that is the order. A word may also mean not-A or timeout."
    )
