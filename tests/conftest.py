import os
import shutil
from pathlib import Path

import pytest
from jinja2 import FileSystemBytecodeCache

from tests import postgres
from tests.needs import unavailable

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# No address at all, so that without the stand-in a call fails before it connects. Set here too,
# for threads that outlive their test.
os.environ["CATEGORYLAB_PROLIFIC_API"] = "nowhere"


def pytest_xdist_auto_num_workers():
    """Tests often wait for a browser or a disk, so one more than there are cores."""
    return os.cpu_count() + 1


@pytest.fixture(scope="session")
def shared():
    """Path of a reference file, by name."""

    def path(name):
        if not (SHARED_DATA / name).exists():
            unavailable(f"the reference file ../shared/data/{name} is absent")
        return SHARED_DATA / name

    return path


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    """No test may touch the developer's database or studies."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config"))
    for name in list(os.environ):
        if name.startswith("CATEGORYLAB_") and not name.startswith("CATEGORYLAB_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CATEGORYLAB_PROLIFIC_API", "nowhere")


@pytest.fixture(scope="session")
def postgres_server():
    if url := os.environ.get("CATEGORYLAB_TEST_POSTGRES"):
        yield url
        return
    if postgres.programs() is None:
        unavailable("PostgreSQL is not installed, and CATEGORYLAB_TEST_POSTGRES names no server")
    with postgres.Cluster() as cluster:
        yield cluster.url


@pytest.fixture
def postgres_url(postgres_server):
    with postgres.scratch_database(postgres_server) as url:
        yield url


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/test.sqlite"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """An empty database of each kind."""
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def make_app(tmp_path, tmp_path_factory):
    """Makes an application on a database URL, serving the studies in ./studies."""
    from categorylab.experiment_server.web.app import create_app
    from categorylab.experiment_server.web.settings import Settings

    made, compiled = [], tmp_path_factory.getbasetemp()

    def make(url, **settings):
        made.append(create_app(Settings(url, tmp_path / "studies", **settings)))
        made[-1].jinja_env.bytecode_cache = FileSystemBytecodeCache(compiled)
        return made[-1]

    yield make
    for app in made:
        app.extensions["catalogue"].database.close()


@pytest.fixture
def app(make_app, database_url):
    """The application, once on each database."""
    return make_app(database_url)


@pytest.fixture
def database(app):
    return app.extensions["catalogue"].database


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    # The shell is the same engine without the window, whose drawing would take a third of the time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    if (program := next(filter(None, map(shutil.which, names)), None)) is None:
        unavailable("no Chromium is on PATH")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--disable-quic", "--disable-gpu"]
        # No test may reach an outside host, even if it fails to intercept a redirect.
        arguments.append(
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        )
        yield playwright.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture
def open_page(browser):
    """Opens a page in a new browser profile. A script error or CSP violation fails the test."""
    contexts, faults = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_(width=1366, height=625, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def stand_in(monkeypatch):
    """In Prolific's place, for this process and those that it starts."""
    from categorylab.experiment_server.prolific import api
    from tests.prolific import TOKEN, StandIn

    with StandIn() as prolific:
        monkeypatch.setenv(api.ADDRESS_VARIABLE, prolific.url)
        monkeypatch.setenv(api.TOKEN_VARIABLE, TOKEN)
        monkeypatch.setattr(api, "PAUSES_S", [0] * len(api.PAUSES_S))
        yield prolific
