import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from categorylab.experiment_server.dashboard.access import PASSWORD_VARIABLE
from categorylab.experiment_server.simulation.run import simulate
from tests.browser.visit import Visit
from tests.people import Person
from tests.processes import Server, categorylab, free_port, wait_until
from tests.researcher import PASSWORD, name_of, wrongly
from tests.server.test_editor import WITH_IMAGES, png
from tests.studies import SHORT_PLANKTON, short_lines, write_study

PROLIFIC_ID = "5f3a9c77e1b2d4a6c8e0f1a3"


@pytest.fixture
def server(sqlite_url):
    """Under a subpath, so that every test here also shows that no URL escapes it."""
    short_lines()
    port = free_port()
    home = f"http://127.0.0.1:{port}/lab/one"
    options = ("--port", str(port), "--public-url", home)
    server = Server(sqlite_url, *options, env={PASSWORD_VARIABLE: PASSWORD})
    server.port, server.url = port, home
    with server:
        yield server


@pytest.fixture
def app(make_app, sqlite_url, server):
    """A second way into the server's database, for participants."""
    return make_app(sqlite_url)


def log_in(page, server, path=""):
    page.on("request", lambda request: assert_inside(request.url, server))
    page.goto(f"{server.url}/admin{path}")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Log in")
    expect(page.get_by_role("button", name="Log out")).to_be_visible()
    return page


def assert_inside(url, server):
    assert url.startswith((server.url, "blob:", "data:")), url


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def test_a_researcher_recruits_watches_decides_pays_downloads_and_erases(app, server, open_page):
    page = open_page(permissions=["clipboard-read", "clipboard-write"])
    log_in(page, server, "/studies/short/recruit")
    page.locator("#prolific").get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"{server.url}/s/short?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}&")
    with page.expect_popup() as popup:
        follow(page, "Preview four")
    assert Visit(popup.value).screen == "consent"
    popup.value.close()
    page.get_by_label("A list, Prolific's").set_input_files(
        {"name": "ids.txt", "mimeType": "text/plain", "buffer": b"one\ntwo\n"}
    )
    click(page, "Add to the list")
    expect(page.locator("#earlier")).to_contain_text("2 IDs are on")

    follow(page, "Progress")
    expect(page.locator("#figures")).to_contain_text("0 Included")
    page.evaluate("window.neverReloaded = true")
    person = Person(app, "short", f"?PROLIFIC_PID={PROLIFIC_ID}").start().finish()
    expect(page.locator("#figures")).to_contain_text("1 Included")
    expect(page.get_by_role("img", name="Choices")).to_be_visible()
    assert page.evaluate("window.neverReloaded")
    click(page, "Pause")
    expect(page.locator("#state")).to_contain_text("Paused")
    assert Person(app, "short").arrive().screen == "paused"

    follow(page, "People")
    page.get_by_role("searchbox").fill(PROLIFIC_ID)
    with page.expect_navigation():
        click(page, "Search")
    assert PROLIFIC_ID not in page.url
    follow(page, name_of(person))
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value(PROLIFIC_ID)
    follow(page, name_of(person))
    page.get_by_label("Reason for deciding").fill("Used a <ruler>")
    click(page, "Exclude")
    expect(page.locator("#inclusion")).to_contain_text("Excluded by hand: Used a <ruler>")

    follow(page, "← People in short")
    follow(page, "Pay")
    page.get_by_label("Bonus for each").fill("0.5")
    click(page, "Make the lists")
    expect(page.get_by_label("Bonus list")).to_have_value(f"{PROLIFIC_ID},0.50\n")
    page.once("dialog", lambda dialog: dialog.dismiss())
    click(page, "Cancel the round")
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "I have paid this round")
    expect(page.locator("#round-1 .badge")).to_have_text("Paid")

    follow(page, "Data")
    with page.expect_download(timeout=120_000) as download:
        click(page, "Download the export")
    assert download.value.suggested_filename == "short-export.zip"
    with zipfile.ZipFile(download.value.path()) as archive:
        assert b"by hand" in archive.read("short/participants.csv")
    follow(page, "Simulated")
    click(page, "Download the report")
    expect(page.locator("#report")).to_contain_text("no simulated participants", timeout=120_000)

    follow(page, "Erase")
    page.get_by_label("Recruiter ID").fill(PROLIFIC_ID)
    click(page, "Find this person")
    click(page, "Erase for good")
    expect(page.get_by_role("status")).to_have_text("The person is erased.")
    click(page, "Log out")
    expect(page.get_by_label("Password")).to_be_visible()
    page.goto(f"{server.url}/admin/studies/short")
    expect(page.get_by_label("Password")).to_be_visible()
    log = server.log.read_text(encoding="utf-8")
    assert not any(secret in log for secret in (PROLIFIC_ID, PASSWORD, person.token))


