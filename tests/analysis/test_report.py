import base64
import html
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.legend import Legend

from categorylab import contrast, load_study, write_report
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.report import gradient_figures as lines
from categorylab.analysis.report import numbers
from categorylab.experiment_server.cli import main
from tests.analysis.simulated_tables import line_study, plankton_study, staged_study
from tests.studies import example


def report(*words):
    words = ["report", *map(str, words), "-o", "page.html"]
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return Path("page.html").read_text(encoding="utf-8")


def words_of(page):
    text = html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", page, flags=re.DOTALL))
    assert not re.search(r"\b(nan|inf|None)\b", text)
    return text


def test_jareckis_data_give_the_papers_report(shared):
    page = report(shared("jarecki_exp1_trials.csv"))
    text = words_of(page)
    for claim in (
        "in 200 to 798 trials (Mdn = 338, M = 381, SD = 155)",
        "19 of 30 chose A",
        "π ≥ .99 for 25",
        "81.58% of choices, against 77.42%",
        "28 of 29 participants better",
        "86.71% against 77.87%",
    ):
        assert claim in text
    assert "simulated" not in text.lower()
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    images = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]*)"', page)
    assert len(images) == len(list(Path("page_files").glob("*.pdf"))) >= 7
    assert {base64.b64decode(i) for i in images} == {
        path.read_bytes() for path in Path("page_files").glob("*.svg")
    }
    for table in re.findall(r'<table id="(\w+)"', page):
        assert len(pd.read_csv(f"page_files/{table}.csv"))


def test_a_simulated_line_report_is_marked_safe_and_repeatable():
    odd = "<script>alert(1)</script> $5 or $\\x"
    trials = line_study({odd: 0.55, "=twelve": 0.6}, n=5)
    trials.assign(simulated=True, study_version=3).to_csv("trials.csv", index=False)
    words = "trials.csv", "--critical-range", 50, 70, "--database", "postgresql://u:secret@x/y"
    page = report(*words)
    assert page == report(*words)
    assert "<script" not in page
    assert "secret" not in page
    text = words_of(page)
    assert odd in text
    assert "Simulated data." in text
    assert "categorylab report trials.csv -o page.html --critical-range 50.0 70.0" in text
    assert "Study version3" in text
    assert "\n=" not in Path("page_files/model_comparison.csv").read_text(encoding="utf-8")
    for name in ("gradients", "individual_gradients", "model_curves", "model_comparison"):
        ElementTree.parse(f"page_files/{name}.svg")
        assert "Simulated data" in Path(f"page_files/{name}.svg").read_text(encoding="utf-8")
    best = pd.read_csv("page_files/model_comparison.csv").groupby("condition")["n_best"].sum()
    assert list(best) == pytest.approx([5, 5])
    curves = pd.read_csv("page_files/model_curves.csv").groupby("x1")["predicted"].mean()
    assert curves[0.3] > 0.9 > 0.1 > curves[0.8]


@pytest.mark.parametrize(
    ("study", "comparisons"),
    [("lines-categorization", 2), ("lines-generalization", 2), ("lines-sampling", 4)],
)
def test_each_simulated_line_study_has_a_report(study, comparisons):
    CliRunner().invoke(main, ["simulate", study, "-n", "12", "--seed", "1", "--model", "gcm"])
    text = words_of(report(study, "--simulated"))
    assert "All participants were simulated. Of 12 participants who started" in text
    assert len(pd.read_csv("page_files/bayes_factors.csv")) == 2 * comparisons
    assert len(pd.read_csv("page_files/seeds.csv")) == 12
    best = pd.read_csv("page_files/model_comparison.csv").groupby("model")["n_best"].sum()
    assert best.idxmax() == "gcm"


