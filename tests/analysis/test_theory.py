import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.papers.jarecki import environments
from categorylab.analysis.papers.theory import (
    PIS,
    learning_curves,
    recipes,
    theory_tables,
)
from categorylab.analysis.papers.theory_figures import theory_figures
from categorylab.experiment_server.cli import main

RARE = ["001", "010", "100"]


@pytest.fixture(scope="module")
def curves():
    tables = {name: make() for name, make in recipes(1, 0).items() if "hendrickson" in name}

    def curve(figure, panel, n, name="A"):
        table = tables[f"hendrickson_fig{figure}"]
        own = table[(table["panel"] == panel) & (table["n_examples"] == n)]
        return own[own["curve"] == name].set_index("x1")["value"]

    return curve


@pytest.mark.parametrize("n", [4, 12])
@pytest.mark.parametrize(
    ("figure", "panel", "model", "task"),
    [
        (1, "b", "gcm", "categorization"),
        (2, "b", "gcm", "generalization"),
        (3, "c", "bayes", "generalization"),
        (4, "b", "bayes", "categorization"),
    ],
)
def test_the_curves_are_those_of_the_papers_figures(shared, curves, figure, panel, model, task, n):
    paper = pd.read_csv(shared("hendrickson_model_curves.csv"))
    paper = paper[(paper["model"] == model) & (paper["task"] == task) & (paper["n_a"] == n)]
    assert len(paper) == 19
    assert list(curves(figure, panel, n)[paper["y"]]) == pytest.approx(paper["p_a"], abs=0.002)


def test_response_strength_is_summed_similarity(curves):
    by_hand = np.exp(-10 * np.array([0.29, 0.25, 0.15, 0.07])).sum()
    assert curves(1, "a", 4)[0.5] == curves(2, "a", 4)[0.5] == pytest.approx(by_hand)
    assert curves(11, "a", 4)[0.5] == pytest.approx(by_hand / (by_hand + 4))
    of_b = np.exp(-10 * np.array([0.23, 0.27, 0.35, 0.37])).sum()
    assert curves(1, "a", 4, "B")[0.5] == pytest.approx(of_b)


def test_four_hypotheses_follow_the_size_principle(curves):
    weights = np.array([24, 32, 42, 54.0]) ** -4
    assert curves(3, "a", 4)[0.5] == pytest.approx(weights[2:].sum() / weights.sum())
    assert curves(3, "b", 12)[0.5] < 0.01


def test_under_weak_sampling_only_base_rates_tell_four_from_twelve(curves):
    for panel in "ab":
        assert list(curves(8, panel, 4)) == pytest.approx(list(curves(8, panel, 12)))
    assert curves(8, "a", 4)[0.6] == pytest.approx(0.4 / 0.57)
    four, twelve = (curves(8, "c", n) / (1 - curves(8, "c", n)) for n in (4, 12))
    assert list(twelve) == pytest.approx(list(3 * four))


def test_a_threshold_that_scales_removes_the_effect_of_sample_size(curves):
    assert (curves(11, "a", 12) - curves(11, "a", 4))[0.45:].abs().max() < 0.01


@pytest.mark.parametrize("name", environments.ENVIRONMENTS)
def test_the_environments_are_those_of_the_built_in_studies(name):
    file = files("categorylab.experiment_server.catalogue") / "studies" / f"plankton-{name}.toml"
    listed = tomllib.loads(file.read_text(encoding="utf-8"))["design"]["environment"]
    assert environments.ENVIRONMENTS[name] == {
        row["stimulus"]: (row["p"], row["p_a"]) for row in listed
    }


@pytest.fixture(scope="module", params=[0, 1])
def simulation(request):
    return learning_curves(seed=request.param)


@pytest.fixture(params=environments.ENVIRONMENTS)
def learned(request, simulation):
    """By π and stimulus, over some trials: the share of choices of the more likely class."""
    own = simulation[simulation["environment"] == request.param]
    own = own[own["measure"] == "accuracy"]
    best = own["stimulus"].map(lambda s: abs(environments.ENVIRONMENTS[request.param][s][1] - 0.5))
    own = own.assign(right=own["n"] * (0.5 + (own["value"] - 0.5) / (2 * best)))

    def share(first, last):
        sums = own[own["last_trial"].between(first, last)].groupby(["pi", "stimulus"])
        return (sums["right"].sum() / sums["n"].sum()).unstack()

    return share


def test_superiority_of_111(learned):
    early = learned(1, 25)
    assert (early["111"] > early[RARE].max(axis=1) + 0.15).all()
    assert (early["111"] > early["000"])[list(PIS[1:])].all()
    assert np.ptp(early["111"]) < 0.1 < 0.3 < np.ptp(early["000"])


