"""Files that could be misread in silence, and the cures that their refusals name."""

import gzip
import re
from pathlib import Path

import pandas as pd
import pytest

from categorylab.analysis.data.reading import read_file, read_table, read_trials
from categorylab.analysis.errors import AnalysisError
from tests.analysis.trial_files import CLEAN, EXPECTED, HEADER, ROWS, assert_same, saved

PERCENT = [21, 43, 73, 87, *range(5, 100, 5)]
LINES = [value / 100 for value in PERCENT]


def person(x1=LINES, **columns):
    tests = len(x1) - 4
    shown = {"category": [*"AABB"] + [None] * tests, "choice": [None] * 4 + ["A"] * tests}
    return pd.DataFrame({"participant": "p", "x1": x1} | shown | columns)


def file(table, name="data.csv", **how):
    return saved(table.to_csv(index=False, **how), name)


def folder(**tables):
    for name, table in tables.items():
        file(table.drop(columns="participant"), f"data/{name}.csv")
    return "data"


@pytest.mark.parametrize(
    ("x1", "span"), [(PERCENT, "5 to 95"), ([*LINES, -99], "-99 to 0.95"), ([-1, 1] * 9, "-1 to 1")]
)
def test_a_feature_is_read_as_written_and_its_range_is_said(x1, span, caplog):
    assert list(read_trials(file(person(x1)))["x1"]) == x1
    assert f"1 feature (x1 {span})" in caplog.text


def test_a_mouse_position_shows_among_the_features_and_can_be_set_aside(caplog):
    path = file(person(x2=range(400, 423)))
    read_trials(path)
    assert "2 features (x1 0.05 to 0.95, x2 400 to 422)" in caplog.text
    assert "4 study, 0 learn and 19 test trials" in caplog.text
    assert "x2" not in read_trials(path, columns={"x2": ""})


@pytest.mark.parametrize("further", [{}, {"design": "between"}])
def test_conditions_are_neither_split_nor_lost(further):
    names = ["4", "4.0", "null", "NA", "None", "Four", "four", "4.5"]
    table = pd.DataFrame({"participant": range(8), "condition": names, "x1": 0, "choice": "A"})
    read = read_trials(file(table.assign(**further)))["condition"]
    assert list(read) == ["4", "4", "null", "NA", "None", "four", "four", "4.5"]


@pytest.mark.parametrize(
    ("words", "note"),
    [("10 2 1", "1 as A, 2 as B, 10 as C"), ("L F J", "f as A, j as B, l as C"), ("C b A", "")],
)
def test_words_that_both_columns_share_are_the_categories_in_order(words, note):
    table = person()[:3].assign(category=words.split(), choice=words.split())
    found = read_file(file(table))
    expected = list("CAB" if words[0] == "L" else "CBA")
    assert list(found.trials["category"]) == list(found.trials["choice"]) == expected
    assert found.notes == ([f"Read {note}."] if note else [])


def test_words_are_not_guessed_where_only_ratings_say_which_is_a():
    table = pd.DataFrame({"participant": "p", "x1": [0, 1], "category": ["x", "y"], "rating": 0.5})
    with pytest.raises(AnalysisError, match='"category:A": "x"'):
        read_trials(file(table))


def test_a_cell_of_several_lines_is_not_a_stray_quote():
    table = person(note="Well, so, so\nit, goes")
    assert set(read_trials(file(table))["note"]) == {"Well, so, so\nit, goes"}


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ({"image": ["a"], "x1": [0]}, "row 3, column `image`: 'b' is not in the table of items"),
        ({"image": list("abb"), "x1": [0, 1, 2]}, "gives 'b' twice"),
        ({"image": list("ab"), "x1": [0, "big"]}, "item 'b', column `x1`"),
        ({"picture": list("ab"), "x1": [0, 1]}, "a column that the trials have too"),
    ],
)
def test_a_wrong_table_of_items_is_refused(items, message):
    path = saved("participant,image,choice\np,a,A\np,b,B\n")
    with pytest.raises(AnalysisError, match=message):
        read_trials(path, items=file(pd.DataFrame(items), "items.csv"))


@pytest.mark.parametrize("column", ["choice", "category", "included"])
def test_a_file_that_lacks_a_column_of_the_others_is_named(column):
    whole = person(included=False)
    path = folder(a=whole, b=whole.rename(columns={column: "Größe"}))
    with pytest.raises(AnalysisError, match=rf"b\.csv.*`{column}`.*a\.csv.*grösse"):
        read_trials(path)


def test_a_file_without_response_times_is_read_and_named():
    assert (
        "Without a column `rt_ms`: b.csv." in read_file(folder(a=person(rt_ms=9), b=person())).notes
    )


@pytest.mark.parametrize(
    ("copy", "columns"),
    [("007 (1)", {}), ("Copy of 007", {}), ("007-2", {}), ("anna", {"rt_ms": range(500, 523)})],
)
def test_a_repeated_download_is_not_a_second_person(copy, columns):
    path = folder(**dict.fromkeys(("007", copy), person(**columns)))
    with pytest.raises(AnalysisError, match=rf"{re.escape(copy)}\.csv .*007\.csv.*the copy"):
        read_trials(path)


