import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.run import simulate
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.database import open_database
from tests.people import rows
from tests.processes import Server, categorylab
from tests.studies import write_study


def stored(url, table=tables.sessions):
    with closing(open_database(url)) as database:
        return rows(database, table)


@pytest.mark.parametrize("study", ["plankton-deterministic", "plankton-probabilistic"])
def test_default_learners_reach_criterion(study, sqlite_url):
    categorylab("simulate", study, "-n", 6, "--seed", 1, "--database", sqlite_url)
    people = stored(sqlite_url)
    assert [(p.kind, p.ended_by, p.passed) for p in people] == [
        ("simulated", "criterion", True)
    ] * 6


@pytest.mark.parametrize("model", ["gcm", "bayesian"])
@pytest.mark.parametrize(
    "study", ["lines-categorization", "lines-generalization", "lines-sampling"]
)
def test_either_model_takes_any_line_study_in_balanced_cells(study, model, sqlite_url):
    outcomes = simulate(study, 12, Population(model), database=sqlite_url)
    people = stored(sqlite_url)
    assert len(set(Counter(person.condition for person in people).values())) == 1
    assert [person.status for person in people] == ["finished"] * 12
    assert sum(person.passed for person in people) == outcomes["finished"] >= 11


def test_a_seed_gives_the_same_trials_directly_and_over_http(database_url, tmp_path):
    direct = f"sqlite:///{tmp_path}/direct.sqlite"
    arguments = ["simulate", "lines-categorization", "-n", 6, "--seed", 5]
    categorylab(*arguments, "--database", direct)
    with Server(database_url) as server:
        categorylab(*arguments, "--url", server.url)
    first, second = (
        [row._asdict() | {"at": 0} for row in stored(url, tables.trials)]
        for url in (direct, database_url)
    )
    assert first == second
    assert len(first) > 300


def test_settings_can_differ_by_person_and_condition(sqlite_url):
    settings = ["--vary", "specificity=5,9", "--fix", "four:specificity=20"]
    categorylab("simulate", "lines-sampling", "-n", 9, *settings, "--database", sqlite_url)
    values = {p.simulator["parameters"]["specificity"]: p.condition for p in stored(sqlite_url)}
    assert values.pop(20) == "four"
    assert len(values) == 6
    assert all(5 <= value <= 9 for value in values)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lines-sampling", "--model", "disc-lm"], "does not apply"),
        (["lines-sampling", "--fix", "theta=1"], "no parameter"),
        (["lines-sampling", "--fix", "five:specificity=1"], "names no condition"),
        (["lines-sampling", "--fix", "specificity"], "NAME=V"),
        (["line-sampling"], "There is no study"),
    ],
)
def test_a_mistake_is_named_before_anything_is_stored(arguments, cause):
    assert cause in categorylab("simulate", "-n", 1, *arguments, ok=False).stderr
    assert not Path("categorylab-data").exists()


def test_a_crowd_with_dropouts_and_guessers_ends_with_exact_quotas(database_url):
    """200 at once; on PostgreSQL, half of them at each of two server processes."""
    quota, lapse_minutes = 50, 0.1
    write_study(
        "crowd",
        "lines-sampling",
        {"quota": quota, "repeats": 1},
        design={"test_values": [25, 30, 35, 40, 60]},
        recruiting={"lapse_minutes": lapse_minutes},
    )
    population = Population(careless=1 / 6, dropout=1 / 5)
    with Server(database_url) as first, Server(database_url) as second:
        urls = [first.url, first.url if database_url.startswith("sqlite") else second.url]

        def arrive(url, seed, n):
            return simulate("crowd", n, population, seed=seed, url=url, at_once=n, keep_quotas=True)

        with ThreadPoolExecutor(2) as pool:
            outcomes = sum(pool.map(arrive, urls, [0, 1], [100, 100]), Counter())
            assert outcomes["dropped out"] > 10
            for wave in range(1, 200):
                if sum(person.passed for person in stored(database_url)) >= 3 * quota:
                    break
                list(pool.map(arrive, urls, [2 * wave, 2 * wave + 1], [15, 15]))
        assert arrive(first.url, -1, 5) == {"turned away": 5}

    late = {
        event.session_id
        for event in stored(database_url, tables.events)
        if event.kind == "returned"
    }
    people = stored(database_url)
    usable = Counter(p.condition for p in people if p.passed)
    punctual = Counter(p.condition for p in people if p.passed and p.id not in late)
    assert len(usable) == 3
    assert stored(database_url, tables.turnaways) == []
    assert min(usable.values()) >= quota >= max(punctual.values())
    assert sum(p.status == "finished" and not p.passed for p in people) > 10


def test_results_print_under_an_ascii_locale():
    categorylab("simulate", "plankton-deterministic", "-n", 4, "--seed", 1)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = ["contrast", "plankton-deterministic", "--simulated", "-o", "out"]
    assert "π = 0" in categorylab(*arguments, env=ascii_only).stdout