def test_the_flow_adds_up_and_demographics_are_of_the_analysed():
    trials = line_study({"four": 0.55}, n=4, examples=False)
    trials["included"] = trials["participant"] != "four-3"
    everyone = pd.DataFrame(
        {
            "participant": ["four-0", "four-1", "four-2", "four-3", "left", "said-no"],
            "condition": "four",
            "status": ["finished"] * 4 + ["active", "declined"],
            "included": [True] * 3 + [False] * 3,
            "exclusion_reason": ["", "", "", "accuracy; earlier participation", "not finished", ""],
            "age": [20, 30, np.nan, 99, 99, np.nan],
            "gender": ["woman", "woman", None, "man", "man", None],
            "seed": range(6),
        }
    )
    folder = write_report(trials, "page.html", participants=everyone)
    assert dict(pd.read_csv(folder / "flow.csv").to_numpy()) == {
        "Started": 6,
        "Finished": 4,
        "Excluded": 3,
        "Excluded: accuracy": 1,
        "Excluded: not finished": 1,
        "Excluded: declined": 1,
        "Analysed": 3,
    }
    demographics = dict(pd.read_csv(folder / "demographics.csv").to_numpy())
    assert demographics["Age, M (SD)"] == "25.0 (7.1)"
    assert demographics["Gender: woman"] == "2 (67%)"
    assert "Gender: man" not in demographics
    assert list(pd.read_csv(folder / "seeds.csv")["seed"]) == list(range(6))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("trials", "cause"),
    [
        (line_study({"four": 0.5}, n=1, examples=False)[:1], "do not hold the examples"),
        (line_study({"four": 0.5}, n=1)[:8], "Nobody has given a response"),
        (line_study({"four": 0.5}, n=2).assign(included=False), "Every participant is excluded"),
        (staged_study({"a": 0.3}, n=1).drop(columns=["x1", "x2"]), "A model needs the features"),
        (plankton_study([3], guessing=1), "at least two participants"),
    ],
)
def test_too_little_data_still_makes_a_page(trials, cause):
    write_report(trials, "new/page.html")
    assert cause in words_of(Path("new/page.html").read_text(encoding="utf-8"))


def test_a_misspelt_model_is_an_error():
    with pytest.raises(AnalysisError, match="no model 'gmc'"):
        write_report(line_study({"four": 0.5}, n=1), "page.html", models=["gmc"])


def test_gradients_show_the_means_and_leave_matplotlib_alone():
    trials = line_study({"four": 0.5, "twelve": 0.6}, n=4, examples=False)
    whole, critical = lines.gradients(contrast(trials).tables["gradients"], (0.45, 0.7)).axes
    assert matplotlib.rcParams["axes.spines.top"]
    expected = (trials["choice"] == "A").groupby([trials["condition"], trials["x1"]]).mean()
    four, twelve = (bars.lines[0] for bars in whole.containers)
    assert list(twelve.get_ydata()) == pytest.approx(list(expected["twelve"]))
    assert four.get_marker() != twelve.get_marker()
    assert len(critical.containers[0].lines[0].get_xdata()) == 6


@pytest.mark.parametrize(
    ("log10_bf", "text"),
    [(0, "1.00"), (-2.60168, "0.00250"), (0.9999, "10.0"), (3.5, "3,160"), (900.3, "2.00 × 10⁹⁰⁰")],
)
def test_bayes_factors_have_three_digits(log10_bf, text):
    assert numbers.bayes_factor(log10_bf) == text


def test_apa_numbers():
    assert [numbers.p_relation(p) for p in (0.0009, 0.0456, 1)] == ["< .001", "= .046", "> .999"]
    assert [numbers.number(x) for x in (-0.001, -1.5)] == ["0.00", "−1.50"]


@pytest.mark.parametrize(
    ("options", "sentence", "excluded"),
    [
        ([], "excluded 3 (not finished: 2, accuracy: 1) and analysed 2.", 3),
        (
            ["--include-excluded"],
            "excluded 2 (no responses: 1, not finished: 1) and analysed 3.",
            2,
        ),
    ],
)
def test_every_command_accounts_for_everyone_who_started(options, sentence, excluded):
    trials = line_study({"four": 0.55}, n=4)
    trials = trials[(trials["participant"] != "four-3") | (trials["phase"] == "study")]
    everyone = pd.DataFrame({"participant": [f"four-{i}" for i in range(5)], "condition": "four"})
    everyone["included"] = [True, True, False, False, False]
    everyone["exclusion_reason"] = ["", "", "accuracy", "not finished", "not finished"]
    everyone["status"] = ["finished"] * 3 + ["active"] * 2
    Path("data").mkdir()
    trials.merge(everyone).to_csv("data/trials.csv", index=False)
    everyone.to_csv("data/participants.csv", index=False)
    for command in (["contrast"], ["fit", "--model", "gcm"]):
        assert (
            sentence in CliRunner().invoke(main, [*command, "data", "-o", "out", *options]).output
        )
    assert sentence in words_of(report("data", *options))
    flow = dict(pd.read_csv("page_files/flow.csv").to_numpy())
    assert flow["Excluded"] == excluded
    assert flow.get("Excluded: no responses", 0) == len(options)


