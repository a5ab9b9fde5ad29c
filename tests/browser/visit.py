"""Taking a study in a real browser, going by what is on the screen."""

from playwright.sync_api import expect

from categorylab.experiment_server.storage.database import open_database
from tests.people import rows

expect.set_options(timeout=30_000)
WAITING = "#stage[data-ready]"


class Visit:
    def __init__(self, page, url=None):
        self.page = page
        self.stage = page.locator("#stage")
        if url:
            page.goto(url)

    @property
    def screen(self):
        return self.place[0]

    @property
    def place(self):
        return self._waiting(WAITING)

    def _waiting(self, selector):
        read = """(selector) => {
            const data = document.querySelector(selector)?.dataset;
            return data && `${data.screen} ${data.step}`;
        }"""
        return tuple(self.page.wait_for_function(read, arg=selector).json_value().split(" "))

    def wait_to_leave(self, place):
        self._waiting(f"{WAITING}:not([data-screen='{place[0]}'][data-step='{place[1]}'])")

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

    def learn(self, checks=(), until="done", before_each=lambda: None):
        """Go on as someone who remembers which label the feedback gave each stimulus."""
        self.page.evaluate(_REMEMBER)
        while self.screen != until:
            before_each()
            match self.screen:
                case "checks":
                    self.answer_checks(checks)
                case "questions" | "demographics":
                    for option in self.stage.locator("fieldset label:first-of-type input").all():
                        option.check()
                    self.click("Continue")
                case "confidence":
                    self.press("4")
                case "learn" | "test" | "catch":
                    self.press(self.page.evaluate(_RECALL))
                case _:
                    self.press("Space")
        return self


_STIMULUS = "document.querySelector('.stimulus, .plankton > svg')?.innerHTML"
_REMEMBER = f"""() => {{
    window.taught ??= {{}};
    new MutationObserver(() => {{
        if (stage.dataset.screen === "feedback")
            taught[{_STIMULUS}] = stage.querySelector(".outcome").textContent;
    }}).observe(stage, {{ childList: true }});
}}"""
_RECALL = f"""() => {{
    const told = stage.dataset.screen === "catch" ? stage.querySelector(".words").textContent
        : window.taught?.[{_STIMULUS}] ?? "";
    const buttons = [...stage.querySelectorAll(".choices button")];
    const label = (button) => button.firstChild.data.trim().toLowerCase();
    const named = (button) => told.toLowerCase().includes(label(button));
    return (buttons.find(named) ?? buttons[0]).dataset.key;
}}"""


def stored(server, table, **where):
    database = open_database(server.database)
    try:
        return rows(database, table, **where)
    finally:
        database.close()
