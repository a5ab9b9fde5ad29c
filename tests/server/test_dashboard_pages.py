import html
import re
import time
from pathlib import Path

import pytest
from sqlalchemy import insert, update

from categorylab.experiment_server.dashboard import curves, monitoring
from categorylab.experiment_server.simulation.run import simulate
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.study.settings import Endings
from tests.people import Person, rows
from tests.processes import Server, answers
from tests.researcher import (
    Researcher,
    alter,
    give_password,
    lapse,
    logged_in,
    name_of,
    words,
    wrongly,
)
from tests.studies import SHORT_PLANKTON, short_lines, write_study

TABS = (
    "",
    "/design",
    "/recruit",
    "/participants",
    "/pay",
    "/data",
    "/audit",
    "/earlier",
    "/prolific",
)
ONE_CELL = [{"name": "only", "response_type": "choice", "n_examples": 4}]


@pytest.fixture
def researcher(app):
    short_lines(quota=4, conditions=[dict(ONE_CELL[0])])
    return logged_in(app)


def charts_of(app, name="short"):
    catalogue = app.extensions["catalogue"]
    with catalogue.database.read() as connection:
        return curves.curves(connection, monitoring.watch(catalogue, name, "real", time.time()))


def preview_links(researcher):
    return re.findall(r'href="[^"]*(\?preview=\w+)"', researcher.get("/studies/short/recruit").text)


def test_progress_counts_each_real_person_once(app, database_url, researcher):
    for seconds, choose in ((60, None), (200, None), (100, wrongly), (1000, wrongly)):
        person = Person(app, "short").start().finish(choose)
        alter(person, started_at=person.session.finished_at - seconds)
    lapse(Person(app, "short").start().until("test"))
    lapse(Person(app, "short").start().until("test"))
    lapse(Person(app, "short").start())
    Person(app, "short").start().send("withdraw")
    active = Person(app, "short").start()
    Person(app, "short").send("leave", reason="no_consent")
    Person(app, "short", preview_links(researcher)[0]).start().finish()
    simulate("short", 3, database=database_url)

    page = researcher.read("/studies/short")
    assert "2 Included 1 Active 2 Excluded 3 Dropped out 1 Withdrew 2 min 30 s Median" in page
    assert "only 1 active · 2 of 4" in page
    assert "Drop-out by screen Instructions 1 Test 2 Exclusions by reason Accuracy 2" in page
    assert "Turned away before starting No consent 1" in page
    assert name_of(active) in researcher.read("/studies/short", "active")
    assert "short Open 2 of 4 included" in researcher.read("")
    assert "looking at simulated" not in page

    simulated = researcher.read("/studies/short/participants?simulated=1")
    assert "looking at simulated" in simulated
    assert len(re.findall(r"\bsim\d+", simulated)) == 3
    assert not re.findall(r"\b(p|preview)\d{5}", simulated)


def test_a_gradient_averages_included_and_active_people(app, researcher):
    Person(app, "short").start().finish(lambda x: "A")
    Person(app, "short").start().finish(lambda x: "A" if x[0] < 0.4 else "B")
    Person(app, "short").start().finish(wrongly)
    lapse(Person(app, "short").start().until("test").respond())
    (chart,) = charts_of(app).charts
    assert chart.series == {"only": [(0.3, 1), (0.55, 0.5), (0.8, 0.5)]}


def test_ratings_are_averaged_as_probabilities(app):
    short_lines(conditions=[ONE_CELL[0] | {"response_type": "rating"}])
    for far in (10, 40):
        Person(app, "short").start().finish(lambda x, far=far: 100 if x[0] < 0.4 else far)
    (chart,) = charts_of(app).charts
    assert chart.series == {"only": [(0.3, 1), (0.55, 0.25), (0.8, 0.25)]}


