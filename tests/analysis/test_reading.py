import re
import unicodedata

import pandas as pd
import pytest

from categorylab.analysis.data.reading import read_file, read_trials
from categorylab.analysis.data.writing import write_csv
from categorylab.analysis.errors import AnalysisError
from tests.analysis.trial_files import CLEAN, EXPECTED, HEADER, ROWS, assert_same, edited, saved

SEMICOLONS = CLEAN.replace(",", ";")
GERMAN = SEMICOLONS.replace(".", ",")
SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "decimal commas": GERMAN,
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "excel's separator line": "sep=;\n" + GERMAN,
    "title": 'Pilot, "May", by trial\n\nparticipant,all\n' + CLEAN,
    "title with commas above semicolons": "a,b,c,d,e,f,g,h,i,j,k,l,m\n" + GERMAN,
    "empty rows": "\n".join([HEADER, "", *ROWS[:2], "  ", "," * 10, *ROWS[2:], ",,", "\n"]),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "header as words": CLEAN.replace(HEADER, HEADER.upper().replace("_", " ")),
    "letter case": CLEAN.replace(",A,", ",a,").replace("not-A", "NOT-a").replace("te", "TE"),
    "condition's case": edited(5, "condition", "Twelve"),
    "unsorted": "\n".join([HEADER, *ROWS[::-1]]),
    "separate accent": CLEAN.replace("Zoë", unicodedata.normalize("NFD", "Zoë"), 1),
    "r's missing values": re.sub(r"(?<=,)(?=,)", "NA", CLEAN),
    "thousands": edited(6, "rt_ms", "12,034"),
    "thousands and decimals": edited(3, "rt_ms", "1,234.50"),
    "german thousands": GERMAN.replace("12034", "12.034").replace("1234,5", "1.234,5"),
    "french thousands": GERMAN.replace("12034", "12\u202f034"),
    "exponent": edited(2, "x1", "2.1E-01"),
    "whole number with a point": edited(4, "trial", "10.0"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_equals_the_clean_one(text):
    assert_same(read_trials(saved(text, "Data (2).CSV")))


def test_excel_with_a_title_beside_a_sheet_of_notes():
    with pd.ExcelWriter("data.xlsx") as book:
        pd.DataFrame({"Notes": ["participant", "ran in May"]}).to_excel(book, sheet_name="About")
        EXPECTED.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"].write(0, 0, "Pilot")
    assert_same(read_trials("data.xlsx"))


def test_of_two_sheets_with_trials_one_must_be_chosen():
    with pd.ExcelWriter("data.xlsx") as book:
        EXPECTED.assign(choice="Q").to_excel(book, sheet_name="Pilot", index=False, startrow=2)
        EXPECTED.to_excel(book, sheet_name="Main", index=False)
    with pytest.raises(AnalysisError, match=r"several sheets: Pilot, Main.*`sheet=`"):
        read_trials("data.xlsx")
    with pytest.raises(AnalysisError, match=r"data\.xlsx, sheet Pilot, row 4, column `choice`"):
        read_trials("data.xlsx", sheet="pilot")
    assert_same(read_trials("data.xlsx", sheet="Main"))


def test_parquet_in_single_precision_with_categories_and_an_index():
    table = EXPECTED.astype({"x1": "float32", "choice": "category"})
    table.iloc[[3, 0, 6, 5, 1, 2, 4]].to_parquet("data.parquet")
    assert_same(read_trials("data.parquet"))


def test_a_folder_of_files_named_after_their_participants():
    people = dict(list(EXPECTED.groupby("participant")))
    saved("notes", "data/README.md")
    saved("lock", "data/~$NA.xlsx")
    people["007"].iloc[:, 1:].to_csv("data/007.csv", index=False, sep=";", decimal=",")
    people["NA"].iloc[:, 1:].drop(columns="choice").to_excel("data/NA.xlsx", index=False)
    people["Zoë"].to_csv("data/third.tsv", index=False, sep="\t")
    found = read_file("data")
    assert_same(found.trials)
    assert "Not read: README.md" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("column", "message"),
    [("trial", r"a\.csv, row 2.*a copy\.csv, row 2.*trial 1 twice"), ("t", "two files")],
)
def test_a_copy_of_a_file_in_the_folder_is_refused(column, message):
    for name in ("a.csv", "a copy.csv"):
        saved(f"participant,{column},x1,choice\np,1,0.5,A\n", f"data/{name}")
    with pytest.raises(AnalysisError, match=message):
        read_trials("data")


