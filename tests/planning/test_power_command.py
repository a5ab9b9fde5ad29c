from pathlib import Path

from click.testing import CliRunner

from categorylab.experiment_server.cli import main
from tests.studies import write_study


def run(study, *options):
    words = ["power", study, "-n", "24", "--replications", "2", "--workers", "1", "-o", "out"]
    done = CliRunner().invoke(main, [*words, *options], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def test_a_range_that_does_not_suit_the_examples_is_pointed_out():
    design = {"examples_a": list(range(57, 80, 2)), "examples_b": [13, 15, 23, 27]}
    write_study("mirrored", "lines-categorization", design=design)
    assert "give --critical-range 0.3 0.55." in run("mirrored", "--critical-range", "45", "70")
    assert "does not lie between" in Path("out/assumptions.txt").read_text(encoding="utf-8")
    assert "does not lie" not in run("mirrored")
    assert "values from 0.3 to 0.55" in Path("out/assumptions.txt").read_text(encoding="utf-8")


def test_the_adjusted_error_is_explained():
    output = run("lines-generalization")
    assert "two successes and two failures" in output
    assert "does not lie" not in output
