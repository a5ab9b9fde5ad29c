"""`categorylab fit`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from categorylab.experiment_server.cli import main
from tests.analysis.model_data import FOUR, TESTS, B, lines, names, plankton, respond
from tests.analysis.simulated_tables import plankton_study
from tests.documents import blocks, install

PLUGIN = blocks("models.md", "python")[-1]


def run(arguments, source="trials.csv"):
    return CliRunner().invoke(main, ["fit", str(source), "-o", "out", *arguments.split()])


def test_the_papers_fit(shared):
    result = run(
        "--model disc-lm --skip-first 1 --skip-last 200", shared("jarecki_exp1_trials.csv")
    )
    fits = pd.read_csv("out/fits.csv").dropna(subset="mse")
    reference = pd.read_csv(shared("jarecki_exp1_disc_lm_fits.csv"))
    for column in ("participant", "n_trials", "pi", "delta", "mse"):
        assert list(fits[column]) == pytest.approx(list(reference[column]), abs=1e-7)
    assert "29 of 30 participants" in result.output
    assert re.search(r"Not fitted, no trials left.*2129", result.output)


def test_comparison_predictions_and_exclusions():
    trials = respond(plankton(4, 150), "disc-lm", {"delta": 2})
    trials["participant"] = trials["participant"].replace("p0000", "[/b]")
    trials.assign(included=trials["participant"] != "p0003").to_csv("trials.csv", index=False)
    result = run(
        "--model disc-lm --model gcm-single-feature --model bayesian --fix pi=0.9 "
        "--grid delta=1,2,4 --skip-first 2 --predictions"
    )
    assert result.exit_code == 0, result.output
    assert "[/b]" in result.output
    assert "one feature" in result.output
    assert "we excluded 1 " in result.output
    summary = pd.read_csv("out/comparison_summary.csv").set_index("model")
    assert summary["best_bic"].to_dict() == {"disc-lm": 3, "gcm-single-feature": 0}
    assert len(pd.read_csv("out/comparison.csv")) == 6

    predictions = pd.read_csv("out/predictions.csv").query("model == 'disc-lm'")
    assert list(predictions.query("trial == 1")["belief"]) == pytest.approx([0.9] * 3)
    scored = predictions[predictions["scored"]]
    mse = (((scored["choice"] == "A") - scored["p_a"]) ** 2).groupby(scored["participant"]).mean()
    assert list(mse) == pytest.approx(list(pd.read_csv("out/fits.csv")["mse"][:3]))


@pytest.mark.parametrize(
    ("option", "rows"), [("--pooled", ["all"]), ("--pooled-by-condition", ["x", "y"])]
)
def test_pooling(option, rows):
    trials = pd.concat([lines(people=names(3, c), condition=c) for c in "xy"], ignore_index=True)
    respond(trials, "gcm", {"specificity": 5}).to_csv("trials.csv", index=False)
    assert run(f"--model gcm {option}").exit_code == 0
    assert list(pd.read_csv("out/fits.csv")["participant"]) == rows


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--model gmc", "no model 'gmc'"),
        ("--model bayesian", "bayesian does not apply"),
        ("--model gcm --fix r", "NAME=V"),
        ("--model gcm --fix r=1,2", "NAME=V"),
        ("--model gcm --fix r=1 --fix r=2", "r is given twice"),
        ("--model gcm --grid r=", "NAME=V1,V2"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(arguments, message):
    plankton().to_csv("trials.csv", index=False)
    result = run(arguments)
    assert result.exit_code != 0
    assert message in result.output
    assert not Path("out").exists()


def test_the_example_model_is_found_through_its_entry_point(tmp_path):
    install(tmp_path, *blocks("models.md", "toml"), {"my_lab.py": PLUGIN})
    trials, y = lines(rated=True), np.array(TESTS)
    advantage = np.abs(y - np.mean(B)) - np.abs(y - np.mean(FOUR))
    trials.loc[trials["phase"] == "test", "rating"] = 1 / (1 + np.exp(-6 * advantage))
    trials.to_csv("trials.csv", index=False)
    arguments = ["fit", "trials.csv", "--model", "my-prototype", "-o", "out"]
    subprocess.run(
        [sys.executable, "-m", "categorylab", *arguments],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        check=True,
    )
    assert pd.read_csv("out/fits.csv")["slope"][0] == pytest.approx(6, rel=1e-3)


@pytest.mark.parametrize("extra", ["", "--pooled", "--model gcm --predictions"])
def test_a_fit_of_nobody_fails(extra):
    plankton(2, 50).to_csv("trials.csv", index=False)
    result = run(f"--model disc-lm --skip-last 200 {extra}")
    assert result.exit_code == 1
    assert "Nobody could be fitted: no trials left" in result.output
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("window", "options", "sentence", "suggests"),
    [
        (None, "", "Scored every response, from the first trial to the last: 500.", True),
        (
            None,
            "--skip-first 1 --skip-last 200",
            "Scored 98 of 500 responses: all but every",
            False,
        ),
        (200, "", "98 of 500 responses: all but the first trial and the criterion's window", False),
        (200, "--skip-last 0", "498 of 500 responses: all but the first trial of the 2 who", False),
    ],
)
def test_it_says_which_trials_it_scored(window, options, sentence, suggests):
    trials = plankton_study([230, 270])
    (trials.assign(criterion_window=window) if window else trials).to_csv("trials.csv", index=False)
    output = run(f"--model disc-lm {options}").output
    assert sentence in output
    assert ("add --skip-first 1 --skip-last 200" in output) == suggests


def test_sessions_of_fixed_length_get_no_advice_to_skip():
    plankton_study([230, 230]).to_csv("trials.csv", index=False)
    assert "--skip-last" not in run("--model disc-lm").output


def test_it_says_when_b_is_read_as_not_a():
    lines(b=[]).replace({"choice": {"A": "B"}}).to_csv("trials.csv", index=False)
    assert "1 participant saw only examples of A, yet answered B" in run("--model gcm").output
