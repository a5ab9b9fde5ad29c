"""Every command that works on a study's data, at the usual size and at ten times it."""

from collections.abc import Iterator

from benchmarks.export import whole_command
from benchmarks.results import Result, at_two_sizes
from tests.studies import built_in

STUDY = "five-four"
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


def _at(people: int) -> Iterator[tuple[str, float, float]]:
    """What, its seconds and its peak memory."""
    built_in(STUDY, conditions=[{"name": name, "quota": people} for name in ("one", "two")])
    for line in COMMANDS:
        words = line.replace("PEOPLE", str(people)).split()
        shown = line.replace(f" {STORED}", "").replace(f" {STUDY}", "").split(" -o")[0]
        yield f"`{shown.split(' -n')[0].split(' --database')[0]}`", *whole_command(*words)


def run() -> Iterator[Result]:
    return at_two_sizes(_at)