def test_initial_slowing_of_000(learned):
    assert (np.diff(learned(1, 30)["000"]) < -0.02).all()
    assert (learned(41, 50)["000"][list(PIS[:-1])] > 0.97).all()


def test_uniform_slowing_of_001_010_and_100(learned):
    rare = learned(1, 50)[RARE]
    assert (np.diff(rare.mean(axis=1)) < 0).all()
    slowing = rare.loc[0] - rare.loc[0.999999]
    assert slowing.min() > 0.05
    assert np.ptp(slowing) < 0.06
    assert (learned(41, 50).loc[1, RARE] < 0.5).all()


def test_similarity_of_000_and_111_without_the_belief(learned):
    gap = learned(1, 20).eval("`111` - `000`")
    assert abs(gap[0]) < 0.05 < gap[0.99] < gap[1]


def test_belief_falls_later_the_stronger_it_began(simulation):
    for _, own in simulation[simulation["measure"] == "belief"].groupby("environment"):
        belief = own.pivot(index="last_trial", columns="pi", values="value")
        assert (belief[0] == 0).all() and (belief[1] == 1).all()
        assert (np.diff(belief.loc[15]) > 0).all()
        assert (belief.loc[50, list(PIS[1:-1])] < 0.05).all()
        assert own["n"].unique().tolist() == [200 * 5]


def test_the_first_choice_is_a_guess():
    first = learning_curves(trials=1, learners=50)
    assert set(first.loc[first["measure"] == "accuracy", "value"]) == {0.5}


def test_too_many_learners_are_refused():
    with pytest.raises(AnalysisError, match="1,000,000"):
        learning_curves(learners=20_001)


def test_every_number_is_drawn():
    tables = theory_tables(learners=20)
    for name, figure in theory_figures(tables):
        drawn = {y for axes in figure.axes for line in axes.lines for y in line.get_ydata()}
        table = tables[name]
        if "curve" in table:
            table = table[~table["curve"].str.startswith("hypothesis")]
        drawn |= {
            bar.get_height() for axes in figure.axes for bars in axes.containers for bar in bars
        }
        if name == "jarecki_fig2":
            marks = [
                line for axes in figure.axes for line in axes.lines if line.get_label() == "wrong"
            ]
            assert sum(len(line.get_xdata()) for line in marks) == (~table["correct"]).sum()
        else:
            assert set(table["value"]) <= drawn


def test_the_command_writes_each_figure_with_its_numbers():
    arguments = ["theory", "-o", "out", "--format", "svg", "--learners", "30", "--seed", "4"]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    names = [f"hendrickson_fig{n}" for n in (1, 2, 3, 4, 8, 9, 11)]
    names += [f"jarecki_fig{n}" for n in (2, 3, 4, "A1")]
    assert {file.name for file in Path("out").iterdir()} == {
        f"{name}.{kind}" for name in names for kind in ("svg", "csv")
    }
    written = pd.read_csv("out/jarecki_fig4.csv", dtype={"stimulus": str})
    pd.testing.assert_frame_equal(written, learning_curves(learners=30, seed=4))


def test_experiment_three_may_leave_widen_or_narrow_the_category():
    curves = recipes(1, 0)["hendrickson_fig9"]().query("0.45 <= x1 <= 0.7")
    means = curves.pivot_table("value", "panel", "n_examples")
    assert np.sign((means[12] - means[4]).round(9)).tolist() == [0, 1, -1]


def test_no_simple_classifier_learns_the_environment():
    table = environments.classifications()
    accuracy = table.groupby("classifier")["accuracy"].first()
    assert accuracy[["Tree, max", "Tree, zigzag"]].tolist() == pytest.approx([0.39, 0.61])
    assert accuracy.drop("True classes").max() < accuracy["True classes"] == pytest.approx(1)
    choices = table.groupby("classifier")["choice"].agg("".join)
    like_independence = (
        choices[["Single feature", "Linear bound", "Prototype"]] == choices["Independence"]
    )
    assert like_independence.tolist() == [False, True, False]


def test_the_environments_parameters_are_those_of_figure_three():
    values = environments.parameters().set_index(["environment", "category", "stimulus"])["value"]
    published = {
        ("deterministic", "A"): {"": 0.67, "000": 0.42, "111": 0.58, "001": 0, "1__": 0.58},
        ("deterministic", "B"): {"": 0.33, "010": 0.33, "_1_": 0.33},
        ("probabilistic", "A"): {"": 0.71, "__1": 0.54},
        ("probabilistic", "B"): {"000": 0.06, "001": 0.29, "111": 0.07, "1__": 0.36},
    }
    for key, expected in published.items():
        assert {name: values[(*key, name)] for name in expected} == pytest.approx(
            expected, abs=0.007
        )
