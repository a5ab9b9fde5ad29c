"""The docs' walk-throughs, followed to the letter."""

import shlex
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import tomlkit
from PIL import Image
from playwright.sync_api import expect

from categorylab.experiment_server.storage import tables
from tests.browser.visit import Visit, stored
from tests.documents import blocks, install
from tests.processes import Server, categorylab


def follow(block, **replace):
    """Run each line of a shell block, and return what it printed."""
    for old, new in replace.items():
        block = block.replace(old, new)
    lines = [shlex.split(line, comments=True) for line in block.splitlines()]
    return [categorylab(*words[1:]).stdout for words in lines]


@pytest.fixture
def server():
    with Server("sqlite:///categorylab-data/categorylab.sqlite") as running:
        yield running


def test_a_first_study(server, open_page):
    _, simulate, analyse = blocks("first-study.md", "sh")
    Visit(open_page(), f"{server.url}/s/lines-sampling").to_test().press("f")
    follow(simulate, **{"http://127.0.0.1:8000": server.url})
    follow(analyse)
    notebook = {}
    exec(*blocks("first-study.md", "python"), notebook)
    written = pd.read_csv("plankton-fits/fits.csv")
    assert len(written) == 20
    assert list(notebook["fits"]["mse"]) == pytest.approx(list(written["mse"]), nan_ok=True)
    assert pd.read_csv("my-data/trials.csv")["participant"].nunique() == 1
    assert "imulated" in Path("report.html").read_text(encoding="utf-8")


def test_a_german_variant_with_a_fourth_cover_story(server, open_page):
    new, rest = blocks("study-files.md", "sh")[0].split("\n", 1)
    follow(new)
    file = Path("studies/linien.toml")
    study = tomlkit.parse(file.read_text(encoding="utf-8"))
    changes, fourth, _ = blocks("study-files.md", "toml")
    for key, value in tomllib.loads(changes).items():
        study[key] = dict(study[key]) | value if isinstance(value, dict) else value
    file.write_text(f"{tomlkit.dumps(study)}\n{fourth}", encoding="utf-8")

    checked, previews, *_ = follow(rest)
    assert "linien: OK" in checked
    link = previews.splitlines()[3].split(": ")[1].replace("http://127.0.0.1:8000", server.url)
    visit = Visit(open_page(), link).click("Ich stimme zu").click("Weiter").answer_checks((2, 1, 3))
    expect(visit.stage).to_contain_text("Praktikant hat 16 Objekte")
    visit.click("Weiter").click("Weiter")
    expect(visit.stage).to_contain_text("Zu welcher Kategorie gehört")
    expect(visit.page.get_by_role("img", name="line 17% of")).to_be_visible()
    assert "twelve-careless" in Path("linien.html").read_text(encoding="utf-8")


def test_three_categories_of_own_pictures_with_a_deadline_and_a_bonus(server, open_page):
    Path("studies/birds").mkdir(parents=True)
    for kind, bird in enumerate(("finch", "tit", "wren")):
        for number in (1, 2, 3):
            picture = Image.new("RGB", (90 * number, 200), (100 * kind, 70 * number, 0))
            picture.save(f"studies/birds/{bird}-{number}.jpg")
    for language, file in (("toml", "birds.toml"), ("csv", "birds-new.csv")):
        text = blocks("own-pictures.md", language)[0].replace("= 1000", "= 50")
        Path("studies", file).write_text(text, encoding="utf-8")
    check, export = blocks("own-pictures.md", "sh")
    assert "new, C: wren-3" in follow(check)[0]
    assert Path("birds.html").read_text(encoding="utf-8").count("data:image/jpeg") == 9

    page, asked = open_page(), []
    page.on("request", lambda request: asked.append(request.url))
    visit = Visit(page, f"{server.url}/s/birds").agree().learn((2,), until="learn")
    images = {url for url in asked if "/images/" in url}
    assert len(images) == 9
    assert not any(word in url for url in images for word in ("finch", "tit", "wren", "jpg"))
    assert page.locator(".stimulus img").evaluate("(image) => image.naturalHeight") == 200
    visit.learn(until="questions")
    told = visit.stage.inner_text()
    visit.learn()
    follow(export)
    trials = pd.read_csv("birds-data/trials.csv")
    assert trials["stage"].value_counts().to_dict() == {"training": 18, "test": 9}
    assert set(trials["labels"]) == {"Finch | Tit | Wren"}
    assert "x1" not in trials
    bonus = min(2 * trials["correct"].sum(), 50) / 100
    assert pd.read_csv("birds-data/participants.csv")["bonus"][0] == bonus > 0.3
    assert f"£{bonus:.2f}" in told
    expect(visit.stage).to_contain_text(f"£{bonus:.2f}")


def test_a_labs_own_task(tmp_path, monkeypatch, sqlite_url, open_page):
    texts, declaration, study = blocks("extending.md", "toml")
    files = {
        "my_lab/__init__.py": blocks("extending.md", "python")[0],
        "my_lab/number.html": blocks("extending.md", "html")[0],
        "my_lab/texts.toml": texts,
        "studies/numbers.toml": study,
    }
    install(tmp_path, declaration, files)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("CATEGORYLAB_DATABASE", sqlite_url)
    with Server(sqlite_url) as server:
        Visit(open_page(), f"{server.url}/s/numbers").agree().finish()
        assert sorted(trial.category for trial in stored(server, tables.trials)) == [*"AAAABBBB"]
    categorylab("simulate", "numbers", "-n", 3)
    categorylab("export", "numbers", "-o", "out")
    categorylab("fit", "numbers", "--simulated", "--model", "gcm", "-o", "out")
    assert pd.read_csv("out/trials.csv")["number"].sum() == 400
    assert list(pd.read_csv("out/fits.csv")["n_trials"]) == [8] * 3
