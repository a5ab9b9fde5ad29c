import numpy as np
import pandas as pd
import pytest
from scipy import stats

from categorylab import contrast
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.parallel import Runner
from categorylab.analysis.stats.bayes_factors import FIXED_SCALE
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.assignment import Cell
from categorylab.experiment_server.simulation import evidence
from categorylab.experiment_server.simulation.gradient_power import comparisons
from categorylab.experiment_server.simulation.pool import Pool
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.power import power
from categorylab.experiment_server.simulation.replication import Experiment, Sample
from categorylab.experiment_server.simulation.samplers import TaskSampler
from categorylab.experiment_server.simulation.sessions import load, seed_for, take
from categorylab.experiment_server.simulation.stage_power import stage_tests
from categorylab.experiment_server.simulation.trial_table import trial_table
from categorylab.experiment_server.tasks import BUILT_IN, task_type
from categorylab.experiment_server.tasks.base import Verdict
from categorylab.experiment_server.tasks.lines.task import LinesTask
from tests.studies import write_study

STRUCTURES = ("rule-based", "information-integration")


def run(study, sizes, population=None, **options):
    return power(study, sizes, population, **{"replications": 10, "workers": 1} | options)


def two_conditions(quotas=(100, 100), base="lines-categorization", **changes):
    conditions = [
        {"name": name, "quota": quota, "n_examples": n, "response_type": "choice", "repeats": 4}
        for name, n, quota in zip(("four", "twelve"), (4, 12), quotas, strict=True)
    ]
    return write_study("own", base, conditions=conditions, **changes).stem


def truths(result):
    return dict(result.tables["power"][["comparison", "truth"]].to_numpy())


def test_a_replication_has_the_bayes_factors_that_contrast_gives_its_people():
    study, population = load("lines-sampling", None), Population(leaning=2, careless=0.2)
    values, names = np.arange(45, 71, 5) / 100, [c.name for c in study.conditions]
    samplers = [
        TaskSampler(study, condition, population, values, 1) for condition in study.conditions
    ]
    compared = comparisons(dict.fromkeys(names, "choice"), FIXED_SCALE)
    cells = [Cell(name, 1, 0, 0) for name in names]
    experiment = Experiment(cells, samplers, compared, [45], 3)
    ours = experiment.run(range(1))[0].set_index(["comparison", "model"])

    sessions = {}
    for place, size in enumerate(np.bincount(experiment.recruit(0).condition)):
        for block in range(size):
            seed = int(np.random.default_rng(seed_for(3, 0, place, block)).integers(2**48))
            sessions[f"{place}-{block}"] = take(study, study.conditions[place], population, seed)
    real = contrast(trial_table(sessions))
    theirs = real.tables["bayes_factors"].set_index(["comparison", "model"])
    assert real.left_out.n > 0
    assert list(ours.index) == list(theirs.index)
    assert list(ours["compared"]) == list(theirs["n"])
    assert ours["log10_bf"].to_numpy() == pytest.approx(theirs["log10_bf"].to_numpy(), abs=1e-6)


def test_by_default_people_differ_as_much_as_in_the_paper():
    """Hendrickson et al.'s Experiment 1: 7.4 points, 2.5 to 12.5, from 228 people."""
    result = run(two_conditions(), [228], replications=150)
    row = result.tables["power"].iloc[0]
    assert 1.96 * row["difference_sd"] == pytest.approx(0.05, abs=0.008)
    assert row["difference"] == pytest.approx(0.074, abs=0.015)
    assert 0.4 < row["power"] < 0.8
    assert "SD of 2.2" in " ".join(result.assumptions)
    assert not result.notes

    alike = run("own", [228], Population(leaning=0))
    assert alike.tables["power"]["power"].iloc[0] == 1
    assert "too hopeful" in alike.notes[0]


