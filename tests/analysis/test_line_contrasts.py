import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from categorylab import contrast
from categorylab.analysis.errors import AnalysisError
from categorylab.experiment_server.cli import main
from tests.analysis.model_data import lines
from tests.analysis.simulated_tables import line_study

CRITICAL = [0.45, 0.5, 0.55, 0.6, 0.65, 0.7]


def run(*words):
    return CliRunner().invoke(main, ["contrast", *map(str, words)], catch_exceptions=False)


def ratings(people, values=CRITICAL):
    """From {participant: ratings}; the first letter of a name is its condition."""
    rows = [(p, p[0], x, r) for p, own in people.items() for x, r in zip(values, own, strict=True)]
    return pd.DataFrame(rows, columns=["participant", "condition", "x1", "rating"]).dropna()


def test_the_command_writes_the_two_factors_and_the_difference(shared):
    done = run(shared("contrast_balanced_228.csv"), "-o", "out")
    factors = pd.read_csv("out/bayes_factors.csv")
    assert list(factors["model"]) == ["value+condition", "interaction"]
    assert list(factors["bf"]) == pytest.approx([10.955, 0.13185], rel=3e-4)
    assert factors["error"].between(1e-6, 1e-3).all()
    (difference,) = pd.read_csv("out/differences.csv").itertuples()
    assert difference.comparison == "twelve minus four"
    assert [difference.mean, difference.low, difference.high] == pytest.approx(
        [0.081, 0.027, 0.136], abs=0.002
    )
    assert "twelve minus four" in done.output


def test_only_the_anova_drops_people_with_missing_cells(shared):
    trials = pd.read_csv(shared("contrast_missing_cells_199.csv"))
    complete = (trials.groupby("participant")["rating"].count() == 6).sum()
    result = contrast(trials)
    assert result.tables["bayes_factors"]["bf"][0] == pytest.approx(1.10555, rel=3e-4)
    assert set(result.tables["anova"]["n"]) == {complete}
    assert result.tables["welch"][["n_first", "n_second"]].sum(axis=None) == 199
    assert f"{199 - complete} of 199" in result.notes[0]


def test_classical_tests_agree_with_scipy_and_are_signed():
    trials = line_study({"four-rating": 0.6, "twelve-rating": 0.55})
    tables = contrast(trials).tables
    own = trials[trials["x1"].isin(CRITICAL)].groupby(["condition", "participant"])["rating"].mean()
    twelve, four = own["twelve-rating"], own["four-rating"]
    expected, (welch,) = (
        stats.ttest_ind(twelve, four, equal_var=False),
        tables["welch"].itertuples(),
    )
    assert (welch.t, welch.df, welch.p) == pytest.approx((expected[0], expected.df, expected[1]))
    assert (welch.low, welch.high) == pytest.approx(expected.confidence_interval())
    pooled = np.sqrt((twelve.var() + four.var()) / 2)
    assert welch.d == pytest.approx((twelve.mean() - four.mean()) / pooled)
    assert welch.d_low < welch.d < welch.d_high < 0
    assert tables["anova"]["F"][0] == pytest.approx(stats.f_oneway(twelve, four).statistic)


def test_a_missing_value_does_not_bias_welch():
    curve, offsets = np.linspace(0.9, 0.1, 6), np.linspace(-0.05, 0.05, 20)
    people = {f"{c}{i}": curve + offset for c in "ab" for i, offset in enumerate(offsets)}
    for name in ("b0", "b19", "b5", "b14"):
        people[name][0] = np.nan
    assert contrast(ratings(people)).tables["welch"]["difference"][0] == pytest.approx(0, abs=1e-9)


def test_response_types_are_analysed_apart():
    names = ["four-choice", "twelve-choice", "four-rating", "twelve-rating"]
    trials = line_study(dict(zip(names, [0.52, 0.62, 0.62, 0.52], strict=True)))
    table = contrast(trials).tables["differences"]
    assert list(table["comparison"]) == [
        "twelve-choice minus four-choice",
        "twelve-rating minus four-rating",
    ]
    assert table["low"][0] > 0 > table["high"][1]


def test_three_conditions_give_the_whole_and_each_pair():
    trials = line_study({"four": 0.55, "twelve-helpful": 0.55, "twelve-random": 0.65})
    factors = contrast(trials).tables["bayes_factors"]
    assert list(factors["comparison"].unique()) == [
        "all conditions",
        "twelve-helpful vs four",
        "twelve-random vs four",
        "twelve-random vs twelve-helpful",
    ]
    assert list(factors["bf"][::2] > 100) == [True, False, True, True]
    pair = contrast(trials[trials["condition"] != "twelve-helpful"]).tables["bayes_factors"]
    assert list(pair["bf"]) == pytest.approx(list(factors["bf"][4:6]))


