"""Each task from link to code in Firefox and in WebKit, by real key presses and clicks."""

import json
import os
import shutil
import statistics
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from selenium.webdriver.webkitgtk.service import Service as WebKitService

from categorylab.experiment_server.storage import tables
from tests.browser.visit import stored
from tests.needs import unavailable
from tests.processes import Server, free_port
from tests.studies import SHORT_PLANKTON, pictures, short_lines, write_study, write_toml

IS_PAINTED = """const shown = document.querySelector(".stimulus > *");
const own = shown.naturalWidth ?? shown.getBBox().width;
return own > 0 && shown.getBoundingClientRect().width > 0"""
TIMING = {"fixation_ms": 200, "feedback_delay_ms": 300, "feedback_duration_ms": 200, "gap_ms": 200}


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or unavailable(
        f"{names[0]} is not on PATH"
    )


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    # Whatever is not on this machine goes to a port on which nothing listens.
    nowhere = f"127.0.0.1:{free_port()}"
    options.proxy = webdriver.Proxy({"httpProxy": nowhere, "sslProxy": nowhere})
    options.set_preference("network.dns.disabled", True)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit():
    with ExitStack() as stack:
        service, screen = program("WebKitWebDriver"), program("Xvfb")
        command = [screen, "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp"]
        display = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(display.terminate)
        env = os.environ | {"DISPLAY": f":{display.stdout.readline().strip()}"}
        yield stack.enter_context(webdriver.WebKitGTK(service=WebKitService(service, env=env)))


def take_part(driver, url):
    """Does what each screen offers until it changes, and returns the code."""

    def place():
        return driver.execute_script(
            "const data = document.querySelector('#stage[data-ready]')?.dataset;"
            "return data && [data.screen, data.step]"
        )

    def act(screen):
        if screen == "consent":
            driver.find_element(By.CSS_SELECTOR, "[data-action=start]").click()
        elif screen == "demographics":
            driver.find_element(By.CSS_SELECTOR, "#stage button").click()
        else:
            key = "f" if screen in ("learn", "test") else " "
            webdriver.ActionChains(driver).send_keys(key).perform()

    driver.get(url)
    wait = WebDriverWait(driver, 30, 0.02)
    while (before := wait.until(lambda _: place()))[0] != "done":
        if driver.find_elements(By.CSS_SELECTOR, ".stimulus > *"):
            assert driver.execute_script(IS_PAINTED)
        act(before[0])
        wait.until(lambda _, before=before: place() != before)
    return driver.find_element(By.ID, "code").text


@pytest.mark.parametrize("open_browser", [firefox, webkit])
def test_every_task_runs_to_its_code(open_browser, sqlite_url):
    short_lines("lines", checks=[])
    write_study("plankton", "plankton-deterministic", design=SHORT_PLANKTON | {"max_trials": 8})
    timed = {f"design__phases__learning__{key}": ms for key, ms in TIMING.items()}
    drawn = pictures(design__phases__learning__blocks=1, **timed).read_text(encoding="utf-8")
    grating = {"kind": "grating", "features": ["frequency"]}
    items = [{"name": name, "x": [x], "category": name} for x, name in enumerate("AB")]
    write_toml("gratings", drawn, design__stimuli=grating, design__items__all=items)
    names = ("lines", "plankton", "pictures", "gratings")
    with open_browser() as driver, Server(sqlite_url) as server:
        driver.set_window_size(1380, 950)
        codes = [take_part(driver, f"{server.url}/s/{name}") for name in names]
        assert codes == [session.code for session in stored(server, tables.sessions)]
        answered = [trial for trial in stored(server, tables.trials) if trial.choice]
    assert len(answered) == 3 + 8 + 2 + 2
    assert all(trial.rt_ms >= 100 for trial in answered)
    # Other tests share the processor, so frames may be dropped.
    fixations = [json.loads(trial.timing)["fixation_ms"] for trial in answered[-4:]]
    assert 180 < statistics.median(fixations) < 300
