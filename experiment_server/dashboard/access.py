"""The dashboard's password and logins. The database holds only hashes, and no addresses."""

import hashlib
import os
import secrets
import sys
import time
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select
from werkzeug.security import check_password_hash, generate_password_hash

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import Refusal, UserError
from categorylab.experiment_server.storage.database import DATA_FOLDER, Database, insert_if_new
from categorylab.experiment_server.storage.tables import login_attempts, logins, settings

PASSWORD_VARIABLE = "CATEGORYLAB_ADMIN_PASSWORD"
SHORTEST_PASSWORD = 12
LOGIN_S = 12 * 3600
BROWSER_KNOWN_S = 90 * 24 * 3600

_SETTING = "password_hash"
_PASSWORD_HASH = select(settings.c.value).filter_by(name=_SETTING)


def password_file(database: Database) -> Path:
    """Where a generated password is left for the researcher."""
    name = Path(database.url.database or "categorylab")
    folder = name.parent if database.is_sqlite else DATA_FOLDER.resolve()
    return folder / f"{name.stem}-password.txt"


def generate_password(database: Database, *, replace: bool) -> str | None:
    """Set a random password and write it to its file; None if there is one and it is to stay."""
    if not replace and _stored_hash(database):
        return None
    password = secrets.token_urlsafe(18)
    hashed, file = generate_password_hash(password), password_file(database)
    with database.write() as connection:
        if replace:
            _forget_password(connection)
        # Of several servers that start together, one wins.
        new = insert_if_new(connection, settings).returning(settings.c.name)
        if connection.scalar(new, {"name": _SETTING, "value": hashed}) is None:
            return None
        # Before the commit, so that no password takes effect which nobody can read.
        file.parent.mkdir(mode=0o700, exist_ok=True)
        file.unlink(missing_ok=True)
        file.touch(mode=0o600, exist_ok=False)
        file.write_text(f"{password}\n", encoding="utf-8")
    return password


def set_password(database: Database, password: str, *, keep_if_same: bool = False) -> None:
    """Set a chosen password, which ends every login."""
    if len(password) < SHORTEST_PASSWORD:
        raise UserError(f"{PASSWORD_VARIABLE} must have at least {SHORTEST_PASSWORD} characters.")
    stored = _stored_hash(database)
    if keep_if_same and stored and check_password_hash(stored, password):
        return
    new = {"name": _SETTING, "value": generate_password_hash(password)}
    with database.write() as connection:
        _forget_password(connection)
        connection.execute(insert_if_new(connection, settings), new)
    password_file(database).unlink(missing_ok=True)


def provide_password(database: Database, *, reset: bool = False) -> str:
    """See that the dashboard has a password, and say where the researcher finds it."""
    if chosen := os.environ.get(PASSWORD_VARIABLE):
        set_password(database, chosen, keep_if_same=not reset)
        return f"Password: the one in {PASSWORD_VARIABLE}"
    password, file = generate_password(database, replace=reset), password_file(database)
    # Anywhere but on a terminal, the output is probably a log.
    if password and sys.stdout.isatty():
        return f"Password: {password} (also in {file})"
    if file.exists():
        return f"Password: in {file}"
    return "Password: unchanged; `categorylab password` makes a new one"


def log_in(database: Database, password: str, earlier_token: str) -> str:
    """A new login's token. `earlier_token` is what the browser held until now."""
    now = time.time()
    attempt = _count_attempt(database, earlier_token, now)
    stored = _stored_hash(database)
    if not stored or not check_password_hash(stored, password):
        raise Refusal(403, "wrong-password", "That is not the password.")
    token = secrets.token_hex(32)
    outdated = logins.c.expires_at < now - BROWSER_KNOWN_S
    with database.write() as connection:
        connection.execute(delete(login_attempts).filter_by(id=attempt))
        connection.execute(
            delete(logins).where(outdated | (logins.c.token_hash == _hash(earlier_token)))
        )
        connection.execute(
            insert(logins), {"token_hash": _hash(token), "expires_at": now + LOGIN_S}
        )
    return token


def is_logged_in(database: Database, token: str) -> bool:
    query = select(logins.c.expires_at).filter_by(token_hash=_hash(token))
    with database.read() as connection:
        return (connection.scalar(query) or 0) > time.time()


def log_out(database: Database, token: str) -> None:
    ended = logins.update().filter_by(token_hash=_hash(token)).values(expires_at=time.time() - 60)
    with database.write() as connection:
        connection.execute(ended)


def _count_attempt(database: Database, token: str, now: float) -> int:
    """Strangers share one allowance, and so cannot lock out a browser that logged in before."""
    since = now - 60 * limits.LOGIN_ATTEMPT_MINUTES
    with database.read() as connection:
        known = select(logins.c.token_hash).filter_by(token_hash=_hash(token))
        browser = connection.scalar(known) or ""
        recent = select(func.count()).where(
            login_attempts.c.browser == browser, login_attempts.c.at > since
        )
        used = connection.execute(recent).scalar_one()
    # A flood of attempts must not queue with participants' writes, hence the look beforehand.
    if used < limits.LOGIN_ATTEMPTS:
        with database.write() as connection:
            connection.execute(_PASSWORD_HASH.with_for_update())
            if connection.execute(recent).scalar_one() < limits.LOGIN_ATTEMPTS:
                connection.execute(delete(login_attempts).where(login_attempts.c.at <= since))
                new = insert(login_attempts).returning(login_attempts.c.id)
                return connection.execute(new, {"browser": browser, "at": now}).scalar_one()
    raise Refusal(
        429,
        "too-many-attempts",
        f"Too many wrong passwords. Try again in {limits.LOGIN_ATTEMPT_MINUTES} minutes.",
    )


def _forget_password(connection: Connection) -> None:
    connection.execute(delete(settings).filter_by(name=_SETTING))
    connection.execute(delete(logins))
    connection.execute(delete(login_attempts))


def _stored_hash(database: Database) -> str | None:
    with database.read() as connection:
        return connection.scalar(_PASSWORD_HASH)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
