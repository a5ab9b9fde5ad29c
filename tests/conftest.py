import os
from pathlib import Path

import pytest

from tests.needs import unavailable

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """Path of a reference file, by name."""

    def path(name):
        if not (SHARED_DATA / name).exists():
            unavailable(f"the reference file ../shared/data/{name} is absent")
        return SHARED_DATA / name

    return path


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """No test may touch the developer's database or studies."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("CATEGORYLAB_") and not name.startswith("CATEGORYLAB_TEST_"):
            monkeypatch.delenv(name)
