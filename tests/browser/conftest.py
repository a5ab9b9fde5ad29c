import pytest

from tests.processes import Server


@pytest.fixture
def server(sqlite_url):
    with Server(sqlite_url) as running:
        yield running