def test_a_learning_curve_scores_the_likelier_class_and_not_the_feedback(app):
    environment = [
        {"stimulus": "111", "p": 0.5, "p_a": 0.6},
        {"stimulus": "000", "p": 0.5, "p_a": 0.4},
    ]
    design = SHORT_PLANKTON | {"environment": environment, "criterion": {"window": 200}}
    write_study("short", "plankton-probabilistic", design=design)
    person = Person(app, "short").start()
    while person.session.n_trials < 30:
        person.respond(person.answer(lambda x: "A"))
    (chart,) = charts_of(app).charts
    assert {label: {y for _, y in points} for label, points in chart.series.items()} == {
        "000": {0},
        "111": {1},
    }
    assert {x for points in chart.series.values() for x, _ in points} == {5, 10, 15, 20, 25, 30}


def test_charts_of_a_large_study_read_only_its_latest_people(app, researcher, monkeypatch):
    Person(app, "short").start().finish(lambda x: "A")
    latest = Person(app, "short").start().finish()
    monkeypatch.setattr(curves, "MOST_TRIALS", len(latest.trials) + 1)
    assert charts_of(app).charts[0].series["only"][-1] == (0.8, 0)
    assert "the latest 1 included or active person" in researcher.read("/studies/short")


def test_rows_of_another_task_break_no_page(app, database, researcher):
    person = Person(app, "short").start().finish()
    stimuli = ["[]", "[NaN]", '["word"]', "[-250.5]", "[1,2,3,4]", *(f"[{n}]" for n in range(70))]
    common = {"session_id": person.session.id, "step": 99, "at": 0, "choice": "C"}
    foreign = [
        common | {"phase": phase, "stimulus": stimulus, "details": '{"path":[{"<b>":null}]}'}
        for phase in ("learn", "test", "study")
        for stimulus in stimuli
    ]
    with database.write() as connection:
        numbered = [row | {"trial": 100 + n} for n, row in enumerate(foreign)]
        connection.execute(insert(tables.trials), numbered)
    assert "all stimuli" in researcher.read("/studies/short", "curves")
    assert "word" in researcher.read(f"/sessions/{person.session.id}", "trials")


def test_a_study_whose_plug_in_is_gone_still_has_its_pages(app, database, researcher):
    person = Person(app, "short").start().finish()
    short_lines(task="gone")
    with database.write() as connection:
        connection.execute(update(tables.study_versions).values(definition='{"task": "gone"}'))
    for tab in TABS:
        assert "there is no task `gone`" in researcher.read(f"/studies/short{tab}")
    assert "Included" in researcher.read(f"/sessions/{person.session.id}")
    assert "short Broken" in researcher.read("")


def test_a_study_can_be_paused_before_anyone_came_and_closed_while_some_go_on(app, researcher):
    assert "Paused" in researcher.do("/studies/short/state", state="paused")
    assert Person(app, "short").start().screen == "paused"
    researcher.do("/studies/short/state", state="open")
    person = Person(app, "short").start()
    researcher.do("/studies/short/state", state="closed")
    assert Person(app, "short").start().screen == "closed"
    assert person.finish().session.passed
    assert re.search("Closed .* Reopened .* Paused", researcher.read("/studies/short/audit"))
    assert researcher.post("/studies/short/state", state="gone").status_code == 400
    assert researcher.post("/studies/unknown/state", state="open").status_code == 404


def test_links_are_public_and_missing_endings_are_pointed_out(make_app, sqlite_url):
    endings = dict.fromkeys(Endings.model_fields, "C1")
    short_lines(recruiting={"prolific": endings})
    app = make_app(sqlite_url, public_url="https://lab.example/study")
    give_password(app)
    researcher = Researcher(app, "/study").log_in()
    page = html.unescape(researcher.get("/studies/short/recruit").text)
    assert (
        '"https://lab.example/study/s/short?PROLIFIC_PID={{%PROLIFIC_PID%}}'
        '&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"' in page
    )
    built_in = researcher.get("/studies/lines-sampling/recruit").text
    assert '"https://lab.example/study/s/lines-sampling?survey_code=%SURVEY_CODE%"' in built_in
    assert "not set" not in researcher.read("/studies/short/recruit", "prolific")
    assert "grants no credit" in researcher.read("/studies/lines-sampling/recruit", "sona")
    assert "short Open" in researcher.read("") and "lines-sampling Preview only" in researcher.read(
        ""
    )
    assert "takes previews only" in researcher.read("/studies/lines-sampling/recruit")
    previewed = [Person(app, "short", link).start() for link in preview_links(researcher)]
    assert [(one.session.kind, one.session.condition) for one in previewed] == [
        ("preview", name) for name in ("four", "twelve-helpful", "twelve-random")
    ]

    person = Person(app, "short", "?PROLIFIC_PID=a").start().finish()
    for path in ["", f"/sessions/{person.session.id}", *(f"/studies/short{tab}" for tab in TABS)]:
        for url in re.findall(
            r'(?:href|src|action|data-live)="(/[^"]*)"', researcher.get(path).text
        ):
            assert url.startswith("/study/admin"), (path, url)