def test_with_one_category_they_differ_more_as_in_the_paper():
    """Experiment 2: an interval of 4.2 to 22.7 points from 164 people."""
    result = run(two_conditions(base="lines-generalization"), [164], Population("bayesian"))
    variances = result.tables["conditions"]["sd_between_people"] ** 2
    assert 1.96 * (variances / 82).sum() ** 0.5 == pytest.approx(0.0925, abs=0.01)


def test_under_a_true_null_evidence_seldom_misleads():
    effect = Population(settings={"twelve:bias": 0.95})
    table = run(two_conditions(), [100], effect, null=True, replications=250).tables["power"]
    assert set(table["truth"]) == {"no effect"}
    assert (table["p_misleading"] == table["p_for"]).all()
    assert table["p_misleading"].max() < 0.06
    assert table["power"].min() > 0.5
    assert abs(table["difference"].iloc[0]) < 0.01


def test_the_truth_is_what_the_model_predicts_not_what_the_conditions_are_called():
    assert truths(run("lines-sampling", [60], replications=1)) == {
        "all conditions": "effect",
        "twelve-helpful vs four": "effect",
        "twelve-random vs four": "effect",
        "twelve-random vs twelve-helpful": "no effect",
    }
    # Weak sampling looks only at the range of the examples, which all conditions share.
    weak = Population("bayesian-weak", {"gamma": (3, 6)})
    assert set(truths(run("lines-sampling", [60], weak, replications=1)).values()) == {"no effect"}


def test_an_effect_may_live_in_a_parameter():
    population = Population("bayesian", {"theta": 0, "gamma": 6, "twelve:theta": (0.8, 1)})
    row = run(two_conditions(), [80], population).tables["power"].iloc[0]
    assert (row["truth"], row["power"], row["p_misleading"]) == ("effect", 1, 0)
    assert row["difference"] < -0.2


def test_those_who_are_lost_cost_sample_and_free_their_places():
    lossy = Population(leaning=0, careless=0.3, dropout=0.2)
    tables = run(two_conditions((100, 300)), [400], lossy, replications=20).tables
    # A guesser passes with 13 or more of the 16 answers inside A's range.
    excluded = 0.8 * 0.3 * stats.binom.cdf(12, 16, 0.5)
    conditions = tables["conditions"]
    assert conditions["dropped_out"].to_numpy() == pytest.approx(0.2, abs=0.025)
    assert conditions["excluded"].to_numpy() == pytest.approx(excluded, abs=0.025)
    assert tables["power"]["included"][0] == pytest.approx(400 * (0.8 - excluded), abs=7)
    kept = conditions["simulated"] * (1 - conditions["dropped_out"] - conditions["excluded"])
    assert kept[1] / kept[0] == pytest.approx(3, rel=0.03)


def test_the_study_file_sets_the_exclusion_rule():
    study = two_conditions(exclusions={"accuracy": 0.5})
    conditions = run(study, [400], Population(careless=1)).tables["conditions"]
    assert conditions["excluded"].to_numpy() == pytest.approx(stats.binom.cdf(8, 16, 0.5), abs=0.04)


def test_a_labs_own_task_is_taken_with_its_own_rules(monkeypatch):
    class Strict(LinesTask):
        def judge(self, trials, ended_by):
            return [Verdict("reversed", self.reversed)]

    monkeypatch.setitem(BUILT_IN, "strict", Strict)
    tables = run(two_conditions(task="strict"), [60], replications=2).tables
    task_type.cache_clear()
    assert tables["power"]["included"][0] == pytest.approx(30, abs=10)
    assert tables["replications"]["log10_bf"].notna().all()


def test_a_size_has_the_same_result_whatever_other_sizes_are_asked_for():
    alone = run(two_conditions(), [40], replications=3).tables["replications"]
    among = run("own", [300, 40], replications=3).tables["replications"]
    pd.testing.assert_frame_equal(alone, among[among["n"] == 40].reset_index(drop=True))


def test_too_few_people_count_as_inconclusive():
    result = run(two_conditions(), [2])
    assert (result.tables["power"][["p_not_computed", "p_inconclusive"]] == 1).all(axis=None)
    assert "too few people" in result.notes[0]


