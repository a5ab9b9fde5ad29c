"""Parameters by condition, in the report and in the notebook of the docs."""

import math
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import categorylab as cl
from categorylab.analysis.report.model_figures import against_items
from categorylab.experiment_server.cli import main
from tests.documents import DOCS, blocks
from tests.studies import write_toml


@pytest.mark.parametrize("lower", [True, False])
def test_the_report_finds_a_lower_pi_under_one_story_only_if_it_is_there(lower):
    line = "simulate plankton-stories -n 45 --seed 1" + " --fix dependent:pi=0.5" * lower
    CliRunner().invoke(main, line.split())
    result = CliRunner().invoke(main, ["report", "plankton-stories", "--simulated", "-o", "r.html"])
    assert result.exit_code == 0, result.output
    opening = Path("r.html").read_text(encoding="utf-8").split("Method</h2>")[0]
    assert "In a hierarchical fit of disc-lm" in opening
    for other in ("none", "independent"):
        assert (f"lower in dependent than in {other}" in opening) == lower
    found = pd.read_csv("r_files/group.csv").query("bayes_factor >= 3 and p_holm < 0.05")
    assert list(found["parameter"]) == ["pi"] * 2 * lower
    assert Path("r_files/parameters.pdf").exists()


def test_a_crossed_study_is_reported_by_its_factors():
    cells = [(story, delay) for story in ("alien", "tool") for delay in ("short", "long")]
    conditions = [
        {"name": story + delay, "quota": 8, "factors": {"story": story, "delay": delay}}
        for story, delay in cells
    ]
    write_toml("own", blocks("../README.md", "toml")[0], conditions=conditions)
    settings = {f"{s}{d}:specificity": 8 if s == "alien" else 3 for s, d in cells}
    cl.simulate("own", 32, cl.Population("gcm", settings), seed=1)
    result = cl.contrast("own", simulated=True, models="gcm")
    (finding,) = result.sections[-1].findings
    assert "specificity was lower in story tool than in story alien" in finding
    assert "delay" not in finding
    group = cl.fit("own", "gcm", simulated=True, hierarchical=True, steps=0).group
    row = group.query("factor == 'story' and parameter == 'specificity'").iloc[0]
    assert row["low"] < math.log(3 / 8) < row["high"]
    figure = cl.plot_group(group.assign(high=group["high"] * 1000))
    figure.draw_without_rendering()
    left, right = figure.axes[:2]
    assert left.get_xscale() == "log"
    assert "10" in [label.get_text() for label in left.get_xticklabels()]
    assert right.get_yticklabels()[1].get_text() == "delay short minus delay long"


def test_a_condition_too_small_for_comparing_parameters_is_named():
    write_toml("own", blocks("../README.md", "toml")[0])
    cl.simulate("own", 5, seed=1)
    notes = cl.contrast("own", simulated=True, models="gcm").notes
    assert any("has fewer than 3 participants" in note for note in notes)


def test_each_panel_of_predictions_names_its_model_and_its_error():
    table = pd.DataFrame({"model": ["gcm", "guessing"], "predicted": [0.8, 0.5], "observed": 0.9})
    panels = against_items(table.assign(condition="all")).axes
    assert [(axes.get_title("left"), axes.get_xlabel()) for axes in panels] == [
        ("gcm", "Predicted (RMSE 0.100)"),
        ("guessing", "Predicted (RMSE 0.400)"),
    ]


def test_the_notebook_runs_and_finds_what_it_simulated():
    nbclient, nbformat = map(pytest.importorskip, ("nbclient", "nbformat"))
    notebook = nbformat.read(DOCS / "hierarchical.ipynb", as_version=4)
    saving = "shrunken.group.to_csv('group.csv'); summary.to_csv('summary.csv')"
    notebook.cells.append(nbformat.v4.new_code_cell(saving))
    nbclient.execute(notebook, cwd=".")
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert sum("image/png" in data for data in shown) == 2
    rows = pd.read_csv("group.csv").query("quantity == 'difference'").set_index("parameter")
    assert rows.loc["w1", "low"] < 1 < rows.loc["w1", "high"]
    assert rows.loc["w1", "bayes_factor"] > 10 > 1 > rows.loc["specificity", "bayes_factor"]
    best = pd.read_csv("summary.csv").query("protected_exceedance > 0.9")
    assert list(best["model"]) == ["gcm", "gcm"]
