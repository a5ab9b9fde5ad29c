"""Files that could be misread in silence, and the cures that their refusals name."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from categorylab.analysis.data.reading import read_file, read_trials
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


def with_cell(values, value):
    return [*values[:10], value, *values[11:]]


BINARY = [0, 1] * 11 + [0]
SCALED = np.linspace(-0.3, 2.5, 23).round(3).tolist()


@pytest.mark.parametrize("marks", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize(
    ("column", "values", "stray"),
    [("x1", LINES, stray) for stray in (-99, -1, 1.5, 5, 999)]
    + [("x2", BINARY, stray) for stray in (-99, 0.1, 2, 11)]
    + [("x2", LINES, 5), ("x2", SCALED, -99)],
)
def test_a_stray_value_is_refused_and_both_options_cure_it(column, values, stray, marks):
    path = file(person(**{column: with_cell(values, float(stray))}), **marks)
    with pytest.raises(AnalysisError, match=f"csv, row 12, column `{column}`: '{stray}'") as error:
        read_trials(path)
    rule = re.search("--keep '(.*?)'", str(error.value))[1]
    assert list(read_trials(path, keep=rule)[column]) == values[:10] + values[11:]
    assert read_trials(path, divide={column: 1})[column][10] == stray


def test_a_frequent_code_and_a_code_among_percentages():
    with pytest.raises(AnalysisError, match=r"row 21, column `x1`: '-99'.* 4 rows"):
        read_trials(file(person(LINES[:19] + [-99] * 4)))
    with pytest.raises(AnalysisError, match=r"row 12, column `x1`: '-99'.*from 5 to 95"):
        read_trials(file(person(with_cell(PERCENT, -99))), divide={"x1": 100})


@pytest.mark.parametrize("x1", [SCALED, [1, 2, 3, 4, 5, 6, 7] * 3, [0, 1, 2] * 7, [-1, 1] * 9])
def test_a_single_feature_on_its_own_scale_needs_no_option(x1):
    assert list(read_trials(file(person(x1)))["x1"]) == x1


def test_an_export_keeps_the_scale_of_its_task():
    assert list(read_trials(file(person(PERCENT, design="ab12")))["x1"]) == PERCENT


@pytest.mark.parametrize("x1", [PERCENT[:4] + LINES[4:], LINES[:4] + PERCENT[4:]])
def test_two_scales_in_a_column_are_refused_with_or_without_dividing(x1):
    path = file(person(x1))
    for divide in ({}, {"x1": 100}):
        with pytest.raises(AnalysisError, match=r"row [26], column `x1`.*whole column from 0 to 1"):
            read_trials(path, divide=divide)


def test_percentages_are_told_to_divide_and_may_have_a_fraction_of_one():
    path = file(person([0.5, *(value + 0.5 for value in PERCENT)]))
    with pytest.raises(AnalysisError, match=r"row 3, column `x1`.*--divide x1=100"):
        read_trials(path)
    assert list(read_trials(path, divide={"x1": 100})["x1"][:2]) == [0.005, 0.215]


def test_one_persons_ratings_are_not_divided_twice():
    path = saved("participant,x1,rating\np,0.4,80\np,0.6,35\nq,0.4,0.8\nq,0.6,0.35\n")
    with pytest.raises(AnalysisError, match=r"row 4, column `rating`: '0\.8'.*already"):
        read_trials(path, divide={"rating": 100})


@pytest.mark.parametrize("column", ["choice", "category", "included"])
def test_a_file_that_lacks_a_column_of_the_others_is_named(column):
    whole = person(included=False)
    path = folder(a=whole, b=whole.rename(columns={column: "Größe"}))
    with pytest.raises(AnalysisError, match=rf"b\.csv, row 1.*`{column}`.*a\.csv.*Größe"):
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
    with pytest.raises(AnalysisError, match=rf"{re.escape(copy)}\.csv, row 2.*007\.csv.*the copy"):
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
    with pytest.raises(AnalysisError, match=r"no column `participant`.*in a folder"):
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
    with pytest.raises(AnalysisError, match=r"plot\.png is not a text table(?!.*--encoding)"):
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