def test_no_page_is_wider_than_a_phone(app, server, open_page):
    name = "a-study-with-a-name-that-is-much-longer-than-any-phone-is-wide"
    write_study(name, "plankton-deterministic", design=SHORT_PLANKTON)
    simulate(name, 2, database=server.database)
    person = Person(app, "short", f"?PROLIFIC_PID={'x' * 200}").start()
    person.until("demographics", wrongly).respond({"comments": "y" * 500})
    page = log_in(open_page(360, 640), server)
    tabs = (
        "",
        "/recruit",
        "/participants",
        "/pay",
        "/data",
        "/audit",
        "/edit",
        "/earlier",
        "/prolific",
    )
    paths = [f"/studies/{study}{tab}" for study in ("short", name) for tab in tabs]
    paths += [f"/studies/{name}?simulated=1", "/sessions/1", f"/sessions/{person.session.id}"]
    for path in ["", "/erase", *paths]:
        assert page.goto(f"{server.url}/admin{path}").ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_live_page_says_when_it_is_stale_and_leaves_when_the_login_ends(server, open_page):
    page = log_in(open_page(), server)
    server.kill()
    expect(page.locator("#offline")).to_be_visible()
    server.start()
    expect(page.locator("#offline")).to_be_hidden()
    categorylab("password", "--database", server.database)
    expect(page).to_have_url(re.compile("/lab/one/admin/login"))


def test_a_student_makes_edits_illustrates_and_previews_a_study(server, open_page):
    page = log_in(open_page(), server)
    page.get_by_label("Name, which").fill("mine")
    page.get_by_label("Start from").select_option("five-four")
    click(page, "Make the study")
    text, verdict = page.get_by_label("mine.toml"), page.locator("#verdict")
    text.fill(WITH_IMAGES)
    click(page, "Save")
    expect(verdict).to_contain_text("Not saved")
    expect(page.locator("#gutter mark")).to_have_text(["9", "10"])
    click(page, "Line 10")
    assert "blue.png" in text.evaluate("t => t.value.slice(t.selectionStart, t.selectionEnd)")

    files = {"red.png": png("red"), "blue.png": png("blue"), "bad.png": b"no image"}
    page.get_by_label("Files", exact=True).set_input_files(
        [{"name": name, "mimeType": "image/png", "buffer": data} for name, data in files.items()]
    )
    click(page, "Add the files")
    expect(page.locator("#upload")).to_contain_text("Files added: 2. bad.png is not a whole PNG")
    expect(verdict).to_contain_text("No mistakes, not yet saved")
    expect(page.locator("#files img").first).to_have_js_property("naturalWidth", 8)
    for number in (1, 2):  # the tab does not grow old by its own saves
        text.fill(f"{WITH_IMAGES}# {number}")
        text.press("Control+s")
        wait_until(lambda n=number: Path("studies/mine.toml").read_text().endswith(f"# {n}"), 10)
        expect(verdict).to_contain_text("Saved.")
        verdict.evaluate("v => v.querySelector('#said').remove()")
    with page.expect_popup() as popup:
        follow(page, "Preview only")
    assert Visit(popup.value).screen == "consent"

    categorylab("password", "--database", server.database)
    text.fill("typed after the login ended")
    click(page, "Save")
    expect(verdict).to_contain_text("not logged in")
    expect(text).to_have_value("typed after the login ended")
