import pytest

from tests.processes import Server
from tests.studies import IN_EVERY_STUDY


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setitem(IN_EVERY_STUDY, "early_input", {"page_ms": 0, "feedback_ms": 0})


@pytest.fixture
def server(sqlite_url):
    with Server(sqlite_url) as running:
        yield running