def test_counts_float_noise_percent_and_row_order_change_nothing():
    trials = line_study({"four": 0.55, "twelve": 0.58}, examples=False)
    expected = list(contrast(trials).tables["bayes_factors"]["bf"])
    noisy = np.where(trials.index % 2, trials["x1"].astype("float32"), 1 - (1 - trials["x1"]))
    for same in (
        trials.value_counts().reset_index(),
        trials.assign(x1=noisy),
        trials.assign(x1=trials["x1"] * 100),
        trials.sample(frac=1, random_state=0),
    ):
        assert list(contrast(same).tables["bayes_factors"]["bf"]) == pytest.approx(expected, 2e-4)


@pytest.mark.parametrize("limits", [(50, 60), (0.5, 0.6)])
def test_the_range_and_scale_can_be_set(limits):
    trials = line_study({"four": 0.55, "twelve": 0.58})
    trials.to_csv("trials.csv", index=False)
    run("trials.csv", "-o", "out", "--critical-range", *limits, "--prior-scale", 1)
    narrowed = contrast(trials[trials["x1"].isin([0.5, 0.55, 0.6])]).tables["prior_sensitivity"]
    assert list(pd.read_csv("out/bayes_factors.csv")["bf"]) == pytest.approx(
        list(narrowed.loc[narrowed["prior_scale"] == 1, "bf"])
    )


def test_boundaries():
    people = {
        "a-between": [1, 1, 0.8, 0.4, 0, 0],
        "a-flat": [1, 0.5, 0.5, 0.5, 0, 0],
        "a-slip": [1, 1, 0.2, 1, 0, 0],
        "a-never": [1, 1, 1, 1, 1, 0.9],
    }
    table = (
        contrast(ratings(people)).tables["boundaries"].set_index("participant").loc[list(people)]
    )
    expected = np.array([0.5875, 0.55, 0.6 + 0.05 / 6, 0.7])
    assert list(table["boundary"]) == pytest.approx(expected)
    assert list(table["crossed"]) == [True, True, True, False]
    mirrored = contrast(ratings(people, [1 - x for x in CRITICAL])).tables["boundaries"]
    mirrored = mirrored.set_index("participant").loc[list(people)]
    assert list(mirrored["boundary"]) == pytest.approx(1 - expected)


def test_one_category_has_its_boundary_above_the_examples():
    trials = ratings({"a": [0, 0, 0, 1, 0.75, 0.25]})
    assert contrast(trials).tables["boundaries"]["boundary"][0] == pytest.approx(0.675)


def test_the_excluded_are_left_out_and_counted():
    trials = line_study({"four": 0.55, "twelve": 0.58})
    out = trials["participant"].isin(["four-0", "four-1", "twelve-0"])
    trials = trials.assign(included=~out, exclusion_reason=np.where(out, "accuracy", ""))
    trials.to_csv("trials.csv", index=False)
    assert "accuracy: 3" in run("trials.csv", "-o", "out").output
    assert set(pd.read_csv("out/bayes_factors.csv")["n"]) == {37}


@pytest.mark.parametrize(
    ("people", "cause"),
    [
        ({"a1": [1, 1, 1, 0, 0, 0], "a2": [1, 1, 0, 0, 0, 0]}, "needs two conditions"),
        ({"a1": [1, 1, 1, 0, 0, 0], "b1": [1, 1, 0, 0, 0, 0]}, "more than one participant"),
        (dict.fromkeys(["a1", "a2", "b1", "b2"], [1] * 6), "Every response is the same"),
        (dict.fromkeys(["a1", "a2", "b1", "b2"], (1, 1, 1, 0, 0, 0)), "no noise"),
    ],
)
def test_too_little_data_gets_a_sentence(people, cause):
    ratings(people).to_csv("trials.csv", index=False)
    done = run("trials.csv", "-o", "out")
    assert cause in done.output
    assert "nan" not in done.output.lower()


def test_a_range_without_values_is_explained():
    result = contrast(line_study({"four": 0.5, "twelve": 0.6}, n=3), critical_range=(96, 99))
    assert "x1 runs from 0.05 to 0.95" in result.notes[0]
    with pytest.raises(AnalysisError, match="from low to high"):
        contrast(result.trials, critical_range=(70, 45))


def test_files_of_an_earlier_run_are_pointed_out():
    line_study({"four": 0.5, "twelve": 0.6}, n=4).to_csv("two.csv", index=False)
    line_study({"four": 0.5}, n=4).to_csv("one.csv", index=False)
    assert "earlier run" not in run("two.csv", "-o", "out").output
    assert "not from these data: bayes_factors.csv" in run("one.csv", "-o", "out").output


def test_the_paragraph_says_when_the_evidence_is_weak(shared):
    def text(name):
        return str(contrast(shared(name)))

    assert "BF10 = 11.0 for value + condition and BF10 = 0.132" in text("contrast_balanced_228.csv")
    assert "value + condition model was the best." in text("contrast_balanced_228.csv")
    assert "value-only model was the best, but by less than 3" in text("contrast_small_16.csv")