def test_people_are_found_by_name_recruiter_id_or_code(app, researcher):
    wanted = Person(app, "short", "?PROLIFIC_PID=5F3A_77").start().finish(wrongly)
    Person(app, "short", "?PROLIFIC_PID=5f3ax77").start()

    def found(**form):
        page = researcher.search("/studies/short/participants", **form).text
        return re.findall(r">(p\d+)</a>", page)

    for search in (name_of(wanted), " 5f3a_7 ", wanted.session.code.lower()):
        assert found(search=search) == [name_of(wanted)]
    assert found(standing="excluded") == [name_of(wanted)]
    assert len(found(condition="only")) == 2
    for search in ("%", "p99999999999999", "sim00001", "a\0'"):
        assert found(search=search) == []


def test_paging_shows_everyone_once(app, database_url, researcher):
    simulate("short", 53, database=database_url)
    pages = [researcher.get(f"/studies/short/participants?simulated=1&page={n}") for n in (1, 2)]
    names = [name for page in pages for name in re.findall(r">(sim\d+)</a>", page.text)]
    assert names == [f"sim{n:05d}" for n in range(53, 0, -1)]
    assert "page=2&amp;simulated=1" in pages[0].text
    for odd in ("0", "-3", "x", "9" * 30):
        assert "53 people" in researcher.read(f"/studies/short/participants?simulated=1&page={odd}")
    for missing in ("9999", "9" * 30):
        assert researcher.client.get(f"/admin/sessions/{missing}").status_code == 404


def test_a_session_shows_its_flags_trials_events_and_text_as_text(app, researcher):
    person = Person(app, "short", "?id=a%22b%26c").start().until("demographics", wrongly)
    person.respond({"comments": "<script>x</script> 😀"}, events=[{"kind": "blur"}])
    path = f"/sessions/{person.session.id}"
    assert "Accuracy 0 0.8 Fails" in researcher.read(path, "inclusion")
    assert "test 0.55 B 500" in researcher.read(path, "trials")
    assert "blur" in researcher.read(path, "events")
    facts = researcher.read(path, "facts")
    assert 'Recruiter ID a"b&c' in facts
    assert "Comments <script>x</script> 😀 Left the window once" in facts
    assert "<script>x" not in researcher.get(path).text


def test_a_decision_by_hand_needs_a_reason_moves_the_place_and_is_kept(app, database):
    short_lines(quota=1, conditions=[dict(ONE_CELL[0])])
    researcher, person = logged_in(app), Person(app, "short").start().finish()
    path = f"/sessions/{person.session.id}/decision"
    for reason in ("", " \n", "x" * 2001):
        assert researcher.post(path, decision="exclude", reason=reason).status_code == 400
    assert "Every quota is met" in researcher.read("/studies/short")

    researcher.do(path, decision="exclude", reason="Used a <ruler>")
    assert Person(app, "short").arrive().screen == "consent"
    assert "By hand 1" in researcher.read("/studies/short")
    researcher.do(path, decision="rules", reason="Wrong person")
    assert Person(app, "short").arrive().screen == "closed"
    assert person.session.override_reason is None
    assert [(entry.action, entry.detail) for entry in rows(database, tables.audit)] == [
        ("excluded by hand", "Used a <ruler>"),
        ("left to the rules", "Wrong person"),
    ]
    trail = researcher.read("/studies/short/audit")
    assert f"Excluded by hand {name_of(person)} Used a <ruler>" in trail