JSPSYCH = """\
"Subject","trial_type","trial_index","task","stimulus","value","response","rt","choice"
"01","instructions","0","","<p>Hello,
""you""</p>","","","5,123","next"
"01","html-button-response","1","example","","21","null","null",""
"01","html-button-response","2","Transfer","","45","0","0.8125",""
"01","html-button-response","3","Transfer","","70","1","1.001",""
"01","html-button-response","4","Transfer","","55","null","null",""
"01","survey-text","5","","","","{""age"":""31""}","9",""
"""
AS_OURS = {
    "columns": {"participant": "subject", "trial": "trial_index", "x1": "value"}
    | {"choice": "response", "rt_ms": "rt", "phase": "task"},
    "labels": {"A": "0", "B": ["1", "2"], "test": "transfer"},
    "divide": {"x1": 100, "rt_ms": 0.001},
}


@pytest.mark.parametrize(
    "keep",
    ["task=transfer", ["task!=example", "Trial Type=html-button-response"], "task!=,example"],
)
def test_a_log_is_mapped_and_filtered_by_options(keep):
    found = read_file(saved(JSPSYCH), keep=keep, **AS_OURS)
    shown = found.trials[["participant", "trial", "phase", "x1", "choice", "rt_ms"]]
    assert shown.astype(object).fillna("").to_numpy().tolist() == [
        ["01", 2, "test", 0.45, "A", 812.5],
        ["01", 3, "test", 0.7, "B", 1001],
        ["01", 4, "test", 0.55, "", ""],
    ]
    assert found.notes[0].startswith("Kept the 3 of 6 rows")
    assert "Responses left empty, and not scored: 1, from 1 participant." in found.notes


def test_after_a_filter_a_fault_has_the_files_own_row_and_column():
    with pytest.raises(AnalysisError, match="row 5, column `response`: '1' is not one of the"):
        labels = {"labels": {"A": "0", "test": "transfer"}}
        read_trials(saved(JSPSYCH), keep="task=transfer", **AS_OURS | labels)


def test_labels_can_be_swapped():
    swapped = read_trials(saved(CLEAN), labels={"A": "B", "B": "A"})
    assert list(swapped["category"].dropna()) == ["B", "A", "B", "B"]


WRONG = [
    (edited(6, "rating", "75"), "row 6, column `rating`: '75'.*`divide=.*rating"),
    (edited(4, "trial", "1"), r"row 4, column `trial` \(compare data.csv, row 2\).*'007'.*1 twice"),
    (edited(4, "trial", "2.5"), "row 4, column `trial`: a whole number"),
    (edited(4, "trial", ""), "row 4, column `trial`: a whole number"),
    (edited(3, "category", "Q"), "row 3, column `category`: 'Q' is not one of the.*`labels="),
    ("Title\n\n" + edited(3, "choice", "Q").replace("\n", "\n \n", 1), "row 6, column `choice`"),
    (edited(3, "phase", "practice"), "row 3, column `phase`: 'practice'"),
    (edited(3, "x1", "#DIV/0!"), "row 3, column `x1`: '#DIV/0!' is not a number"),
    (edited(3, "x1", "NA"), "row 3, column `x1`: every trial needs a value.*`keep="),
    (edited(3, "rt_ms", "12 ms"), "row 3, column `rt_ms`: '12 ms' is not a number"),
    (edited(3, "rt_ms", "12,34"), "row 3, column `rt_ms`: '12,34' is not a number with '.'"),
    (GERMAN.replace("812", "81.2"), "row 4, column `rt_ms`: '81.2' is not a number with ','"),
    (CLEAN + "Total,all,19,,3.01,,,,9,,\n", "row 9, column `phase`: every trial.*`keep="),
    (CLEAN + "Mean,all,3,,0.43,,,,1,,\n", "row 9, column `phase`: every trial needs"),
    (edited(3, "participant", ""), "row 3, column `participant`"),
    (edited(3, "condition", "twelve"), "row 3, column `condition`.*one condition"),
    (edited(3, "included", "false"), "row 3, column `included`.*as a whole"),
    (edited(3, "included", "maybe"), "row 3, column `included`: 'maybe' must be true or false"),
    (edited(2, "choice", "A"), "row 2, column `choice`: a study row has no response"),
    (edited(2, "category", ""), "row 2, column `category`: a study or learn row needs"),
    (CLEAN.replace("category", "kind"), "row 2, column `category`.*4 rows"),
    (edited(3, "count", "2"), "row 3, column `count`: only a test row"),
    (edited(4, "count", "-2"), "row 4, column `count`"),
    (CLEAN + "Zoë,twelve,3,te", r"row 9: .* 4 cell\(s\).* 11 column"),
    (CLEAN.replace("0.73", "0,73"), r"row 3: .* 12 cell\(s\)"),
    ('participant,x1,choice,note\np,0.5,A,"so\np,0.6,B,\n', "row 2: a quote is never closed"),
    (CLEAN.replace("rt_ms", "Choice"), "two columns are called `Choice`"),
    (CLEAN.replace("participant", "id"), "no column `participant`, only id, .*`columns="),
    (CLEAN.replace("rt_ms", "x3"), "no column `x2`"),
    ("participant,x1,answer\np,0.5,A\n", "no column `choice` or `rating`.*answer.*`columns="),
    ("participant,x1,choice,simulated\np,0.5,A,true\nq,0.5,A,false\n", "row 3.*never mix"),
    ("\n".join(ROWS), "none of the first 50 rows names the columns"),
    (HEADER, "no trials"),
    ("", "is empty"),
]


