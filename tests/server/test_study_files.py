import os
import tomllib
import unicodedata
from pathlib import Path

import pytest

from categorylab.experiment_server.catalogue.files import read_study, study_files
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import tables
from tests.people import Person, rows
from tests.processes import categorylab
from tests.studies import short_lines, write_study


@pytest.mark.parametrize("base", study_files(None))
def test_a_copy_is_the_same_study_with_every_text_written_out(base, tmp_path):
    categorylab("new", "mine", "--from", base)
    copy, original = tmp_path / "studies" / "mine.toml", read_study(study_files(None)[base])
    assert read_study(copy) == original
    assert tomllib.loads(copy.read_text(encoding="utf-8"))["text"] == original.text


def test_a_copy_never_overwrites():
    file = short_lines()
    before = file.read_bytes()
    assert "exists" in categorylab("new", "short", "--from", "lines-sampling", ok=False).stderr
    assert file.read_bytes() == before


def test_check_names_file_field_and_fix_for_every_mistake():
    file = write_study(
        "wrong",
        "lines-sampling",
        languge="de",
        design={"test_values": [5, 0.5], "reverse": "yes", "labels": ["Dax", "dax"]},
        exclusions={"accuracy": 80},
        recruiting={"prolific": {"complete": "X"}, "connect": {"completed": "connect.example/x"}},
        text={"agre": "Ja", "question_rating": "Ein {lable_a}?"},
        checks=[{"question": "?", "options": ["a", "b"], "correct": 3}, {"options": ["a", "b"]}],
    )
    said = categorylab("check", "wrong", ok=False).stderr
    for mistake in [
        "languge: unknown key; did you mean `language`?",
        "design.test_values[2]: give a percentage from 1 to 99, not 0.5",
        "design.reverse: should be a valid boolean, not 'yes'",
        "design.labels: give exactly two, and different ones",
        "exclusions.accuracy: should be less than 1, not 80",
        "recruiting.prolific.complete: unknown key; did you mean `completed`?",
        "recruiting.connect.completed: give a code, or a whole URL",
        "text.agre: unknown key; did you mean `agree`?",
        "text.question_rating: {lable_a} is not a placeholder here",
        "checks[1]: set `correct` to an option's number, 1 to 2",
        "checks[2].question: this is required",
    ]:
        assert f"{file}: {mistake}" in said


@pytest.mark.parametrize(
    ("base", "changes", "mistake"),
    [
        ("lines-sampling", {"design": {"examples_a": [20, 30]}}, r"conditions\[3\].n_examples"),
        ("lines-sampling", {"every_condition": {"repeats": 999}}, "limit is 10000 trials"),
        ("lines-sampling", {"every_condition": {"name": "same"}}, "rename one"),
        ("lines-sampling", {"every_condition": {"stroy": ""}}, "did you mean `story`"),
        ("lines-sampling", {"text": {"agree": " "}}, "text.agree: this is empty"),
        (
            "lines-sampling",
            {"recruiting": {"sona": {"completed": "https://s.example/SonaAPI.svc?credit_token=T"}}},
            "client-side",
        ),
        ("lines-sampling", {"task": "line"}, "use one of: categories, lines, plankton"),
        ("plankton-deterministic", {"design": {"max_trials": 100}}, "raise `max_trials`"),
        (
            "plankton-deterministic",
            {"design": {"environment": [{"stimulus": "01", "p": 0.9, "p_a": 1}]}},
            "they sum to 0.9",
        ),
    ],
)
def test_settings_that_cannot_run_are_refused(base, changes, mistake):
    with pytest.raises(UserError, match=mistake):
        read_study(write_study("wrong", base, **changes))


def test_a_file_as_windows_saves_it_is_the_same_study():
    file = short_lines(text={"consent": "Grüße\n\naus Köln"})
    clean, text = read_study(file), file.read_text(encoding="utf-8")
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_study(file) == clean
    file.write_text(unicodedata.normalize("NFD", text), encoding="utf-8")
    assert read_study(file) == clean
    file.write_text(text, encoding="cp1252")
    with pytest.raises(UserError, match="not UTF-8"):
        read_study(file)
    file.write_text(text + "#" * 2**20, encoding="utf-8")
    with pytest.raises(UserError, match="at most 1048576 bytes"):
        read_study(file)


