"""Taking a study in a real browser, going by what is on the screen."""

import re

from playwright.sync_api import expect

from categorylab.experiment_server.storage.database import open_database
from tests.people import rows

expect.set_options(timeout=30_000)


class Visit:
    def __init__(self, page, url=None):
        self.page = page
        self.stage = page.locator("#stage")
        if url:
            page.goto(url)

    @property
    def screen(self):
        expect(self.stage).to_have_attribute("data-screen", re.compile("."))
        return self.stage.get_attribute("data-screen")

    @property
    def place(self):
        return self.screen, self.stage.get_attribute("data-step")

    def wait_to_leave(self, place):
        self.page.locator(
            f"#stage[data-screen]:not([data-screen='{place[0]}'][data-step='{place[1]}'])"
        ).wait_for(state="attached")

    def do(self, action):
        place = self.place
        action()
        self.wait_to_leave(place)
        return self

    def press(self, key):
        return self.do(lambda: self.page.keyboard.press(key))

    def click(self, name):
        return self.do(self.page.get_by_role("button", name=name).click)

    def agree(self):
        return self.do(self.page.locator("[data-action=start]").click)

    def answer_checks(self, options):
        for number, option in enumerate(options, 1):
            self.page.check(f"input[name=q{number}][value='{option}']")
        return self.press("Enter")

    def skip_demographics(self):
        return self.do(self.stage.locator("button").click)

    def to_test(self, checks=(2, 1, 3)):
        """From the consent form of a line study to its first test item."""
        self.agree().press("Space").answer_checks(checks)
        while self.screen != "test":
            self.press("Space")
        return self

    def finish(self):
        """Answer with the left button to the end."""
        while (screen := self.screen) != "done":
            if screen == "demographics":
                self.skip_demographics()
            else:
                self.press("f" if screen in ("learn", "test") else "Space")
        return self


def stored(server, table, **where):
    database = open_database(server.database)
    try:
        return rows(database, table, **where)
    finally:
        database.close()
