"""Making and editing a study, and adding its images, in the dashboard."""

import html
import os
import re
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import PIL.Image
import pytest

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.files import study_files
from tests.people import Person
from tests.researcher import hidden_fields, logged_in, words

EDIT, FILE = "/studies/mine/edit", Path("studies/mine.toml")
WITH_IMAGES = """task = "categories"
conditions = [{ name = "only", quota = 5 }]
[design]
labels = ["Red", "Blue"]
stimuli = { kind = "image" }
counterbalance = { labels = true }
phases.training = { kind = "learn", items = ["birds"] }
items.birds = [
    { name = "red", image = "mine/red.png", category = "A" },
    { name = "blue", image = "mine/blue.png", category = "B" },
]
"""


@pytest.fixture
def app(make_app, sqlite_url):
    return make_app(sqlite_url)


@pytest.fixture
def researcher(app):
    researcher = logged_in(app)
    researcher.do("/studies", name="mine", base="lines-sampling")
    return researcher


def png(colour, side=8):
    PIL.Image.new("RGB", (side, side), colour).save(content := BytesIO(), "PNG")
    return content.getvalue()


def add(researcher, files, **form):
    sent = [(BytesIO(content), name) for name, content in files.items()]
    return researcher.post(f"{EDIT}/files", files=sent, **form)


def text_in(response):
    return html.unescape(re.search(r'name="text"[^>]*>\n(.*?)</textarea>', response.text, re.S)[1])


def test_every_built_in_study_can_be_copied_and_previewed(app):
    researcher = logged_in(app)
    for base in study_files(None):
        assert "Make your own copy" in researcher.read(f"/studies/{base}/edit")
        assert "No mistakes" in researcher.do("/studies", name=f"my-{base}", base=base)
        link = re.search(r"\?preview=\w+", researcher.get(f"/studies/my-{base}/edit").text)[0]
        assert Person(app, f"my-{base}", link).start().session.kind == "preview"


@pytest.mark.parametrize(
    "name", ["MINE", "lines-sampling", "../out", "a/b", ".hidden", "", "x" * 65]
)
def test_a_name_that_is_taken_or_leads_elsewhere_makes_no_file(researcher, name):
    assert researcher.post("/studies", name=name, base="five-four").status_code in (400, 409)
    assert list(Path().rglob("*.toml")) == [FILE]


def test_a_mistake_is_shown_with_its_line_and_is_not_saved(app, researcher):
    before = FILE.read_text(encoding="utf-8")
    assert text_in(researcher.get(EDIT)) == before
    lines = before.split("\n")
    at = next(number for number, line in enumerate(lines) if line.startswith("quota"))
    for wrong, said in (
        ("quota = -1", "greater than or equal to 0"),
        ("quota = </textarea>", "TOML"),
    ):
        typed = "\n".join([*lines[:at], wrong, *lines[at + 1 :]])
        refused = researcher.post(EDIT, text=typed.replace("\n", "\r\n"))
        assert (refused.status_code, text_in(refused)) == (400, typed)
        assert re.search(rf"Line {at + 1} [^/]*{said}", words(refused.text))
    assert FILE.read_text(encoding="utf-8") == before

    under_way = Person(app, "mine").start()
    assert "1 to mend" in researcher.do(EDIT, text=typed, action="anyway")
    assert Person(app, "mine").arrive().screen == "paused"
    assert under_way.finish().session.passed
    FILE.chmod(0o600)
    researcher.do(EDIT, text=f"\n# 🦐\r\n{before}")
    assert FILE.read_bytes() == f"\n# 🦐\n{before}".encode()
    assert FILE.stat().st_mode & 0o777 == 0o600 and list(FILE.parent.iterdir()) == [FILE]
    assert Person(app, "mine").arrive().screen == "consent"


def test_an_old_tab_overwrites_nothing_until_it_has_seen_the_difference(researcher):
    before, old_tab = FILE.read_text(encoding="utf-8"), researcher.form(EDIT)
    researcher.do(EDIT, text=f"# theirs\n{before}")
    for action in ("save", "check", "save"):
        page = researcher.post(EDIT, text=f"# ours\n{before}", action=action, **old_tab)
        old_tab = hidden_fields(page.text, f"/admin{EDIT}")
        assert "-# theirs +# ours" in words(page.text) and text_in(page).startswith("# ours")
    assert FILE.read_text(encoding="utf-8").startswith("# theirs")
    over = re.search(r'name="over" value="(\w+)"', page.text)[1]
    researcher.do(EDIT, text=f"# ours\n{before}", over=over, **old_tab)
    assert "already says this" in researcher.post(EDIT, text=f"# ours\n{before}").text


