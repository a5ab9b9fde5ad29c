import csv

import numpy as np
import pandas as pd
import pytest

from categorylab.analysis.data.trials import (
    categories,
    feature_columns,
    keep_included,
    prepare_trials,
    require_features,
    unanswered,
)
from categorylab.analysis.data.writing import write_csv
from categorylab.analysis.errors import AnalysisError
from tests.analysis.trial_files import EXPECTED, assert_same


def test_absent_columns_get_their_defaults():
    table = pd.DataFrame(
        {
            "participant": [12.0, 3.0, 12.0, 12.0, 3.0],
            "x1": [1, 0, 0, 1, 1],
            "category": ["a", "B", "b ", None, None],
            "choice": [None, "a", "B", "Not A", None],
            "note": list("vwxyz"),
        }
    )
    trials = prepare_trials(table)
    assert list(trials) == [*EXPECTED, "note"]
    assert (trials.dtypes[:-1] == EXPECTED.dtypes).all()
    assert trials[["participant", "trial", "phase", "note"]].to_numpy().tolist() == [
        ["12", 1, "study", "v"],
        ["12", 2, "learn", "x"],
        ["12", 3, "test", "y"],
        ["3", 1, "learn", "w"],
        ["3", 2, "test", "z"],
    ]
    assert list(trials["choice"].dropna()) == ["B", "not-A", "A"]
    assert set(zip(trials["condition"], trials["count"], trials["included"], strict=True)) == {
        ("all", 1, True)
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.iloc[::-1, ::-1],
        lambda table: table.astype(object),
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype({"participant": "category", "choice": "category"}),
        lambda table: table.set_axis([5] * len(table)),
    ],
)
def test_any_types_and_order_give_the_one_table(change):
    given = change(EXPECTED)
    before = given.copy()
    assert_same(prepare_trials(given))
    assert_same(given, before)


def test_a_table_without_rows_is_a_table():
    assert_same(prepare_trials(EXPECTED[:0]), EXPECTED[:0])


def test_features_are_in_numerical_order():
    names = [f"x{d}" for d in range(1, 12)]
    assert feature_columns(pd.DataFrame(columns=["x0", "x1_px", *sorted(names)])) == names


def test_a_fault_names_the_rows_own_label():
    table = EXPECTED.set_axis(list("abcdefg"))
    table.loc["e", "x1"] = np.inf
    with pytest.raises(AnalysisError, match="Row e, column `x1`: 'inf' is not a finite number"):
        prepare_trials(table)


def test_the_excluded_are_left_out_and_counted_by_reason():
    reasons = {"007": "too fast; earlier participation", "Zoë": "too fast"}
    reason = EXPECTED["participant"].map(reasons)
    kept, left_out = keep_included(EXPECTED.assign(included=reason.isna(), exclusion_reason=reason))
    assert_same(kept[list(EXPECTED)], EXPECTED[3:5].reset_index(drop=True))
    assert (left_out.n, left_out.reasons) == (2, {"too fast": 2})
    assert str(keep_included(EXPECTED)[1]) == (
        "Of 3 participants in the data, we excluded 1 (no reason given: 1) and analysed 2."
    )


def test_written_text_is_never_a_formula_and_numbers_stay_numbers():
    text = ["=1+1", "+49", "-x", "@a", "'=b", "Zoë, 'ok'"]
    write_csv(pd.DataFrame({"=name": text, "kind": pd.Categorical(text), "n": -0.5}), "out.csv")
    with open("out.csv", encoding="utf-8", newline="") as file:  # noqa: PTH123
        header, *rows = csv.reader(file)
    assert header == ["'=name", "kind", "n"]
    guarded = ["'=1+1", "'+49", "'-x", "'@a", "''=b", "Zoë, 'ok'"]
    assert rows == [[cell, cell, "-0.5"] for cell in guarded]


PICTURES = pd.DataFrame(
    {
        "participant": "p1",
        "phase": ["learn", "learn", "learn", "test"],
        "stage": ["training", "training", "training", "transfer"],
        "block": [1, 1, 2, 1],
        "item": ["cat", "owl", "eel", "fox"],
        "category": ["a", "B", "C", None],
        "choice": ["C", None, "c", "D"],
        "confidence": [None, None, None, 0.75],
        "rt_ms": [500, None, 90000, 700],
        "rt_lost": [None, None, "hidden", None],
    }
)


@pytest.mark.parametrize("empty_features", [{}, {"x1": np.nan, "x2": np.nan}])
def test_named_items_need_no_features_until_a_model_does(empty_features):
    trials = prepare_trials(PICTURES.assign(**empty_features))
    assert feature_columns(trials) == []
    assert categories(trials) == list("ABCD")
    assert unanswered(trials).tolist() == [False, True, False, False]
    assert trials["rt_ms"].dropna().tolist() == [500, 700]
    with pytest.raises(AnalysisError, match="4 of the items have none, such as cat, owl, eel"):
        require_features(trials)


def test_the_stage_of_a_line_studys_examples_still_reads():
    trials = prepare_trials(EXPECTED.assign(stage=[1, 2, *[np.nan] * 5]))
    assert trials["stage"].dropna().tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"choice": list("fjfj")}, "'F' is chosen, but is not one of the categories"),
        ({"category": [*list("ABM"), None]}, "'M' is not a category from A to L"),
        ({"confidence": 80}, "'80' is not a probability"),
        ({"item": None}, "every trial needs a value"),
    ],
)
def test_the_further_columns_are_checked(change, message):
    with pytest.raises(AnalysisError, match=message):
        prepare_trials(PICTURES.assign(**change))


def test_feedback_may_say_no_or_nothing():
    table = PICTURES.assign(category=["A", "not a", None, None], choice="A")
    assert prepare_trials(table)["category"].fillna("").tolist() == ["A", "not-A", "", ""]
