"""The commands, on any number of workers."""

import socket
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from categorylab.analysis import parallel
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.parallel import Runner
from categorylab.experiment_server.cli import main
from tests.needs import unavailable

COMMANDS = {
    "lines": "power lines-categorization -n 80,120 --replications 12 --careless 0.1",
    "plankton": "power plankton-deterministic --replications 30",
    "recovery": "recover lines-generalization --model gcm --model bayesian -n 8",
}
FIGURES = {"lines": "power", "plankton": "trials_to_criterion", "recovery": "confusion"}


def invoke(command, ok=True):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert (result.exit_code == 0) == ok, result.output
    return result.output


def tables(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("*.csv")}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    try:
        from distributed import LocalCluster
    except ImportError:
        unavailable("Dask is not installed")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as running:
        yield running.scheduler_address


@pytest.mark.parametrize("name", COMMANDS)
def test_the_seed_alone_decides_the_results(name, cluster, monkeypatch):
    shown = invoke(f"{COMMANDS[name]} --seed 5 --workers 1 -o one")
    monkeypatch.setattr(
        "categorylab.analysis.report.style.save", lambda *_: None
    )  # most of the time taken
    invoke(f"{COMMANDS[name]} --seed 5 --workers 2 -o two")
    invoke(f"{COMMANDS[name]} --seed 5 --dask {cluster} -o dask")
    invoke(f"{COMMANDS[name]} --seed 6 --workers 1 -o other")
    assert len(tables("one")) >= 3
    assert tables("one") == tables("two") == tables("dask") != tables("other")

    assert "nan" not in shown.split()
    assert "seed 5" in shown
    assert "seed 5" in Path("one/assumptions.txt").read_text(encoding="utf-8")
    assert "<svg" in Path(f"one/{FIGURES[name]}.svg").read_text(encoding="utf-8")
    assert {path.name for path in Path().iterdir()} == {"one", "two", "dask", "other"}


def test_the_terminal_shows_what_the_table_holds():
    shown = invoke("power lines-sampling -n 150 --replications 8 --null --threshold 10 -o out")
    table = pd.read_csv("out/power.csv")
    assert set(table["truth"]) == {"no effect"}
    assert shown.count("the null is true") == 4
    for row in table.itertuples():
        assert f"{100 * row.p_against:.1f} ±{100 * row.p_against_se:.1f}" in shown


def test_progress_counts_up_to_the_total():
    calls = []
    assert Runner(2, progress=lambda *at: calls.append(at)).map(abs, [-3, 2, -1]) == [3, 2, 1]
    assert calls == [(1, 3), (2, 3), (3, 3)]


def test_without_dask_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(parallel, "find_spec", lambda name: None)
    with pytest.raises(AnalysisError, match=r"categorylab\[dask\]"):
        Runner(dask="not-an-address")


def test_a_scheduler_that_is_down_is_named(monkeypatch, cluster):
    monkeypatch.setattr(parallel, "CONNECT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(AnalysisError, match=f"No Dask scheduler answers at {address}"):
            Runner(dask=address).map(abs, [1])
    with pytest.raises(AnalysisError, match="Write a Dask address like"):
        Runner(dask="not-an-address").map(abs, [1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-n 50;100", "whole numbers like"),
        ("--careless nan", "careless must be from 0 to 1"),
        ("--workers 2 --dask not-an-address", "--workers or --dask"),
    ],
)
def test_bad_options_write_nothing(options, message):
    assert message in invoke(f"power lines-sampling {options} -o out", ok=False)
    assert not Path("out").exists()
