import shutil
from pathlib import Path

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from categorylab.analysis.data.id_lists import read_ids
from categorylab.analysis.data.reading import read_file
from categorylab.analysis.errors import AnalysisError
from categorylab.experiment_server.cli import main
from categorylab.experiment_server.cli.sources import source_options
from categorylab.experiment_server.export import export_study
from tests.analysis.trial_files import CLEAN, EXPECTED, assert_same, saved


def load(*arguments):
    @click.command()
    @source_options
    def command(source):
        return source.load()

    return command.main(list(arguments), standalone_mode=False)


def run(*arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Options for simulated people in two studies: 5 and then 3 took `mine`, in two designs."""
    folder = tmp_path_factory.mktemp("stored")
    options = ["--database", f"sqlite:///{folder}/data.sqlite", "--studies", str(folder)]
    run("simulate", "plankton-deterministic", "-n", "2", *options)
    built_in = (
        Path(__file__).parents[2] / "experiment_server/catalogue/studies/lines-categorization.toml"
    )
    text = built_in.read_text(encoding="utf-8")
    for n, own in ((5, text), (3, text.replace("85, 87", "85, 89"))):
        (folder / "mine.toml").write_text(own, encoding="utf-8")
        run("simulate", "mine", "-n", str(n), "--seed", str(n), *options)
    return [*options, "--simulated"]


@pytest.mark.parametrize("file_format", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("study", ["mine", "plankton-deterministic"])
def test_an_export_reads_back_as_the_stored_study(stored, study, file_format):
    export_study(study, "out", stored[1], simulated=True, file_format=file_format)
    direct = load(study, *stored)
    for path in ("out", f"out/trials.{file_format}"):
        again = load(path)
        # Excel keeps 16 digits.
        same = {"check_dtype": False} | (
            {"rtol": 1e-14} if file_format == "xlsx" else {"check_exact": True}
        )
        pd.testing.assert_frame_equal(again.trials, direct.trials, **same)
        times = ["started_at", "finished_at"]
        people = [source.participants.drop(columns=times) for source in (again, direct)]
        pd.testing.assert_frame_equal(*people, **same)


def test_pooling_designs_is_said_and_one_can_be_chosen(stored, caplog):
    both = load("mine", *stored, "--include-excluded")
    assert "2 different designs" in both.notes[-1]
    assert "(n = 5, version 1)" in caplog.text
    export_study("mine", "out", stored[1], simulated=True)
    design = both.participants["design"].iloc[-1]
    for source in (["mine", *stored], ["out"]):
        for choice in (["--study-version", "2"], ["--design", design]):
            one = load(*source, *choice)
            assert one.trials["participant"].nunique() == len(one.participants) == 3
            assert 0.89 in set(one.trials["x1"]) and 0.87 not in set(one.trials["x1"])
            assert not any("designs" in note for note in one.notes)
    with pytest.raises(AnalysisError, match=r"no row has study_version=3.*'1', '2'"):
        load("mine", *stored, "--study-version", "3")


def test_a_folder_named_like_a_study_does_not_hide_it(stored):
    saved(CLEAN, "mine/data.csv")
    assert len(load("mine", *stored).participants) == 8
    assert_same(load("./mine").trials)
    shutil.move("mine", "other")
    assert_same(load("other").trials)


def exported_by_hand(included="true"):
    saved(CLEAN, "out/trials.csv")
    people = f"007,four,finished,{included}\nNA,twelve,finished,true\nZoë,twelve,active,false\n"
    people += "gone,four,withdrawn,false\n"
    saved("participant,condition,status,included\n" + people, "out/participants.csv")


def test_the_excluded_can_be_included():
    exported_by_hand()
    source = load("out", "--include-excluded")
    assert_same(source.trials, EXPECTED.assign(included=True))
    assert list(source.participants["included"]) == [True, True, True, False]


def test_choosing_rows_chooses_the_participants_too():
    exported_by_hand()
    assert list(load("out", "--keep", "condition=four").participants["participant"]) == [
        "007",
        "gone",
    ]


def test_a_participants_table_that_disagrees_or_is_not_ours_is_not_used():
    exported_by_hand(included="false")
    found = read_file("out/trials.csv")
    assert found.participants is None
    assert "disagree on `included` for participant 007" in found.notes[-1]
    for foreign in ("participant,age\n007,31\n", "", "Name;Größe\nx;1;2\n"):
        saved(foreign, "out/participants.csv", "cp1252")
        found = read_file("out")
        assert found.participants is None
        assert_same(found.trials)


def test_ids_come_from_an_export_folder():
    saved("participant,recruiter_id\np1,'-x\np2,007\n", "out/participants.csv")
    pd.DataFrame({"recruiter_id": ["a1"]}).to_excel(
        saved("", "book/trials.xlsx"), sheet_name="participants"
    )
    assert read_ids("out") == ["-x", "007"]
    assert read_ids("book") == ["a1"]


def test_a_foreign_file_is_fitted_as_the_clean_one(shared):
    clean = shared("nosofsky1989_trials.csv")
    table = pd.read_csv(clean).replace({"A": "Größer", "B": "Kleiner", "test": "Abruf"})
    table = table.rename(columns={"participant": "Vp", "choice": "Antwort"}).assign(Art="Aufgabe")
    table = pd.concat([pd.DataFrame({"Art": ["Anleitung"]}), table])
    table.to_csv("fremd.csv", sep=";", decimal=",", index=False, encoding="cp1252")
    options = "--column participant=Vp --column choice=Antwort --keep Art=Aufgabe --encoding cp1252"
    options += " --label A=Größer --label B=Kleiner --label test=Abruf"
    run("fit", str(clean), "--model", "gcm", "-o", "clean")
    result = run("fit", "fremd.csv", *options.split(), "--model", "gcm", "-o", "foreign")
    assert "Kept the 158 of 159 rows" in result.stderr
    assert Path("foreign/fits.csv").read_bytes() == Path("clean/fits.csv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "no file or folder missing.csv"),
        (["data.csv", "--simulated"], "holds real participants"),
        (["data.csv", "--column", "subject"], "--column OURS=YOURS"),
        (["data.csv", "--column", "x1=a", "--column", "x1=b"], "given twice"),
        (["data.csv", "--divide", "x1=many"], "with numbers"),
    ],
)
def test_wrong_arguments_are_refused(arguments, message):
    EXPECTED.assign(simulated=False).to_csv("data.csv", index=False, encoding="utf-8")
    with pytest.raises((AnalysisError, click.UsageError), match=message):
        load(*arguments)
