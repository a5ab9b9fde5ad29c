"""The files of an export: their formats, what they keep private, and how they are replaced."""

import os
import tomllib
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from sqlalchemy import update

from categorylab.analysis.data.reading import read_trials
from categorylab.analysis.data.trials import prepare_trials
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.export import export_study, formats, load_study, workbook
from categorylab.experiment_server.storage import tables
from tests.people import Person
from tests.processes import categorylab
from tests.studies import short_lines

TABLES = ("trials", "participants", "events", "codebook")
COMMENT = '=HYPERLINK("x"), from Zoë 🦐\nsecond line'
LINK = "?PROLIFIC_PID=pid-secret&STUDY_ID=study-secret&SESSION_ID=session-secret"
SONA = "https://school.example/credit?experiment_id=1&credit_token=token-secret"


@pytest.fixture
def url(make_app, sqlite_url):
    """A database in which two people finished, and which holds every kind of private text."""
    short_lines(
        design={"labels": ["=Größe", "=Größer"]},
        recruiting={"prolific": {"completed": "code-secret"}, "sona": {"completed": SONA}},
    )
    app = make_app(sqlite_url)
    Person(app, "short", LINK).start().until("demographics").respond({"comments": COMMENT}).finish()
    Person(app, "short", "?survey_code=sona-secret").start().finish()
    with app.extensions["catalogue"].database.write() as connection:
        decided = update(tables.sessions).filter_by(id=2)
        connection.execute(decided.values(override=False, override_reason="reason-secret"))
    return sqlite_url


def read(name, file_format):
    if file_format == "xlsx":
        return pd.read_excel("out/trials.xlsx", name, engine="openpyxl")
    return getattr(pd, f"read_{file_format}")(f"out/{name}.{file_format}")


def contents(folder="out"):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.parametrize("file_format", formats.WRITERS)
def test_each_format_reads_back_as_the_stored_study(url, file_format):
    export_study("short", "out", url, file_format=file_format, with_ids=True)
    stored, people = load_study("short", url)
    columns = ["participant", "trial", "phase", "x1", "choice", "rt_ms", "included", "label_a"]
    pd.testing.assert_frame_equal(read_trials("out")[columns], prepare_trials(stored)[columns])
    started = pd.to_datetime(read("participants", file_format)["started_at"], utc=True)
    assert list(started) == list(people["started_at"])
    codebook = read("codebook", file_format)
    assert codebook["meaning"].str.endswith(".").all()
    for name in TABLES:
        assert list(codebook["column"][codebook["table"] == name]) == list(read(name, file_format))


def test_only_an_export_with_ids_identifies_people_and_only_in_one_table(url):
    export_study("short", "out", url)
    for name, content in contents().items():
        assert b"secret" not in content and b"HYPERLINK" not in content, name
    assert list(read("participants", "csv")["exclusion_reason"].fillna("")) == ["", "by hand"]

    export_study("short", "out", url, with_ids=True)
    assert [name for name, text in contents().items() if b"secret" in text] == ["participants.csv"]
    assert b"token-secret" not in contents()["participants.csv"]
    private = ["recruiter", "recruiter_id", "link_session_id", "completion_code", "decision_reason"]
    assert read("participants", "csv")[private].fillna("").to_numpy().tolist() == [
        ["prolific", "pid-secret", "session-secret", "code-secret", ""],
        ["sona", "sona-secret", "", "", "reason-secret"],
    ]


def test_the_command_keeps_text_as_text_under_an_ascii_locale(url):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = ["--with-ids", "--exclusion", "accuracy=0.5", "--database", url]
    done = categorylab("export", "short", "-o", "out", *options, env=ascii_only)
    assert "2 participants, 1 included" in done.stdout
    people = read("participants", "csv")
    assert people["comments"][0] == f"'{COMMENT}"
    assert list(people["rule_accuracy_threshold"]) == [0.5, 0.5]
    assert set(read("trials", "csv")["label_a"]) <= {"'=Größe", "'=Größer"}
    assert "Größe" in contents()["study-v1.toml"].decode()
    about = tomllib.loads(contents()["export.toml"].decode())
    assert about["changed_exclusions"] == {"accuracy": "0.5"}


def test_excel_holds_text_and_no_formula(url):
    export_study("short", "out", url, file_format="xlsx", with_ids=True)
    book = openpyxl.load_workbook("out/trials.xlsx")
    assert book.sheetnames == list(TABLES)
    cells = [cell for page in book for row in page.iter_rows() for cell in row]
    assert [cell.data_type for cell in cells if cell.value == COMMENT] == ["s"]
    assert "f" not in {cell.data_type for cell in cells}


def test_too_many_rows_for_excel_are_refused(url, monkeypatch):
    monkeypatch.setattr(workbook, "EXCEL_ROWS", len(load_study("short", url)[0]))
    with pytest.raises(UserError, match=r"rows of trials.*CSV or Parquet"):
        export_study("short", "out", url, file_format="xlsx")
    assert not Path("out").exists()


def test_a_new_export_leaves_nothing_of_the_last_and_all_of_yours(url):
    export_study("short", "out", url, with_ids=True)
    Path("out/fits.csv").write_text("mine")
    Path("out/.unfinished-export-killed/new").mkdir(parents=True)
    export_study("short", "out", url, file_format="xlsx")
    assert set(contents()) == {"trials.xlsx", "study-v1.toml", "export.toml", "fits.csv"}


def test_your_own_file_of_the_same_name_is_not_overwritten(url):
    Path("out").mkdir()
    Path("out/trials.csv").write_text("mine")
    with pytest.raises(UserError, match=r"trials\.csv is not from an earlier export"):
        export_study("short", "out", url)
    assert contents() == {"trials.csv": b"mine"}


def test_an_interrupted_export_leaves_the_last_one(url):
    export_study("short", "out", url)
    before = contents()

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export_study("short", "out", url, with_ids=True, progress=interrupt)
    assert contents() == before


def test_a_file_that_is_open_elsewhere_leaves_the_last_export(url, monkeypatch):
    export_study("short", "out", url)
    before, rename = contents(), Path.rename

    def as_on_windows(source, target):
        if source == Path("out/events.csv"):
            raise PermissionError("in use")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    with pytest.raises(PermissionError):
        export_study("short", "out", url, with_ids=True)
    assert contents() == before