@pytest.mark.parametrize(("text", "message"), WRONG, ids=[message for _, message in WRONG])
def test_a_wrong_file_is_refused_with_its_place_and_cure(text, message):
    with pytest.raises(AnalysisError, match=rf"^data\.csv.*{message}"):
        read_trials(saved(text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"subject": "nobody"}}, "no column `nobody`"),
        ({"labels": {"Blicket": "A"}}, "where OURS is A to L"),
        ({"labels": {"A": "f", "B": "F"}}, "two meanings"),
        ({"keep": "phase=tset"}, "no row has phase=tset.*'study', 'learn', 'test'"),
        ({"keep": "task=test"}, "no column `task`"),
        ({"keep": "phase"}, "COLUMN=VALUE"),
        ({"divide": {"x2": 100}}, "that the file has"),
        ({"divide": {"x1": 0}}, "above 0"),
        ({"encoding": "klingon"}, "no encoding `klingon`"),
        ({"decimal": ","}, "'0.21' is not a number with ','"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(AnalysisError, match=message):
        read_trials(saved(CLEAN), **options)


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet"])
def test_a_file_that_is_not_what_its_name_says(name):
    with pytest.raises(AnalysisError, match=f"{name} cannot be"):
        read_trials(saved(CLEAN, name))


@pytest.mark.parametrize(("encoding", "row"), [("cp1252", 7), ("utf-16", 1)])
def test_another_encoding_is_refused_until_it_is_named(encoding, row):
    path = saved(CLEAN, encoding=encoding)
    with pytest.raises(AnalysisError, match=f"row {row}: this is not UTF-8.*`encoding="):
        read_trials(path)
    assert_same(read_trials(path, encoding=encoding))


@pytest.mark.parametrize("mark", ",.")
def test_a_mark_that_may_be_for_thousands_is_not_guessed(mark):
    text = f"participant;x1;choice;rt_ms\np;1;A;812\np;0;B;1{mark}234\n"
    with pytest.raises(AnalysisError, match=r"row 3, column `rt_ms`.*`decimal="):
        read_trials(saved(text))
    assert list(read_trials(saved(text), decimal=mark)["rt_ms"]) == [812, 1.234]
    assert list(read_trials(saved(text), decimal=",."[mark == ","])["rt_ms"]) == [812, 1234]
    settled = saved(text.replace("812", f"0{mark}812"))
    assert list(read_trials(settled)["rt_ms"]) == [0.812, 1.234]


def test_trials_can_be_numbered_in_file_order():
    renumbered = read_trials(saved(edited(4, "trial", "1")), columns={"trial": ""})
    assert list(renumbered["trial"][:3]) == [1, 2, 3]
    assert list(renumbered["original_trial"][:3]) == [1, 2, 1]


def test_further_columns_are_numbers_only_where_nothing_is_lost():
    text = "participant,x1,choice,age,code,big,ok,design\n"
    text += "p,0.5,A,31,007,12345678901234567890,TRUE,1234\nq,0.5,A,9,12,1,false,1234\n"
    first = read_trials(saved(text)).iloc[0]
    assert list(first["age":]) == [31, "007", "12345678901234567890", True, "1234"]


def test_what_may_not_be_meant_is_said(caplog):
    text = "participant,group,x1,category,choice\np,g,1,A,A\np,g,0,B,\nP,g,1,A,B\n"
    text += "007,g,1,A,A\n7.0,g,1,A,A\n70,g,1,A,A\n"
    read_trials(saved(text))
    assert "5 participants, 1 condition (all)" in caplog.text
    assert "a category and no response: 1" in caplog.text
    assert "count as different people: 007, 7.0, P, p." in caplog.text
    assert read_file(saved(CLEAN)).notes == []


def test_our_own_csv_reads_back_with_text_that_looks_like_formulas():
    names = {"007": "'=1", "NA": "-7", "Zoë": "=A1"}
    table = EXPECTED.assign(participant=EXPECTED["participant"].map(names), note="@home", shift=-1)
    write_csv(table, "trials.csv")
    assert_same(read_trials("trials.csv"), table)


@pytest.mark.parametrize(
    "name",
    ["jarecki_exp1_trials.csv", "nosofsky1989_trials.csv", "contrast_missing_cells_199.csv"],
)
def test_the_reference_files_keep_every_value(shared, name):
    plain = pd.read_csv(shared(name), dtype={"participant": str})
    plain = plain.sort_values("participant", kind="stable", ignore_index=True).fillna({"count": 1})
    pd.testing.assert_frame_equal(
        read_trials(shared(name))[list(plain)], plain, check_dtype=False, check_exact=True
    )