def test_of_saves_at_the_same_moment_one_wins(make_app, database_url):
    researchers = [logged_in(make_app(database_url)) for _ in range(4)]
    researchers[0].do("/studies", name="mine", base="lines-sampling")
    before, tab = FILE.read_text(encoding="utf-8"), researchers[0].form(EDIT)["shown"]

    def save(n):
        return researchers[n].post(EDIT, text=f"# {n}\n{before}", shown=tab).status_code

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(save, range(4)))
    assert sorted(statuses) == [303, 409, 409, 409]
    assert FILE.read_text(encoding="utf-8").startswith(f"# {statuses.index(303)}\n")


def test_a_save_that_fails_leaves_the_file_whole_and_the_text_on_the_page(researcher, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = FILE.read_text(encoding="utf-8")
    monkeypatch.setattr(os, "fsync", full)
    refused = researcher.post(EDIT, text=f"# new\n{before}")
    assert "No space left" in refused.text and text_in(refused).startswith("# new")
    assert FILE.read_text(encoding="utf-8") == before and list(FILE.parent.iterdir()) == [FILE]


def test_images_are_added_used_replaced_and_removed(researcher):
    assert "there is no file mine/red.png" in words(researcher.post(EDIT, text=WITH_IMAGES).text)
    images = {"red.png": png("red"), "blue.png": png("blue"), "spare one.png": png("grey")}
    assert add(researcher, images).status_code == 303
    assert "No mistakes" in researcher.do(EDIT, text=WITH_IMAGES)
    served = researcher.get(f"{EDIT}/files/red.png")
    assert served.data == png("red") and "sandbox" in served.headers["Content-Security-Policy"]

    assert "has another red.png" in add(researcher, {"red.png": png("pink")}).text
    add(researcher, {"red.png": png("pink")}, replace="yes")
    assert Path("studies/mine/red.png").read_bytes() == png("pink")
    assert "the study mine uses red.png" in researcher.post(f"{EDIT}/files/red.png").text
    assert researcher.post(f"{EDIT}/files/spare%20one.png", shown="old").status_code == 409
    assert "spare" not in researcher.do(f"{EDIT}/files/spare%20one.png").partition("removed")[2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("other.toml", b"task = 'lines'", "ending in one of"),
        (".hidden.png", png("red"), "name a file with"),
        ("page.png", b"<html>", "not a whole PNG"),
        ("wide.png", png("red", limits.IMAGE_SIDE + 1), "scale it down"),
        ("heavy.png", bytes(limits.IMAGE_BYTES + 1), "limit of 2 MB"),
        ("huge.png", bytes(limits.UPLOAD_BYTES), "at most 10,485,760 bytes"),
        ("a.svg", b'<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>', "holds a script"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_explained_and_none_is_added(researcher, name, content, cause):
    assert cause in words(add(researcher, {"fine.png": png("red"), name: content}).text)
    assert not Path("studies/mine").exists()


def test_no_path_leaves_the_studies_folder(researcher, monkeypatch):
    add(researcher, {"../../up.png": png("red"), "C:\\\\pictures\\\\down.png": png("red")})
    assert sorted(map(str, Path().rglob("*.png"))) == [
        "studies/mine/down.png",
        "studies/mine/up.png",
    ]
    monkeypatch.setattr(limits, "STUDY_IMAGES_BYTES", 3 * len(png("red")) - 1)
    assert "may have at most" in add(researcher, {"third.png": png("red")}).text

    Path("private.csv").write_text("not for the dashboard")
    for link in ("studies/linked.toml", "studies/mine/linked.csv"):
        Path(link).symlink_to(Path("private.csv").resolve())
    for path in (
        "/studies/linked/edit",
        f"{EDIT}/files/linked.csv",
        f"{EDIT}/files/..%2Fmine.toml",
    ):
        for response in (
            researcher.client.get(f"/admin{path}"),
            researcher.post(path, text="x", action="anyway"),
        ):
            assert response.status_code in (400, 404) and "not for the" not in response.text
    assert Path("private.csv").read_text() == "not for the dashboard"
