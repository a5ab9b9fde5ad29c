"""A researcher who uses the dashboard's forms as a browser does."""

import html
import re
from functools import cache
from unittest.mock import patch

from sqlalchemy import update
from werkzeug.security import generate_password_hash

from categorylab.experiment_server.dashboard import access
from categorylab.experiment_server.storage.tables import participant_name, sessions

PASSWORD = "a password for tests"


@cache
def quick_hash(password):
    return generate_password_hash(password, "pbkdf2:sha256:1")


def give_password(app):
    with patch.object(access, "generate_password_hash", quick_hash):
        access.set_password(app.extensions["catalogue"].database, PASSWORD, keep_if_same=True)


class Researcher:
    def __init__(self, app, prefix=""):
        self.client = app.test_client()
        self.home = f"{prefix}/admin"

    def attempt(self, password=PASSWORD, query=""):
        self.csrf = csrf_of(self.client.get(f"{self.home}/login", follow_redirects=True))
        return self.post(f"/login{query}", password=password)

    def log_in(self):
        assert self.attempt().status_code == 303
        self.csrf = csrf_of(self.get(""))
        return self

    def get(self, path):
        response = self.client.get(self.home + path)
        assert response.status_code == 200, response.text
        return response

    def form(self, path):
        """The hidden fields of the form that posts to `path`, as its page shows it now."""
        page = re.match(r"(/[^/]+/[^/?]+)?(/pay|/prolific|/edit)?", path)[0]
        page = self.client.get(self.home + page + "/recruit" * ("/earlier" in path))
        return hidden_fields(page.text, self.home + path)

    def post(self, path, **form):
        """From a fresh page, unless `shown` says otherwise."""
        fresh = {} if "shown" in form or path.count("/") < 3 else self.form(path)
        return self.client.post(self.home + path, data=fresh | {"csrf": self.csrf, **form})

    def search(self, path, **form):
        return self.client.get(self.post(path, **form).location)

    def do(self, path, **form):
        """Make a change, and return the text of the page that follows."""
        response = self.post(path, **form)
        assert response.status_code == 303, words(response.text)
        return words(self.client.get(response.location).text)

    def read(self, path, section=None):
        page = self.get(path).text
        if section:
            page = re.search(rf'<section[^>]* id="{section}".*?</section>', page, re.S)[0]
        return words(page)


def logged_in(app):
    give_password(app)
    return Researcher(app).log_in()


def hidden_fields(page, action):
    found = re.search(rf'<form[^>]* action="{re.escape(action)}".*?</form>', page, re.S)
    fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', found[0] if found else "")
    return {name: html.unescape(value) for name, value in fields}


def csrf_of(response):
    return re.search(r'name="csrf" value="(\w+)"', response.text)[1]


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def name_of(person):
    return participant_name(person.session.id, person.session.kind)


def alter(person, **columns):
    change = update(sessions).filter_by(id=person.session.id).values(**columns)
    with person.catalogue.database.write() as connection:
        connection.execute(change)
    return person


def lapse(person):
    return alter(person, last_seen_at=person.session.last_seen_at - 3600)


def wrongly(stimulus):
    """Answers that fail the accuracy rule."""
    return "B"
