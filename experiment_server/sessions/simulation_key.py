"""The key to simulated sessions, which show a study's answers and every condition's texts.

A server leaves it in a file that only its own user can read, where `simulate --url` finds it.
"""

import hmac
from contextlib import suppress
from pathlib import Path

import click

from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.keys import secret_key

VARIABLE = "CATEGORYLAB_SIMULATION_KEY"


def simulation_key(database: Database) -> str:
    return secret_key(database, "simulation")


def proof(key: str, token: str) -> str:
    """Opens one session, so the key itself never travels."""
    return hmac.new(key.encode(), token.encode(), "sha256").hexdigest()


def leave_key(key: str) -> str:
    """Returns the name under which `find_key` finds it."""
    name = proof(key, "name")[:16]
    # Without a folder of its own, a server takes only those who were given the key.
    with suppress(OSError):
        if find_key(name) != key:
            _file(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _file(name).touch(mode=0o600)
            _file(name).write_text(key, encoding="ascii")
    return name


def find_key(name: str) -> str | None:
    with suppress(OSError):
        return _file(name).read_text(encoding="ascii") if name.isalnum() else None
    return None


def _file(name: str) -> Path:
    return Path(click.get_app_dir("categorylab"), "simulation-keys", name)