def test_check_points_out_untranslated_text():
    short_lines(language="de", text={"agree": "Ja"})
    said = categorylab("check", "short").stdout
    assert "still in English: text.title, text.consent, text.consent_changed," in said
    assert "checks[3].options[1]" in said
    assert "conditions[2].reveal" in said


def test_check_points_out_settings_that_cannot_be_meant():
    short_lines(
        design={"examples_b": [30, 80], "test_values": [60]},
        quota=0,
        recruiting={"plain": {"completed": "X", "no_consent": "X"}},
    )
    said = categorylab("check", "short").stdout
    assert "nobody can start" in said
    assert "plain.no_consent: the same as" in said
    assert "can exclude nobody" in said
    assert "counts B as an error" in said


def test_html_in_a_study_file_stays_text(make_app, sqlite_url):
    short_lines(design={"labels": ["<i>", '"><b>']}, text={"instructions": "**a** <script>"})
    person = Person(make_app(sqlite_url), "short").start()
    assert "<strong>a</strong> &lt;script&gt;" in person.reply["html"]
    page = person.until("test").reply["html"]
    assert "&lt;i&gt;" in page
    assert "<i>" not in page
    assert "<b>" not in page


def edit(**changes):
    file = short_lines(**changes)
    os.utime(file, ns=(0, file.stat().st_mtime_ns + 10**9))


def test_an_edit_reaches_only_later_sessions_even_across_a_restart(make_app, database_url):
    short_lines()
    app = make_app(database_url)
    before = Person(app, "short").start()
    edit(design={"test_values": [31]}, text={"instructions": "New words"})
    after = Person(app, "short").start()
    assert "New words" in after.reply["html"]
    before.client = make_app(database_url).test_client()
    assert "New words" not in before.arrive().reply["html"]
    tested = [
        sorted(trial.stimulus for trial in person.finish().trials if trial.phase == "test")
        for person in (before, after)
    ]
    assert tested == [["[0.3]", "[0.55]", "[0.8]"], ["[0.31]"]]


def test_only_an_edit_to_the_task_makes_another_design(app, database):
    for changes in ({}, {"quota": 5, "text": {"consent": "Other"}}, {"design": {"reverse": True}}):
        edit(**changes)
        Person(app, "short").start()
    first, second, third = rows(database, tables.study_versions)
    assert (first.number, second.number, third.number) == (1, 2, 3)
    assert first.design == second.design != third.design


@pytest.mark.parametrize("damage", [lambda f: f.write_text("task = "), lambda f: f.unlink()])
def test_a_broken_or_missing_file_stops_only_newcomers(app, damage):
    file = short_lines()
    person = Person(app, "short").start()
    damage(file)
    assert app.test_client().get("/s/short").status_code == 200
    assert Person(app, "short").start().screen == "paused"
    assert person.arrive().finish().session.passed


def test_one_version_can_be_analysed_after_the_number_of_features_changed():
    two = [{"stimulus": "01", "p": 0.5, "p_a": 1}, {"stimulus": "10", "p": 0.5, "p_a": 0}]
    for design in ({"environment": two}, {}):
        write_study("changed", "plankton-deterministic", design=design)
        categorylab("simulate", "changed", "-n", 2, "--seed", 1)
    categorylab("export", "changed", "--simulated", "-o", "data")
    for source in (["changed", "--simulated"], ["data/trials.csv"]):
        options = ["--study-version", 1, "--model", "gcm", "--skip-last", 0, "-o", "out"]
        categorylab("fit", *source, *options)
        header, *fits = Path("out/fits.csv").read_text(encoding="utf-8").splitlines()
        assert ("w2" in header, "w3" in header, len(fits)) == (True, False, 2)
