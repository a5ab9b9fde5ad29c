"""The package as a notebook uses it."""

import inspect
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import categorylab as cl
from categorylab.experiment_server.cli import main
from categorylab.experiment_server.cli.flags import with_flags
from tests.analysis.simulated_tables import plankton_study

# What the first release's manual names, with the arguments that each had.
DOCUMENTED = {
    "bayes_factors": "means groups scale",
    "contrast": "trials critical_range prior_scale criterion_window name compare_with",
    "gradients": "means critical_range",
    "read_trials": "path",
    "read_file": "path",
    "read_ids": "path encoding sheet",
    "write_report": "trials path participants name models notes provenance",
    "keep_included": "table",
    "prepare_trials": "table",
    "export_study": "name folder database simulated file_format exclusion with_ids progress",
    "load_study": "name database simulated exclusion with_ids",
    "Section": "",
    "Study": "",
    "Column": "type meaning",
    "Outcome": "state trials ended_by",
    "Screen": "name template context fields cue recurs",
    "Task": "study condition seed",
    "Trial": "phase stimulus category choice rating details",
    "Verdict": "rule excludes value threshold",
    "fit": "trials model fix free grid loss skip_first skip_last pooled progress",
    "predict": "trials model parameters trace",
    "compare": "fits",
    "summarise": "comparison",
    "belief": "trials pi delta",
    "Model": "name",
    "Parameter": "name default bounds free grid scale",
    "Learner": "model parameters n_features one_category",
    "crowd_p_a": "model parameters examples is_a probes one_category",
    "power_curves": "power target",
    "power": "study sizes population replications threshold target null critical_range "
    "prior_scale seconds_a_trial seed workers dask studies_folder progress",
    "recover": "study models n population free loss trials include_excluded seed workers "
    "dask studies_folder progress",
    "Population": "model settings choice_rule slip rating_noise careless dropout leaning",
    "search_environment": "n_features max_class_probability seed min_frequency margin",
    "separation": "environment",
    "under_independence": "environment",
    "theory_tables": "learners seed",
    "learning_curves": "pis deltas learners trials seed pool",
    "theory_figures": "tables",
}


@pytest.mark.parametrize(("name", "arguments"), DOCUMENTED.items())
def test_a_documented_name_keeps_its_arguments(name, arguments):
    inspect.signature(getattr(cl, name)).bind_partial(**dict.fromkeys(arguments.split()))


def test_every_public_name_loads():
    assert all(callable(getattr(cl, name)) for name in cl.__all__)


def test_a_path_a_study_and_a_table_give_the_same():
    CliRunner().invoke(main, ["simulate", "lines-sampling", "-n", "6", "--seed", "1"])
    cl.export_study("lines-sampling", "out", simulated=True)
    table, _ = cl.load_study("lines-sampling", simulated=True)
    for call in (
        lambda source: cl.fit(source, ["gcm"], simulated=True),
        lambda source: cl.predict(source, "gcm", {}, simulated=True).to_frame(),
        lambda source: cl.contrast(source, simulated=True).tables["gradients"],
    ):
        stored, *others = map(call, ("lines-sampling", "out/trials.csv", Path("out"), table))
        for other in others:
            pd.testing.assert_frame_equal(other, stored)


def test_a_script_called_analysis_hides_nothing():
    plankton_study([30, 40], guessing=20).to_csv("trials.csv", index=False)
    Path("stimuli.py").write_text("raise SystemExit('hidden')")
    script = 'import categorylab as cl\nprint(len(cl.fit("trials.csv", ["gcm"])))'
    Path("analysis.py").write_text(script)
    done = subprocess.run([sys.executable, "analysis.py"], capture_output=True, text=True)
    assert done.stdout == "2\n"
    assert done.stderr.startswith("Read 2 participants, 1 condition")


def test_the_library_names_arguments_and_the_command_flags():
    Path("t.csv").write_text("participant,x1,rating\np,0.5,80\n")
    with pytest.raises(cl.AnalysisError, match=r'with `divide=\{"rating": 100\}`\.$'):
        cl.fit("t.csv", "gcm")
    refused = CliRunner().invoke(main, ["contrast", "t.csv", "-o", "out"])
    assert refused.output.endswith("with --divide rating=100.\n")


@pytest.mark.parametrize(
    ("argument", "flag"),
    [
        ("`simulated=True`", "--simulated"),
        ("`sheet=`", "--sheet"),
        ('`keep=["a=1", "b!=x y"]`', "--keep a=1 --keep 'b!=x y'"),
        ("`critical_range=(45, 70)`", "--critical-range 45 70"),
        ('`columns={"trial": ""}`', "--column trial="),
        ("`unknown=1`", "`unknown=1`"),
    ],
)
def test_an_argument_becomes_its_flag(argument, flag):
    assert with_flags(argument, main.get_command(None, "contrast")) == flag


def test_a_notebook_makes_checks_and_previews_a_study():
    file = cl.new("mine", "five-four")
    assert "mine: OK" in repr(cl.check("mine", "sheet.html"))
    assert Path("sheet.html").read_text(encoding="utf-8").count("<svg") >= 16
    (link,) = cl.preview("mine", "https://lab.example/").values()
    assert link.startswith("https://lab.example/s/mine?preview=")
    file.write_text(file.read_text(encoding="utf-8").replace("quota", "quote"), encoding="utf-8")
    with pytest.raises(cl.UserError, match="did you mean `quota`"):
        cl.check(file)
