import pandas as pd

from tests.processes import categorylab


def test_the_designed_study_runs_in_the_environment_that_was_found():
    categorylab("design", "--max-class-probability", 0.95, "-o", "found")
    environment = pd.read_csv("found/environment.csv")
    assert list(environment) == ["x1", "x2", "x3", "p", "p_a"]
    assert environment["p_a"].between(0.05, 0.95).all()

    categorylab("simulate", "plankton-designed", "-n", 20, "--seed", 1, "--studies", "found")
    categorylab("export", "plankton-designed", "--simulated", "-o", "out")
    trials = pd.read_csv("out/trials.csv").assign(is_a=lambda table: table["category"] == "A")
    seen = trials.groupby(["x1", "x2", "x3"])["is_a"].agg(["size", "mean"]).reset_index()
    both = environment.merge(seen, how="outer")
    assert (both["size"] / len(trials) - both["p"]).abs().max(skipna=False) < 0.03
    assert (both["mean"] - both["p_a"]).abs().max(skipna=False) < 0.04
