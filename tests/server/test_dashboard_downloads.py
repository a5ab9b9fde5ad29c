import csv
import io
import os
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from categorylab.experiment_server import limits
from categorylab.experiment_server.simulation.run import simulate
from tests.people import Person
from tests.researcher import logged_in, words
from tests.studies import short_lines

EXPORT, REPORT = "/studies/short/export", "/studies/short/report"


@pytest.fixture
def researcher(make_app, sqlite_url):
    short_lines()
    app = make_app(sqlite_url)
    Person(app, "short", "?PROLIFIC_PID=secret-id").start().finish()
    return logged_in(app)


def unzipped(response):
    assert response.status_code == 200, words(response.text)
    with zipfile.ZipFile(io.BytesIO(response.data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_export_holds_real_people_and_no_ids(app, database_url, tmp_path, monkeypatch):
    short_lines()
    person = Person(app, "short", "?PROLIFIC_PID=secret-id").start().finish()
    simulate("short", 1, database=database_url)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    files = unzipped(logged_in(app).post(EXPORT, format="csv"))
    trials = csv.DictReader(io.StringIO(files["short/trials.csv"].decode("utf-8-sig")))
    assert [row["participant"] for row in trials] == ["p00001"] * len(person.trials)
    assert b"secret-id" not in b"".join(files.values())
    assert not list(scratch.iterdir())


def test_the_export_takes_ids_and_other_formats_when_asked(researcher):
    response = researcher.post(EXPORT, format="csv", with_ids="yes")
    assert "short-export-with-ids.zip" in response.headers["Content-Disposition"]
    assert b"secret-id" in b"".join(unzipped(response).values())
    assert ".xlsx" in {
        Path(name).suffix for name in unzipped(researcher.post(EXPORT, format="xlsx"))
    }
    assert researcher.post(EXPORT, format="--help").status_code == 400


def test_the_report_is_one_page_and_its_refusal_a_sentence(researcher, sqlite_url):
    refused = researcher.post(f"{REPORT}?simulated=1")
    assert refused.status_code == 400
    assert "no simulated participants" in words(refused.text)

    simulate("short", 9, database=sqlite_url)
    response = researcher.post(f"{REPORT}?simulated=1")
    assert response.status_code == 200, words(response.text)
    assert "attachment; filename=short-simulated-report.html" in response.headers.values()
    assert "twelve-helpful" in response.text
    assert "test.sqlite" not in response.text


def test_a_download_runs_alone_at_low_priority_and_locks_nobody_out(
    researcher, sqlite_url, monkeypatch
):
    app, communicate, seen = researcher.client.application, subprocess.Popen.communicate, []

    def meanwhile(process, **options):
        assert sqlite_url not in " ".join(process.args)
        assert "under way" in researcher.post(REPORT).text
        assert Person(app, "short").start().finish().session.passed
        seen.append(os.getpriority(os.PRIO_PROCESS, process.pid))
        return communicate(process, **options)

    monkeypatch.setattr(subprocess.Popen, "communicate", meanwhile)
    assert unzipped(researcher.post(EXPORT, format="csv"))
    assert set(seen) == {19}


def test_a_download_that_takes_too_long_is_stopped(researcher, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0)
    for _ in range(2):
        assert "categorylab report` in a terminal" in words(researcher.post(REPORT).text)
