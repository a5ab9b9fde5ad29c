"""The docs' walk-throughs, in a real browser."""

import tomllib
from pathlib import Path

import pandas as pd
import pytest
import tomlkit
from playwright.sync_api import expect

from categorylab.experiment_server.storage import tables
from tests.browser.visit import Visit, stored
from tests.documents import birds, blocks, install
from tests.processes import Server, categorylab
from tests.studies import write_toml


@pytest.fixture
def server():
    with Server("sqlite:///categorylab-data/categorylab.sqlite") as running:
        yield running


def test_a_german_variant_with_a_fourth_cover_story(server, open_page):
    categorylab("new", "linien", "--from", "lines-sampling")
    file = Path("studies/linien.toml")
    study = tomlkit.parse(file.read_text(encoding="utf-8"))
    changes, fourth = blocks("design.md", "toml")[2:]
    for key, value in tomllib.loads(changes).items():
        study[key] = dict(study[key]) | value if isinstance(value, dict) else value
    file.write_text(f"{tomlkit.dumps(study)}\n{fourth}", encoding="utf-8")

    assert "linien: OK" in categorylab("check", "linien").stdout
    previews = categorylab("preview", "linien").stdout
    link = previews.splitlines()[3].split(": ")[1].replace("http://127.0.0.1:8000", server.url)
    visit = Visit(open_page(), link).click("Ich stimme zu").click("Weiter").answer_checks((2, 1, 3))
    expect(visit.stage).to_contain_text("Praktikant hat 16 Objekte")
    visit.click("Weiter").click("Weiter")
    expect(visit.stage).to_contain_text("Zu welcher Kategorie gehört")
    expect(visit.page.get_by_role("img", name="line 17% of")).to_be_visible()


def test_three_categories_of_own_pictures_with_a_deadline_and_a_bonus(server, open_page):
    birds()
    study = Path("studies/birds.toml").read_text(encoding="utf-8")
    write_toml("birds", study, design__phases__training__feedback_duration_ms=50)
    assert "new, C: wren-3" in categorylab("check", "birds", "-o", "birds.html").stdout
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
    categorylab("export", "birds", "-o", "birds-data")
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
