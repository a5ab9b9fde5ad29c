"""Files in the shapes that labs have, each holding the trials of one clean file."""

import shlex

import pandas as pd
import pytest
from click.testing import CliRunner

import categorylab as cl
from categorylab.experiment_server.cli import main

COLUMNS = ["participant", "trial", "phase", "x1", "x2", "x3", "choice"]


@pytest.fixture
def cases(shared):
    return shared("../cases")


def fit(path, options=""):
    words = ["fit", str(path), *shlex.split(options), "--model", "gcm", "--free", "lapse"]
    return CliRunner().invoke(main, [*words, "-o", "out"], catch_exceptions=False)


@pytest.mark.parametrize(
    ("name", "advice", "options"),
    [
        ("features_from_zero.csv", None, ""),
        ("stray_quotes.csv", None, ""),
        ("own_words.csv", None, ""),
        ("only_correctness.csv", None, ""),
        ("two_days", None, ""),
        ("key_a_means_b.csv", "--label choice:A=a --label choice:B=l", "--label A=l --label B=a"),
        ("key_a_means_b.csv", "'l' is not one of", "--label choice:A=l --label choice:B=a"),
        (
            "buttons_0_1_categories_1_2.csv",
            *["--label category:A=1 --label category:B=2 --label choice:A=0 --label choice:B=1"]
            * 2,
        ),
        ("answer_key_on_test_rows.csv", *["--column phase=part"] * 2),
        ("packed_features.csv", "--column x=YOURS", "--column x=stimulus"),
        ("image_names.csv", "--items", "--items {cases}/image_items.csv"),
        ("timeouts.csv", *["--label timeout=-1"] * 2),
    ],
)
def test_each_gives_the_clean_fit_or_advice_that_does(cases, name, advice, options):
    fit(cases / "clean.csv")
    clean = pd.read_csv("out/fits.csv")
    if advice:
        refused = fit(cases / name)
        assert refused.exit_code == 1
        assert advice in refused.output
    done = fit(cases / name, options.format(cases=shlex.quote(str(cases))))
    assert done.exit_code == 0, done.output
    assert "Read 2 participants, 1 condition (all), 3 features" in done.stderr
    pd.testing.assert_frame_equal(pd.read_csv("out/fits.csv"), clean)


def test_labels_that_would_merge_the_categories_are_refused(cases):
    done = fit(cases / "buttons_0_1_categories_1_2.csv", "--label A=0 --label B=1 --label B=2")
    assert done.exit_code == 1
    assert "--label choice:A=0" in done.output


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("own_words.csv", {}),
        ("only_correctness.csv", {}),
        ("packed_features.csv", {"columns": {"x": "stimulus"}}),
        ("key_a_means_b.csv", {"labels": {"A": "l", "B": "a"}}),
    ],
)
def test_a_dataframe_is_read_as_its_file_is(cases, name, options):
    trials = cl.load_source(pd.read_csv(cases / name), **options).trials
    pd.testing.assert_frame_equal(trials[COLUMNS], cl.read_trials(cases / "clean.csv")[COLUMNS])