def test_chances_count_each_side_of_the_threshold():
    factors = pd.DataFrame({"log10_bf": np.log10([30, 11, 9, 0.11, 0.09, np.nan, 1, 500] * 50)})
    factors = factors.assign(response_type="r", comparison="c", model="m", n=9)
    factors = factors.assign(included=8, compared=8, difference=0.1)
    row = evidence.chances(factors, {("r", "c"): True}, 10).iloc[0]
    assert (row["power"], row["p_misleading"], row["p_inconclusive"]) == (3 / 8, 1 / 8, 4 / 8)
    assert row["power_se"] == pytest.approx((3 / 8 * 5 / 8 / 400) ** 0.5, rel=0.01)


@pytest.mark.parametrize(
    ("curve", "advice"),
    [
        ([0.3, 0.7, 0.9], "recruit 300, of whom 240 will be included (interpolated"),
        ([0.85, 0.6, 1.0], "recruit 300, of whom 240 will be included (interpolated"),
        ([0.8, 0.9, 0.95], "recruit 100, of whom 80 will be included (the fewest tried"),
        ([0.3, 0.5, 0.79], "not reached in this range: 400 people give 79.0%"),
    ],
)
def test_how_many_to_recruit(curve, advice):
    table = pd.DataFrame({"n": [100, 200, 400], "included": [80, 160, 320], "power": curve})
    table = table.assign(response_type="r", comparison="c", model="m", truth="effect")
    assert evidence.recruitment(table, 0.8)["advice"][0].startswith(advice)


def test_plankton_learners_take_about_as_long_as_people():
    """Jarecki et al.: 381 trials and nobody missed; then 620, and 8 of 37 ran out of time."""
    first, second = (
        run(f"plankton-{name}", [30], replications=100).tables["trials_to_criterion"].iloc[0]
        for name in ("deterministic", "probabilistic")
    )
    assert first["mean_trials"] == pytest.approx(381, abs=45)
    assert first["missed"] == 0
    assert second["mean_trials"] == pytest.approx(620, abs=150)
    assert second["missed"] == pytest.approx(8 / 37, abs=0.13)
    assert second["recruit"] == np.ceil(30 / (1 - second["missed"]))


def test_the_time_limit_ends_slow_plankton_sessions():
    write_study("hurried", "plankton-deterministic", design={"time_limit_minutes": 30})
    tables = run(
        "hurried", [50], Population(dropout=0.2), replications=60, seconds_a_trial=5
    ).tables
    sessions, summary = tables["sessions"], tables["trials_to_criterion"].iloc[0]
    assert set(sessions["n_trials"][sessions["ended_by"] == "time-limit"]) == {361}
    reached = sessions["n_trials"][sessions["ended_by"] == "criterion"]
    assert summary["mean_trials"] == pytest.approx(reached.mean())
    expected = 50 * len(reached) / 60
    assert tables["precision"]["included"][0] == pytest.approx(expected)
    margin = 1.96 * reached.std() / expected**0.5
    assert tables["precision"]["margin_trials"][0] == pytest.approx(margin)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [0]}, "sample sizes"),
        ({"sizes": [10**9]}, "100,000"),
        ({"threshold": 1}, "above 1"),
        ({"target": 80}, "between 0 and 1"),
        ({"critical_range": (46, 51)}, "holds 1"),
        ({"population": Population(settings={"five:bias": 0.1})}, "names no condition"),
        ({"population": Population(settings={"bias": (0, 2)})}, "from 0 to 1, not 2"),
        ({"population": Population("disc-lm")}, "binary features"),
        ({"study": "plankton-deterministic", "null": True}, "no Bayes factors"),
        ({"study": "own"}, "no two open conditions"),
    ],
)
def test_bad_input_is_named(options, message):
    two_conditions((100, 0))
    with pytest.raises((UserError, AnalysisError), match=message):
        run(**{"study": "lines-sampling", "sizes": [30]} | options)