def shifted_by_a_fifth(a, b):
    """Condition b lies 0.2 above a. `a` and `b` say which values the i-th person answers."""
    curve, offsets = np.linspace(0.7, 0.1, 6), np.linspace(-0.05, 0.05, 6).repeat(2)
    return ratings(
        {
            f"{name}{i}": np.where(np.isin(range(6), seen(i)), curve + effect + offset, np.nan)
            for name, effect, seen in (("a", 0, a), ("b", 0.2, b))
            for i, offset in enumerate(offsets)
        }
    )


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (lambda i: range(6), lambda i: range(5)),
        (lambda i: range(6), lambda i: range(3)),
        (lambda i: range(2, 6), lambda i: range(3)),
        (lambda i: [i % 2], lambda i: [1 + i % 2]),
    ],
)
def test_welch_finds_the_effect_when_conditions_lack_different_values(a, b):
    assert contrast(shifted_by_a_fifth(a, b)).tables["welch"]["difference"][0] == pytest.approx(0.2)


def test_welch_is_on_the_person_effects_of_a_dummy_regression():
    trials = line_study({"four-rating": 0.5, "twelve-rating": 0.6}, n=8, examples=False)
    trials = trials[trials["x1"].isin(CRITICAL)].sample(frac=0.7, random_state=0)
    people, values = pd.get_dummies(trials["participant"]), pd.get_dummies(trials["x1"])
    design = np.hstack([people, values.iloc[:, 1:]]).astype(float)
    effects = np.linalg.lstsq(design, trials["rating"])[0][:16]
    is_four = people.columns.str.startswith("four")
    expected = stats.ttest_ind(effects[~is_four], effects[is_four], equal_var=False)
    assert contrast(trials).tables["welch"]["t"][0] == pytest.approx(expected.statistic)


def test_conditions_that_share_no_value_are_not_compared():
    trials = shifted_by_a_fifth(lambda i: range(3), lambda i: range(3, 6))
    trials["rating"] += np.random.default_rng(0).uniform(0, 0.02, len(trials))
    result = contrast(trials)
    assert not {"welch", "differences", "bayes_factors", "prior_sensitivity"} & set(result.tables)
    (note,) = result.notes
    assert "b vs a. The conditions share no value" in note

    like_a = trials[trials["condition"] == "a"]
    third = like_a.assign(condition="c", participant="c" + like_a["participant"])
    factors = contrast(pd.concat([trials, third])).tables["bayes_factors"]
    assert set(factors["comparison"]) == {"c vs a"}


@pytest.mark.parametrize(
    ("a", "b", "advice"),
    [
        ([0.57, 0.79], [0.13, 0.27], "give `critical_range=(0.3, 0.55)`."),
        ([0.57, 0.79], [], "give `critical_range=(0.05, 0.55)` or `critical_range=(0.8, 0.95)`."),
        ([0.56, 0.58], [], "give `critical_range=(0.05, 0.55)` or `critical_range=(0.6, 0.95)`."),
        ([0.2, 0.6], [0.4, 0.8], "The examples show no range"),
        ([0.21, 0.43], [0.73, 0.87], None),
        ([0.73, 0.87], [0.21, 0.43], None),
        ([0.21, 0.43], [], None),
    ],
)
def test_a_range_that_does_not_suit_the_examples_is_pointed_out(a, b, advice):
    notes = contrast(lines(a, b), critical_range=(45, 70)).notes
    notes = [note for note in notes if "0.45 to 0.7, does not lie" in note]
    assert [advice in note for note in notes] == ([True] if advice else [])


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([0.21, 0.43], [0.73, 0.87], (0.45, 0.7)),
        ([0.57, 0.79], [0.13, 0.27], (0.3, 0.55)),
        ([0.05, 0.12], [0.88, 0.95], (0.15, 0.85)),
        ([0.21, 0.43], [], (0.45, 0.7)),
        ([0.11, 0.23], [], None),
        ([0.2, 0.6], [0.4, 0.8], None),
    ],
)
def test_the_usual_range_follows_the_examples_or_is_asked_for(a, b, expected):
    result = contrast(lines(a, b))
    assert result.critical_range == expected
    assert any("does not follow" in note for note in result.notes) == (expected is None)
    assert len(result.figure("gradients").axes) == (2 if expected else 1)


def test_without_examples_only_the_papers_values_get_its_range():
    trials = line_study({"four": 0.5, "twelve": 0.6}, n=4, examples=False)
    result = contrast(trials.assign(x1=trials["x1"] * 0.9))
    assert "bayes_factors" not in result.tables
    assert "`critical_range=`" in result.notes[0]


def test_a_corrected_p_is_shown_with_its_own_degrees_of_freedom():
    line_study({"four": 0.55, "twelve": 0.58}, n=8).to_csv("trials.csv", index=False)
    assert re.search(r"df \(GG\) +p \(GG\)", run("trials.csv", "-o", "out").output)
    text = Path("out/results.txt").read_text(encoding="utf-8")
    pattern = r"Geisser ε = (\S+)\), a mixed ANOVA gave F\((\S+), (\S+)\) = (\S+), p = (\S+),"
    epsilon, df1, df2, f, p = map(float, re.search(pattern, text).groups())
    assert epsilon < 0.9
    assert (df1 / 5, df2 / 70) == pytest.approx((epsilon, epsilon), abs=0.006)
    assert p == pytest.approx(stats.f.sf(f, df1, df2), abs=0.004)
