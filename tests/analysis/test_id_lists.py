import zipfile

import pandas as pd
import pytest

from categorylab.analysis.data.id_lists import read_ids
from categorylab.analysis.errors import AnalysisError
from tests.analysis.trial_files import saved

IDS = ["5f8a1c2b3d4e5f6a7b8c9d0e", "007", "NA", "600000000000000000000e12"]
PROLIFIC = "Submission id,Participant id,Status,Age\n" + "".join(
    f"s{i},{one},APPROVED,CONSENT_REVOKED\n" for i, one in enumerate([*IDS, "CONSENT_REVOKED"])
)
OURS = pd.DataFrame({"participant": list("12345"), "recruiter_id": [*IDS, None]})


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(IDS),
        "\ufeff\r\n" + " \r\n\r\n".join([*IDS, IDS[0]]),
        ";\n".join(["ID", *IDS, ""]),
        "\n".join(f'"{one}"' for one in ["PROLIFIC_PID", *IDS]),
        PROLIFIC,
        *(
            "\n".join([top, *IDS])
            for top in ("Prolific ID", "ProlificID", "Worker IDs:", "Subject")
        ),
        "\n".join(f"{one}@email.prolific.com" for one in IDS),
        "Exported in May\n"
        + PROLIFIC.replace(",", ";").replace("Participant id", "PARTICIPANT ID"),
        OURS.to_csv(index=False),
    ],
)
def test_ids_are_read_as_they_are_written(text):
    assert read_ids(saved(text, "ids.txt")) == IDS


def test_other_formats():
    OURS.to_parquet("ids.parquet")
    pd.DataFrame([1234567, "007"]).to_excel("ids.xlsx", header=False, index=False)
    assert read_ids("ids.parquet") == IDS
    assert read_ids("ids.xlsx") == ["1234567", "007"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,condition\n1,four\n", "none is called `Participant id` or `recruiter_id`"),
        ("a1,b2,c3\n", "list one ID a line"),
        ("Last year's people\na1\n", "row 1: .* is not an ID"),
        ("a1\nb2 c3\n", "row 2: 'b2 c3' is not an ID"),
        ("a1\nb2;c3\n", "row 2"),
        ("a1\nid\nb2\n", "row 2: the heading `id`"),
        ("a1\nParticipant id\nb2\n", "row 2: the heading"),
        ("a1\n6.00E+23\n", "row 2: a spreadsheet has rounded"),
        ("Participant id\n", "holds no IDs"),
    ],
)
def test_a_doubtful_list_is_refused(text, message):
    with pytest.raises(AnalysisError, match=rf"ids\.txt.*{message}"):
        read_ids(saved(text, "ids.txt"))


def test_a_windows_file_needs_no_option():
    text = PROLIFIC.replace("APPROVED", "Côte d’Ivoire")
    assert read_ids(saved(text, encoding="cp1252")) == IDS
    with pytest.raises(AnalysisError, match="save the file as UTF-8"):
        read_ids(saved("\n".join(IDS), encoding="utf-16"))


@pytest.mark.parametrize(
    "files",
    [
        {"study/participants.csv": OURS.to_csv(index=False), "study/trials.csv": "participant\n1"},
        {"prolific.csv": PROLIFIC, "__MACOSX/._prolific.csv": "\0"},
    ],
)
def test_a_zip_is_read(files):
    with zipfile.ZipFile("ids.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    assert read_ids("ids.zip") == IDS
    with pytest.raises(AnalysisError, match=r"cut\.zip cannot be unpacked"):
        read_ids(saved("PK", "cut.zip"))