def test_a_stage_has_the_bayes_factors_that_contrast_gives_its_people():
    study, population = load("gratings", None), Population(settings={"specificity": (4, 30)})
    pool = Pool.simulate(study, population, 6, None, 2, Runner(1))
    (test,) = stage_tests(pool, study.conditions, FIXED_SCALE)
    who, condition = np.arange(24) // 4, np.arange(24) % 4
    everyone = Sample(condition, None, np.ones(24, bool), np.ones(24, bool), who)
    ours = {row.comparison.split(":")[0]: row.log10_bf for row in test.run(everyone)}

    sessions = {
        f"{n}-{c.name}": take(study, c, population, seed_for(2, n))
        for n in range(6)
        for c in study.conditions
    }
    real = contrast(trial_table(sessions), factors=["structure", "feedback"])
    theirs = real.tables["learning_effects"].set_index("effect")["log10_bf"]
    assert len(ours) == 5
    assert ours == pytest.approx(theirs[list(ours)].to_dict(), abs=0.02)


def test_any_study_has_power_where_its_conditions_differ_and_not_under_the_null():
    conditions = [{"name": name, "quota": 20} for name in ("sharp", "blurred")]
    write_study("own", "five-four", conditions=conditions, exclusions={"criterion_missed": False})
    people = Population(settings={"specificity": (8, 14), "blurred:specificity": (2, 4)})
    table = run("own", [40], people, replications=20).tables["power"].set_index("comparison")
    learning = table[table.index.str.startswith("condition: accuracy")].iloc[0]
    assert (learning["truth"], learning["power"] > 0.8) == ("effect", True)
    assert learning["difference"] < -0.1
    assert any("P(A)" in comparison for comparison in table.index)
    table = run("own", [40], people, replications=20, null=True).tables["power"]
    assert set(table["truth"]) == {"no effect"}
    assert table["p_for"].mean() < 0.1


@pytest.mark.parametrize(
    ("study", "population", "parameter", "expected"),
    [
        (
            "gratings",
            Population("gcm", {"feedback:delayed:specificity": 8}),
            None,
            {"specificity": (5, 35)}
            | {f"{kind}-delayed:specificity": (2, 14) for kind in STRUCTURES},
        ),
        ("plankton-stories", Population("gcm"), None, {"specificity": (5, 35)}),
        ("plankton-stories", Population("disc-lm", {"delta": 4}), None, {"delta": (1, 7)}),
        (
            "plankton-stories",
            Population("disc-lm", {"pi": 0.5}),
            "pi",
            {"delta": (1, 90), "pi": (0.125, 0.875)},
        ),
        ("gratings", Population("gcm", {"specificity": (3, 3)}), None, {"specificity": (3, 3)}),
    ],
)
def test_a_fixed_value_is_the_mean_of_people_who_differ(
    study, population, parameter, expected, monkeypatch
):
    def simulate(study, population, *_):
        raise StopIteration(population.settings)

    monkeypatch.setattr(Pool, "simulate", simulate)
    with pytest.raises(StopIteration) as stopped:
        run(study, [30], population, parameter=parameter)
    assert stopped.value.value == expected


def test_a_condition_outranks_its_factors_and_they_must_agree():
    conditions = load("gratings", None).conditions
    settings = {"r": 1, "feedback:delayed:r": 2, "structure:rule-based:r": 3}
    with pytest.raises(UserError, match="Two factors set `rule-based-delayed:r`"):
        Population(settings=settings).by_condition(conditions)
    settled = Population(settings=settings | {"rule-based-delayed:r": 4}).by_condition(conditions)
    assert settled.settings == {
        "r": 1,
        "information-integration-delayed:r": 2,
        "rule-based-immediate:r": 3,
        "rule-based-delayed:r": 4,
    }


def test_people_differ_by_default_in_any_study():
    """Crossley's 19 people have an SD of .067 in accuracy; identical ones would have .03."""
    result = run("gratings", [80], replications=5)
    assert result.tables["conditions"]["sd_between_people"].between(0.05, 0.12).all()
    assert "specificity uniform from 5 to 35" in result.assumptions[0]