def test_legends_keep_clear_of_the_curves_and_bayes_factors_share_a_scale():
    tables = contrast(line_study({"a": 0.5, "b": 0.5, "c": 0.6, "d": 0.8}, n=4)).tables
    figure = lines.gradients(tables["gradients"], (0.45, 0.7))
    figure.draw_without_rendering()
    (legend,) = figure.findobj(Legend)
    assert not any(legend.get_window_extent().overlaps(a.get_tightbbox()) for a in figure.axes)

    figure = lines.prior_sensitivity(tables["prior_sensitivity"])
    assert len({axes.get_ylim() for axes in figure.axes}) == 1
    label = figure.axes[0].yaxis.get_major_formatter()
    assert [label(-2), label(-4)] == ["10⁻²", "10⁻⁴"]


def test_any_study_opens_with_its_findings_and_needs_no_other_file():
    trials = staged_study({"遅い": 0.05, "速い": 0.6}, n=8, categories=2)
    trials.assign(gender="woman").to_csv("trials.csv", index=False)
    page = report("trials.csv")
    text = words_of(page)
    marks = [
        "What was found",
        "differed between conditions",
        "Figure 1 Accuracy",
        "Method",
        "Results",
    ]
    assert sorted(marks, key=text.index) == marks
    assert "did 48 trials of training" in " ".join(text.split())
    assert "“gcm” is the generalized context model" in text
    assert "page_files" not in text and not re.search(r"(?<!trials)\.csv", text)
    assert ">速い<" in Path("page_files/learning.svg").read_text(encoding="utf-8")
    curves = pd.read_csv("page_files/model_learning.csv").query("model == 'gcm'")
    fast = curves[curves["condition"] == "速い"]["mean"]
    assert fast.iloc[-1] > max(fast.iloc[0], curves[curves["condition"] == "遅い"]["mean"].max())


def test_people_are_described_in_english():
    everyone = pd.DataFrame({"participant": [f"a-{i}" for i in range(5)], "condition": "a"})
    everyone["gender"] = ["woman"] * 3 + ["man", "unsaid"]
    everyone["age"] = [20, 22, 24, 26, 28]
    write_report(line_study({"a": 0.5}, n=5, examples=False), "p.html", participants=everyone)
    text = words_of(Path("p.html").read_text(encoding="utf-8"))
    assert "3 women, 1 man, and 1 who preferred not to say" in text
    assert "(M = 24.0, SD = 3.2)" in text


def simulated(study, n):
    done = CliRunner().invoke(main, ["simulate", study, "-n", str(n), "--seed", "1"])
    assert done.exit_code == 0, done.output


def test_the_method_is_written_from_the_study_file_and_travels_with_an_export():
    example("training", exclusions={"accuracy": 0.25})
    simulated("training", 12)
    page = report("training", "--simulated", "--model", "gcm")
    text = words_of(page)
    for said in (
        "differed in mode (feedback, observation) and order (interleaved, blocked)",
        "those in observation-blocked studied 6 examples",
        "one category at a time. A trial had the stimulus for 100 ms and a gap of 50 ms",
        "or had an accuracy of 25% or less.",
    ):
        assert said in text
    assert page.count("<svg") == 6
    assert "mode × order" in set(pd.read_csv("page_files/rt_effects.csv")["effect"])
    CliRunner().invoke(main, ["export", "training", "--simulated", "-o", "out"])
    method = re.compile('<div id="method">.*<h2>Results', re.DOTALL)
    assert method.search(report("out", "--model", "gcm"))[0] == method.search(page)[0]


def test_an_old_new_test_gives_hits_and_false_alarms():
    example("reversal")
    simulated("reversal", 8)
    trials, _ = load_study("reversal", simulated=True)
    memory = trials[trials["stage"] == "memory"].astype({"old": bool, "said_old": float})
    tables = contrast("reversal", simulated=True).tables
    (row,) = tables["old_new"].query("measure == '“old” responses'").itertuples()
    rates = memory.groupby("old")["said_old"].mean()
    assert (row.mean_first, row.mean_second) == pytest.approx((rates[True], rates[False]))
    assert tables["test_means"]["mean"][0] == pytest.approx(memory["correct"].astype(float).mean())
    assert list(tables["learning"]["stage"].unique()) == ["learning", "reversal"]
