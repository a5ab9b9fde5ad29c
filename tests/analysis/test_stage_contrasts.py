"""The analyses that follow any study's stages."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import categorylab as cl
from categorylab.experiment_server.cli import main
from tests.analysis.simulated_tables import plankton_study, staged_study

TRIALS = staged_study({"fast": 0.5, "slow": 0.1, "slower": 0.08})
TRIALS["right"] = TRIALS["choice"] == TRIALS["category"]
LEARN, TEST = (TRIALS[TRIALS["phase"] == phase] for phase in ("learn", "test"))


@pytest.fixture(scope="module")
def tables():
    return cl.contrast(TRIALS).tables


def test_learning_is_accuracy_by_block_and_condition(tables):
    expected = LEARN.groupby(["condition", "block"])["right"].mean()
    assert list(tables["learning"]["mean"]) == pytest.approx(list(expected))
    own = LEARN.groupby(["condition", "participant"])["right"].mean()
    assert list(tables["learning_means"]["sd"]) == pytest.approx(
        list(own.groupby("condition").std())
    )
    effects = tables["learning_effects"].set_index("effect")
    f = stats.f_oneway(*(own[name] for name in ("fast", "slow", "slower")))
    assert effects.loc["condition", ["F", "p"]].tolist() == pytest.approx(list(f))
    assert effects.loc[["condition", "block"], "bf"].min() > 100
    pairs = tables["learning_pairs"]
    assert pairs["p"][0] == pytest.approx(
        stats.ttest_ind(own["slow"], own["fast"], equal_var=False)[1]
    )
    assert pairs["p_holm"].min() == pytest.approx(3 * pairs["p"].min())
    assert "errors_by_stimulus" not in tables


def test_one_condition_has_the_effect_of_block():
    (row,) = cl.contrast(TRIALS, keep="condition=fast").tables["learning_effects"].itertuples()
    y = LEARN[LEARN["condition"] == "fast"].pivot_table("right", "participant", "block").to_numpy()
    error = y - y.mean(0) - y.mean(1, keepdims=True) + y.mean()
    effect = 12 * ((y.mean(0) - y.mean()) ** 2).sum()
    assert pytest.approx(effect / 5 / ((error**2).sum() / 55)) == row.F
    assert row.partial_eta_squared == pytest.approx(effect / (effect + (error**2).sum()))


def test_a_two_by_two_gives_main_effects_and_their_interaction():
    trials = staged_study({"a x": 0.1, "a y": 0.1, "b x": 0.5, "b y": 0.5}, seed=1)
    trials[["Task type", "delay"]] = trials["condition"].str.split(expand=True)
    trials.to_csv("trials.csv", index=False)
    words = ["contrast", "trials.csv", "--factor", "Task type", "--factor", "delay", "-o", "out"]
    CliRunner().invoke(main, words, catch_exceptions=False)
    effects = pd.read_csv("out/learning_effects.csv").set_index("effect")
    learn = trials[trials["phase"] == "learn"]
    own = (
        (learn["choice"] == learn["category"])
        .groupby([learn["condition"], learn["participant"]])
        .mean()
    )
    cells = own.groupby("condition")
    signs = {
        "Task type": [1, 1, -1, -1],
        "delay": [1, -1, 1, -1],
        "Task type × delay": [1, -1, -1, 1],
    }
    for effect, sign in signs.items():
        expected = 12 * (cells.mean() @ sign) ** 2 / 4 / cells.var().mean()
        assert effects.loc[effect, "F"] == pytest.approx(expected)
    assert effects.loc["Task type", "bf"] > 1000 > 1 > effects.loc["delay", "bf"]
    with pytest.raises(ValueError, match="one value in each condition"):
        cl.contrast(trials, factors=["item"])


def sessions(lengths, met, condition):
    """Right on every trial of their last block of two, and only there."""
    rows = [
        (f"{condition}{i}", condition, t // 2 + 1, "AB"[t < n - 2], reached)
        for i, (n, reached) in enumerate(zip(lengths, met, strict=True))
        for t in range(n)
    ]
    table = pd.DataFrame(
        rows, columns=["participant", "condition", "block", "choice", "criterion_met"]
    )
    return table.assign(
        item="i", category="A", included=table["criterion_met"], exclusion_reason="criterion"
    )


def test_those_who_missed_the_criterion_are_censored_even_if_that_excludes_them():
    groups = {
        "a": ([4, 4, 6, 10, 12], [1, 1, 1, 1, 0]),
        "b": ([6, 8, 12, 12, 12, 12], [1, 0, 1, 0, 0, 0]),
    }
    tables = cl.contrast(pd.concat(sessions(*own, name) for name, own in groups.items())).tables
    summary = tables["criterion_survival"]
    assert summary[["n", "n_reached"]].to_numpy().tolist() == [[5, 4], [6, 2]]
    assert summary["median"].tolist() == pytest.approx([6, np.nan], nan_ok=True)
    a, b = (
        stats.CensoredData.right_censored(n, ~np.array(met, bool)) for n, met in groups.values()
    )
    assert tables["criterion_tests"]["p"][0] == pytest.approx(stats.logrank(a, b).pvalue)
    curve = tables["criterion_curves"].query("condition == 'b'")
    assert list(curve["share_reached"]) == pytest.approx(list(stats.ecdf(b).cdf.probabilities))
    # Those who stopped early stay in the curve.
    learning = tables["learning"].query("condition == 'a'")
    assert learning["mean"].tolist() == [0, 0.5, 0.75, 0.75, 1, 1]


def test_a_criterion_can_be_given_afterwards():
    trials = pd.DataFrame({"participant": list("ppppppqqq"), "choice": list("ABAABAABB")})
    result = cl.contrast(trials.assign(item="i", category="A"), criterion=(3, 4))
    assert "a criterion of 3 right of the last 4" in str(result)
    assert "stopped by criterion" not in str(result)
    curve = result.tables["criterion_curves"]
    assert curve[["trials", "n_stopped", "n_reached"]].to_numpy().tolist() == [[3, 1, 0], [4, 1, 1]]


def test_test_items_and_old_against_new(tables):
    items = tables["test_items"].set_index(["condition", "item"])
    by_item = TEST.assign(p_c=TEST["choice"] == "C").groupby(["condition", "item"])
    expected = by_item[["p_c", "confidence"]].mean()
    pd.testing.assert_frame_equal(items.loc[expected.index, list(expected)], expected)
    assert items.loc["fast", "old"].tolist() == [True] * 8 + [False] * 4
    fast = TEST[TEST["condition"] == "fast"]
    own = fast.groupby([fast["item"].str[4:].astype(int) <= 8, "participant"])["confidence"].mean()
    row = tables["old_new"].query("measure == 'confidence' and condition == 'fast'")
    assert row["t"].item() == pytest.approx(stats.ttest_rel(own[True], own[False]).statistic)


def test_times_that_were_not_measured_and_timeouts_do_not_count():
    trials = TRIALS.assign(rt_lost=np.where(TRIALS["item"] == "item1", "hidden", None))
    trials.loc[trials["item"] == "item2", "choice"] = None
    tables = cl.contrast(trials).tables
    kept = LEARN[~LEARN["item"].isin(["item1", "item2"])]
    medians = kept.groupby(["condition", "participant"])["rt_ms"].median()
    assert tables["rt_means"]["mean"][0] == pytest.approx(medians["fast"].mean())
    answered = LEARN.query("item != 'item2' and condition == 'fast'")
    assert tables["learning_means"]["mean"][0] == pytest.approx(answered["right"].mean())


def test_seconds_do_not_pass_for_milliseconds(tables):
    seconds = TRIALS.assign(rt_ms=TRIALS["rt_ms"] / 1000)
    result = cl.contrast(seconds, keep="condition=fast")
    assert "rt_means" not in result.tables
    assert 'divide={"rt_ms": 0.001}' in result.notes[0]
    cured = cl.contrast(seconds, keep="condition=fast", divide={"rt_ms": 0.001}).tables
    assert cured["rt_means"]["mean"][0] == pytest.approx(tables["rt_means"]["mean"][0])


def test_counts_weigh_as_repeated_rows(shared):
    trials = cl.read_trials(shared("kruschke1993_trials.csv"))
    repeated = trials.loc[trials.index.repeat(trials["count"])].drop(columns=["count", "trial"])
    pd.testing.assert_frame_equal(
        *(cl.contrast(t).tables["test_items"] for t in (trials, repeated))
    )


def test_a_paper_is_chosen_by_the_source_or_by_name():
    trials = plankton_study([30, 40], guessing=20)
    exported = trials.assign(study="s", study_version=1, design="d", simulated=False)
    for table, paper, expected in (
        (trials, None, True),
        (trials, "none", False),
        (exported.assign(task="categories"), None, False),
        (exported.assign(task="categories"), "jarecki", True),
    ):
        tables = cl.contrast(table, paper=paper).tables
        assert "learning" in tables
        assert ("pi_distribution" in tables) == expected


def test_a_figure_is_one_call():
    result = cl.contrast(TRIALS.drop(columns=["x1", "x2"]))
    fast = result.figure().axes[0].lines[0]
    expected = LEARN[LEARN["condition"] == "fast"].groupby("block")["right"].mean()
    assert list(fast.get_ydata()) == pytest.approx(list(expected))
    with pytest.raises(ValueError, match="learning, test_items, rt_by_block"):
        result.figure("curve")


def test_a_model_over_the_data_is_one_call():
    result = cl.contrast(TRIALS, models="guessing")
    assert "model_learning" in result.figures
    assert result.figure("model_learning").axes
    assert set(result.tables["model_learning"]["model"]) == {"guessing"}
    assert "model_fits" not in cl.contrast(TRIALS).tables


def test_any_name_is_in_the_legend_and_a_count_of_zero_is_no_response():
    trials = TRIALS.replace({"fast": "_fast"}).assign(
        count=(TRIALS["phase"] == "learn").astype(int)
    )
    result = cl.contrast(trials)
    assert "test_items" not in result.tables
    assert result.figure().legends[0].texts[0].get_text().strip() == "_fast"
