"""Databases and backups that release 0.1.0 wrote, on SQLite and PostgreSQL, open whole.

Each holds the same simulated history: round 1 paid, one person paid by hand, a round 2 cancelled
and made again, a session taken over by another browser, and the last participant erased.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import func, select

import categorylab as cl
from categorylab.experiment_server.recruiting import payments, rounds
from categorylab.experiment_server.storage import tables
from tests.people import Person, rows
from tests.studies import short_lines

FILES = Path(__file__).with_name("released") / "0.1.0-paid"
# Payments have a new shape, and the others are a server's own.
NOT_COPIED = {"payments", "alembic_version", "sqlite_sequence", "logins", "login_attempts"}


def stored_in(file):
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as raw:
        raw.row_factory = sqlite3.Row
        names = {row[0] for row in raw.execute("SELECT name FROM sqlite_master WHERE type='table'")}
        return {
            name: raw.execute(f"SELECT * FROM {name}").fetchall() for name in names - NOT_COPIED
        }


@pytest.mark.parametrize("source", ["in place", "backup-of-sqlite.db", "backup-of-postgres.db"])
def test_every_row_and_payment_is_kept(source, database_url, make_app):
    if source != "in place":
        cl.restore(FILES / source, database_url)
    elif database_url.startswith("sqlite"):
        shutil.copy(FILES / (source := "sqlite.db"), "test.sqlite")
    else:
        source = "backup-of-postgres.db"  # which was taken from the same database
        with psycopg.connect(database_url.replace("+psycopg", "")) as raw:
            raw.execute((FILES / "postgres.sql").read_text(encoding="utf-8"))
    app = make_app(database_url)
    database = app.extensions["catalogue"].database

    for name, before in stored_in(FILES / source).items():
        table = tables.metadata.tables[name]
        is_json = {column.name: isinstance(column.type, tables.JSON) for column in table.c}
        expected = [
            {k: json.loads(v) if is_json[k] and v else v for k, v in dict(row).items()}
            for row in before
        ]
        after = [{k: row._mapping[k] for k in expected[0]} for row in rows(database, table)]
        assert len(after) == len(expected) and all(row in after for row in expected), name
    people = rows(database, tables.sessions)
    assert [one.first_token_hash for one in people] == [p.token_hash for p in people[:4]] + [None]

    with database.read() as connection:
        made = rounds.rounds(connection, "short")
        assert not rounds.waiting(payments.finishers(connection, "short", "prolific"))
    assert ([m.bonus_cents for m in made[1].members], made[1].unpaid) == ([125], [])
    due = {study: part.bonus_list() for study, part in made[2].by_prolific_study().items()}
    assert due == {"s1": "due-1,0.50\n", "s2": "due-2,0.50\n"}

    short_lines()
    newcomer = Person(app, "short", "?PROLIFIC_PID=new").start().finish()
    assert newcomer.session.id == 7  # 6 was the erased person's
    assert rounds.start_round(database, "short") == 4
    cl.erase("paid", database=database_url)
    with database.read() as connection:
        assert not connection.scalar(select(func.count()).where(tables.trials.c.session_id == 1))
        assert rounds.rounds(connection, "short")[1].members[0].bonus_cents == 125