def test_only_someone_with_data_can_be_included(app, database, researcher):
    failed = Person(app, "short").start().finish(wrongly)
    gone = Person(app, "short").start().finish().send("withdraw")
    fresh = Person(app, "short").start()
    for person, refusal in ((gone, "has withdrawn"), (fresh, "no trials")):
        path = f"/sessions/{person.session.id}/decision"
        assert refusal in words(researcher.post(path, decision="include", reason="r").text)
        assert person.session.override is None
    researcher.do(f"/sessions/{failed.session.id}/decision", decision="include", reason="r")
    assert "1 Included 1 Active 0 Excluded" in researcher.read("/studies/short")
    assert len(rows(database, tables.audit)) == 1


def test_a_session_shows_and_is_found_by_only_a_code_that_it_got(app, researcher):
    done, under_way = Person(app, "short").start().finish(), Person(app, "short").start()
    short_lines(recruiting={"plain": {"completed": "THANKS"}})
    later = Person(app, "short").start().finish()
    pages = [researcher.read(f"/sessions/{n}", "facts") for n in (1, 2, 3)]
    assert f"Own code {done.session.code}" in pages[0]
    assert "code" not in pages[1].lower()
    assert "Code shown THANKS" in pages[2] and "Own code" not in pages[2]
    for person in (under_way, later):
        found = researcher.search("/studies/short/participants", search=person.session.code)
        assert "0 people" in found.text


def test_a_search_can_be_gone_back_to_and_its_address_holds_no_id(app, researcher):
    Person(app, "short", "?id=secret-id").start()
    address = researcher.post("/studies/short/participants", search="secret-id").location
    assert "secret" not in address and b"secret".hex() not in address
    assert 'value="secret-id"' in researcher.client.get(address).text
    assert 'value="secret-id"' not in logged_in(app).client.get(address).text


@pytest.mark.parametrize("choice", ["restore", "delete"])
def test_a_withdrawal_from_another_browser_waits_for_the_researcher(
    app, database, researcher, choice
):
    person = Person(app, "short", "?id=known").start().until("test").respond()
    before = person.trials
    Person(app, "short", "?id=known").arrive().send("withdraw", link="?id=known")
    for page in ("", "/studies/short"):
        assert "delete or restore the answers: p00001" in researcher.read(page)
    path = f"/sessions/1/withdrawal/{choice}"
    old_tab = researcher.form(path)
    researcher.do(path)
    assert rows(database, tables.trials) == (before if choice == "restore" else [])
    assert not rows(database, tables.withdrawals)
    assert f"Withdrawn answers {choice}d p00001" in researcher.read("/studies/short/audit")
    assert "Nothing was changed" in researcher.post(path, **old_tab).text


def test_refused_links_and_recruiters_are_shown(app, researcher):
    short_lines(recruiting={"prolific": {"completed": "C1"}})
    assert app.test_client().get("/s/short?PROLIFICID=secret-id").status_code == 400
    Person(app, "short").arrive()
    for link in ("PROLIFIC_PID={{5f3a99}}", "id=<ann@lab.example>", "PROLIFIC_PID={{PID}}"):
        assert app.test_client().get(f"/s/short?{link}").status_code == 400
    refused = researcher.read("/studies/short", "turned-away")
    assert "{{PID}}" in refused and "5f3a" not in refused and "ann@" not in refused
    assert "PROLIFICID" in refused and "no parameters" in refused and "secret-id" not in refused
    assert "set up for Prolific only" in researcher.read("/studies/short/recruit", "sona")


def test_an_unreadable_study_file_breaks_no_page_and_no_start(make_app, sqlite_url):
    short_lines()
    Path("studies/folder.toml").mkdir()
    Path("studies/dangling.toml").symlink_to("nowhere")
    Path("studies/binary.toml").write_bytes(b"\xff\0")
    researcher = logged_in(make_app(sqlite_url))
    assert researcher.read("").count("Broken") == 3
    for name in ("folder", "dangling", "binary"):
        for tab in TABS:
            assert "until its file is mended" in researcher.read(f"/studies/{name}{tab}")
    with Server(sqlite_url) as server:
        assert answers(f"{server.url}/s/short")
