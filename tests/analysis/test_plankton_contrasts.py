import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from categorylab import contrast
from categorylab.analysis.data.reading import read_trials
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import predict
from categorylab.experiment_server.cli import main
from tests.analysis.simulated_tables import line_study, plankton_study


@pytest.fixture(scope="module")
def jarecki(shared):
    return contrast(read_trials(shared("jarecki_exp1_trials.csv")))


def test_behaviour_is_the_papers(jarecki):
    criterion = jarecki.tables["trials_to_criterion"].iloc[0]
    names = ["n_reached", "min", "median", "mean", "sd", "max"]
    assert [round(criterion[name]) for name in names] == [30, 200, 338, 381, 155, 798]
    first = jarecki.tables["first_choice"].iloc[0]
    assert (first["n_a"], first["n"]) == (19, 30)
    assert first["p"] == pytest.approx(stats.binomtest(19, 30).pvalue)
    errors = jarecki.tables["errors_by_stimulus"].set_index("stimulus")
    assert errors["error_rate"].idxmin() == "111"
    assert "A for 000, 111; B for 001, 010, 100" in jarecki.notes[0]
    assert "30 of 30" in jarecki.notes[1]


def test_models_are_the_papers(jarecki, shared):
    fits = jarecki.tables["model_fits"]
    reference = pd.read_csv(shared("jarecki_exp1_disc_lm_fits.csv"))
    assert list(fits["n_trials"]) == list(reference["n_trials"])
    means = fits[["fit", "accuracy", "accuracy_pi_0", "fit_single_feature"]].mean()
    assert list(means) == pytest.approx([0.8671, 0.8158, 0.7742, 0.7787], abs=5e-5)
    assert (fits["pi"] >= 0.99).sum() == 25
    early, late, _, single = jarecki.tables["model_tests"].itertuples()
    assert (single.n_first_better, single.n) == (28, 29)
    assert early.n == late.n == 26
    assert 16 <= early.n_first_better <= 21
    assert 0.025 < early.difference < 0.045
    assert late.high < 0
    expected = stats.ttest_rel(fits["fit"], fits["fit_single_feature"])
    assert (single.t, single.low) == pytest.approx((expected[0], expected.confidence_interval()[0]))


def test_early_and_late_are_the_ends_of_the_scored_trials(jarecki):
    person = jarecki.trials[jarecki.trials["participant"] == "2107"].reset_index(drop=True)
    errors = [
        ((person["choice"] == "A") - predict(person, "disc-lm", {"pi": 0, "delta": d}))[1:-200] ** 2
        for d in (1, 2, 3, 4, 7, 12, 20, 33, 55, 90, 148)
    ]
    best = min(errors, key=np.mean).to_numpy()
    found = jarecki.tables["early_late"].set_index("participant").loc["2107"]
    assert found["early_pi_0"] == pytest.approx(1 - best[:10].mean())
    assert found["late_pi_0"] == pytest.approx(1 - best[-10:].mean())


def test_belief_starts_at_the_prior_and_is_given_up(jarecki):
    belief = jarecki.tables["belief"]
    assert belief["mean"].iloc[0] == pytest.approx(jarecki.tables["model_fits"]["pi"].mean())
    assert belief["median"].iloc[-1] < 0.01


@pytest.mark.parametrize("lengths", [[300] * 4, [300, 340, 380, 420], [60, 70, 80]])
def test_ending_well_is_not_ending_by_criterion(lengths):
    result = contrast(plankton_study(lengths, guessing=20))
    assert "trials_to_criterion" not in result.tables
    assert list(result.tables["model_fits"]["n_trials"]) == [n - 1 for n in lengths]


def test_someone_who_gave_up_did_not_reach_the_criterion():
    quitter = plankton_study([260], guessing=260).assign(participant="quit")
    result = contrast(pd.concat([plankton_study([230, 250, 300]), quitter]))
    row = result.tables["trials_to_criterion"].iloc[0]
    assert (row["n"], row["n_reached"], row["mean"]) == (4, 3, 260)
    assert list(result.tables["model_fits"]["n_trials"]) == [29, 49, 99, 259]


def test_the_window_can_be_stored_or_given():
    trials = plankton_study([100, 120], guessing=20)
    stored = trials.assign(criterion_window=np.where(trials["participant"] == "p0", 50, np.nan))
    assert list(contrast(stored).tables["model_fits"]["n_trials"]) == [49, 119]
    assert list(contrast(stored, criterion_window=30).tables["model_fits"]["n_trials"]) == [69, 89]
    assert "trials_to_criterion" not in contrast(stored, criterion_window=0).tables


def test_an_error_is_against_the_likely_class_whatever_the_feedback():
    trials = pd.DataFrame({"participant": "p", "x1": [0, 0, 0, 0, 1, 1]})
    trials = trials.assign(category=list("AAABAB"), choice=list("AAABAA"))
    result = contrast(trials)
    assert list(result.tables["errors_by_stimulus"]["error_rate"]) == [0.25]
    assert "neither for 1" in result.notes[0]
    stored = contrast(trials.assign(most_likely="B"))
    assert list(stored.tables["errors_by_stimulus"]["error_rate"]) == [0.75, 1]


