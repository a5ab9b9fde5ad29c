"""Every command, library call and dashboard page on a study of the usual size, and ten times it."""

import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import partial

import categorylab as cl
from benchmarks.dashboard import Browser
from benchmarks.export import whole_command
from benchmarks.results import Result, best_of
from tests.processes import Server
from tests.researcher import PASSWORD
from tests.studies import built_in

STUDY, USUAL = "five-four", 60
STORED = f"{STUDY} --simulated"
COMMANDS = [
    f"simulate {STUDY} -n PEOPLE --seed 1 --vary specificity=3,12",
    f"export {STORED} -o csv",
    f"export {STORED} --format xlsx -o excel",
    f"exclusions {STORED}",
    f"models {STORED}",
    f"fit {STORED} --model gcm --model prototype -o fits",
    f"fit {STORED} --model gcm --intervals -o fits",
    f"fit {STORED} --model gcm --cross-validate 5 -o fits",
    f"fit {STORED} --model gcm --hierarchical -o fits",
    f"contrast {STORED} -o contrast",
    f"report {STORED} -o report.html",
    f"recover {STUDY} -n PEOPLE --model gcm --seed 1 -o recovery",
    f"power {STUDY} -n PEOPLE --replications 200 --seed 1 -o power",
    "backup -o backup.sqlite",
    "restore backup.sqlite --database sqlite:///restored.sqlite",
    "erase sim00001 --yes",
]
CALLS = {
    "load_study": lambda: cl.load_study(STUDY, simulated=True),
    "read_trials": lambda: cl.read_trials("csv/trials.csv"),
    "predict": lambda: cl.predict("csv/trials.csv", "gcm", {"specificity": 5}),
}
PAGES = ["", "/design", "/recruit", "/participants", "/pay", "/data", "/audit", "/edit"]


def _at(people: int) -> Iterator[tuple[str, float, float | None]]:
    """What, its seconds and its peak memory."""
    built_in(STUDY, conditions=[{"name": name, "quota": people} for name in ("one", "two")])
    for line in COMMANDS:
        words = line.replace("PEOPLE", str(people)).split()
        shown = line.replace(f" {STORED}", "").replace(f" {STUDY}", "").split(" -o")[0]
        yield f"`{shown.split(' -n')[0].split(' --database')[0]}`", *whole_command(*words)
    for name, call in CALLS.items():
        yield f"`cl.{name}`", best_of(call, 2), None
    database = "sqlite:///categorylab-data/categorylab.sqlite"
    with Server(database, env={"CATEGORYLAB_ADMIN_PASSWORD": PASSWORD}) as server:
        browser = Browser(server)
        paths = ["", "/sessions/2", *(f"/studies/{STUDY}{page}" for page in PAGES)]
        times = [best_of(partial(browser.open, f"{path}?simulated=1"), 1) for path in paths]
        yield f"slowest of {len(paths)} dashboard pages, first visit", max(times), None


def run() -> Iterator[Result]:
    found = []
    for people in (USUAL, 10 * USUAL):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            found.append(list(_at(people)))
    for (what, small, _), (_, large, megabytes) in zip(*found, strict=True):
        note = f"{small:.2g} s for {USUAL}" + (f"; {megabytes:.0f} MB" if megabytes else "")
        yield Result(f"{what}, {10 * USUAL} people", large, "s", note=note)