def test_two_people_may_give_the_same_answers():
    found = read_file(folder(p1=person(), p10=person(), **{"p1 (1)": person(LINES[::-1])}))
    assert found.trials["participant"].nunique() == 3
    assert "different people: p1.csv, p10.csv." in " ".join(found.notes)
    assert "look alike, but count as different people: p1, p1 (1)." in " ".join(found.notes)


@pytest.mark.parametrize("words", ["WAHR FALSCH", "VRAI FAUX", "VERDADERO FALSO", "TOSI EPÄTOSI"])
def test_a_spreadsheets_own_words_for_true_and_false(words):
    true, false = words.split()
    text = "\n".join([f"{HEADER},ok", *(f"{row},{row.split(',')[-1]}" for row in ROWS)])
    path = saved(text.replace("true", true).replace("false", false))
    assert_same(read_trials(path), EXPECTED.assign(ok=EXPECTED["included"]))
    assert set(read_trials(path, keep="included=false")["participant"]) == {"Zoë"}


@pytest.mark.parametrize("separator", "\t ")
def test_rs_row_names_get_rs_cure(separator):
    with pytest.raises(AnalysisError, match=r"row\.names = FALSE"):
        read_trials(saved(EXPECTED.to_csv(sep=separator, index_label=False, na_rep="NA")))


def test_one_persons_file_reads_in_a_folder_as_advised():
    path = folder(anna=person())
    with pytest.raises(AnalysisError, match=r"no column `participant`.*its folder"):
        read_trials(f"{path}/anna.csv")
    assert set(read_trials(path)["participant"]) == {"anna"}


def test_compressed_text_is_read_and_an_image_is_not_told_an_encoding():
    packed = gzip.compress(CLEAN.encode())
    Path("data.csv.gz").write_bytes(packed)
    assert_same(read_trials("data.csv.gz"))
    Path("cut.csv.gz").write_bytes(packed[:40])
    with pytest.raises(AnalysisError, match=r"cut\.csv\.gz cannot be read"):
        read_trials("cut.csv.gz")
    Path("plot.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    with pytest.raises(AnalysisError, match=r"plot\.png is not a text table(?!.*encoding=)"):
        read_trials("plot.png")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "`x1`, only Participant, Größe, Maß"),
        ({"columns": {"x1": "Größe"}}, "`rating`, only Participant, Größe, Maß"),
        ({"columns": {"x1": "Weiß"}}, "no column `Weiß`"),
        ({"keep": "Weiß!=1"}, "`Weiß` to choose rows by, only Participant, Größe, Maß"),
        ({"columns": {"x1": "größe", "choice": "maß"}}, "row 2, column `Maß`"),
    ],
)
def test_columns_are_shown_as_written(options, message):
    with pytest.raises(AnalysisError, match=message):
        read_trials(saved("Participant,Größe,Maß\np,0.5,Q\n"), **options)


def test_shared_numbers_with_a_code_for_timeouts():
    path = saved(
        "participant,x1,phase,category,choice\np,0,learn,1,2\np,1,learn,2,-1\np,1,test,,1\n"
    )
    with pytest.raises(AnalysisError, match=r'row 3, column `choice`.*"timeout": "-1"'):
        read_trials(path)
    assert read_trials(path, labels={"timeout": -1})["choice"].fillna("").tolist() == ["B", "", "A"]


def test_a_declared_timeout_is_a_missed_response_also_without_phases():
    rows = ["0,A,", "0,A,late", "1,B,B", "1,B,late", "1,,late", "1,,", "0,,A"]
    path = saved("participant,x1,category,choice\n" + "".join(f"p,{row}\n" for row in rows))
    found = read_file(path, labels={"timeout": "late"})
    assert list(found.trials["phase"]) == ["study", *["learn"] * 3, *["test"] * 3]
    assert found.notes == ["Responses left empty, and not scored: 4, from 1 participant."]


def test_counterbalanced_keys_give_way_to_correctness():
    path = saved("participant,x1,category,choice,correct\np,0,A,f,1\np,1,B,f,0\nq,0,A,j,1\n")
    assert list(read_trials(path, columns={"choice": ""})["choice"]) == list("AAA")


def test_named_blocks_and_another_scale_of_confidence_do_not_stop_the_reading():
    path = file(person(block="warm up", confidence=4))
    found = read_file(path)
    assert set(found.trials["block"]) == {"warm up"}
    assert "confidence" not in found.trials and "is not used" in found.notes[0]
    assert set(read_trials(path, divide={"confidence": 5})["confidence"]) == {0.8}


@pytest.mark.parametrize(("written", "read"), [("FJ", "AB"), ("BC", "BC")])
def test_part_of_a_study_keeps_its_letters_and_keys_do_not(written, read):
    table = person()[:2].assign(category=list(written), choice=list(written))
    assert list(read_table(table).trials["choice"]) == list(read)