def test_each_condition_has_its_own_environment():
    usual = plankton_study([230, 240]).assign(condition="usual")
    swapped = usual.replace({"A": "B", "B": "A", "p0": "q0", "p1": "q1", "usual": "swapped"})
    errors = contrast(pd.concat([usual, swapped])).tables["errors_by_stimulus"]
    first, second = (rows for _, rows in errors.groupby("condition"))
    assert list(first["error_rate"]) == list(second["error_rate"])
    assert (first["most_likely"].to_numpy() != second["most_likely"].to_numpy()).all()


def test_two_studies_are_compared():
    fast, slow = [210, 230, 260, 300], [400, 520, 610]
    plankton_study(fast).to_csv("fast.csv", index=False)
    plankton_study(slow).to_csv("slow.csv", index=False)
    CliRunner().invoke(main, ["contrast", "fast.csv", "--compare-with", "slow.csv", "-o", "out"])
    (found,) = pd.read_csv("out/criterion_comparison.csv").itertuples()
    expected = stats.ttest_ind(slow, fast, equal_var=False)
    assert found.comparison.startswith("slow")
    assert (found.t, found.df, found.p) == pytest.approx((expected[0], expected.df, expected[1]))
    with pytest.raises(AnalysisError, match="not a plankton study"):
        contrast(plankton_study(fast), compare_with={"lines": line_study({"four": 0.5}, n=1)})


@pytest.mark.parametrize(
    ("lengths", "cause"),
    [([1], "No model results"), ([200], "No model results"), ([5, 3], "enough trials")],
)
def test_too_little_data_gets_a_sentence(lengths, cause):
    plankton_study(lengths, guessing=0).to_csv("trials.csv", index=False)
    done = CliRunner().invoke(main, ["contrast", "trials.csv", "-o", "out"], catch_exceptions=False)
    assert cause in done.output
    assert "nan" not in done.output.lower()


def test_every_study_to_compare_with_is_compared():
    for name, lengths in {"a": [210, 230], "b": [300, 340], "c": [400, 520]}.items():
        plankton_study(lengths).to_csv(f"{name}.csv", index=False)
    words = "contrast a.csv --compare-with b.csv --compare-with c.csv -o out"
    CliRunner().invoke(main, words.split(), catch_exceptions=False)
    assert list(pd.read_csv("out/criterion_comparison.csv")["difference"]) == [100, 240, 140]


def test_transfer_trials_are_analysed_too():
    test = pd.DataFrame(
        {"participant": ["p0", "p1"], "x1": 1, "x2": 1, "x3": 0, "choice": list("AB")}
    )
    tables = contrast(pd.concat([plankton_study([230, 250]), test])).tables
    assert tables["test_items"][["item", "old", "p_a"]].to_numpy().tolist() == [["110", False, 0.5]]
    assert tables["trials_to_criterion"]["max"][0] == 250


def test_bootstrapped_errors_are_near_the_standard_ones(jarecki):
    errors = jarecki.tables["errors_by_stimulus"]
    assert list(errors["se_bootstrap"]) == pytest.approx(list(errors["se"]), rel=0.2)


def test_probabilistic_feedback_gets_the_second_experiments_grid_and_tests():
    trials = plankton_study([80, 90, 100], guessing=40)
    trials.loc[::9, "category"] = "A"
    result = contrast(trials)
    assert list(result.tables["pi_distribution"]["pi"]) == [0, 0.8, 0.9, 0.99, 0.9999999, 1]
    shares = []
    for fit in result.tables["model_fits"].itertuples():
        own = trials[trials["participant"] == fit.participant]
        p_a = predict(own, "disc-lm", {"pi": fit.pi, "delta": fit.delta})
        hit = np.where(np.isclose(p_a, 0.5), 0.5, (p_a > 0.5) == (own["choice"] == "A"))
        shares.append(hit[1:][own[["x1", "x2", "x3"]].sum(axis=1)[1:] < 3].mean())
    tests = result.tables["model_tests"].set_index("comparison")["mean_first"]
    assert tests.filter(like="without stimulus 111").item() == pytest.approx(np.mean(shares))


def test_the_models_learn_from_a_window_in_mid_session():
    trials = plankton_study([60], guessing=60).assign(stage=["one"] * 30 + ["two"] * 30)
    trials["criterion_window"] = np.where(trials["stage"] == "one", 10, np.nan)
    (fit,) = contrast(trials, paper="jarecki").tables["model_fits"].itertuples()
    errors = (trials["choice"] == "A") - predict(
        trials, "disc-lm", {"pi": fit.pi, "delta": fit.delta}
    )
    assert fit.fit == pytest.approx(1 - (errors[np.r_[1:20, 30:60]] ** 2).mean())
