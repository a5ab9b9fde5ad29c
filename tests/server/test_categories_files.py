"""Study files of the general task: mistakes, conditions, spreadsheets and images."""

import re
import tomllib
from pathlib import Path

import pytest
import xlsxwriter
from PIL import Image

from categorylab.experiment_server.catalogue.files import read_study, study_files
from categorylab.experiment_server.catalogue.line_numbers import line_numbers
from categorylab.experiment_server.catalogue.versions import design_digest
from categorylab.experiment_server.errors import UserError
from tests.documents import blocks
from tests.processes import categorylab
from tests.studies import EXAMPLES, built_in, example, pictures, write_toml

SVG = '<svg xmlns="http://www.w3.org/2000/svg" {}>{}</svg>'


def refusal(file):
    with pytest.raises(UserError) as error:
        read_study(file)
    assert not re.search(r"\^|\$|\\w|pattern", str(error.value))
    return str(error.value)


@pytest.mark.parametrize(
    ("old", "new", "fix"),
    [
        ('["old", "new"]', '["old", "nwe"]', "no item or set of items `nwe`; did you mean `new`"),
        ("C = 0.8", "C = 0.7", "sum to 1; they sum to 0.9"),
        ('["f", "g", "h"]', '["f", "g"]', "3 answers to choose from and 2 keys"),
        ('["f", "g", "h"]', '["f", "g", "space"]', "give one letter"),
        ("0.9, blocks = 2", "0.9, blocks = 21", "takes 84 trials, and the phase has 80"),
        ("0.9, blocks = 2", "90, blocks = 2", "less than or equal to 1, not 90"),
        ("0.9, blocks = 2", "0.9, blocks = 2, run = 4", "give one criterion"),
        ("0.9, blocks = 2", "0.9, block = 2", "did you mean `blocks`"),
        ("blocks = 20", "blocks = 2600", "the limit is 10000"),
        ("blocks = 20", "deadline_ms = 100", "no answer counts in the first 100 ms"),
        ("blocks = 20", "deadline_ms = 2", "greater than or equal to 16"),
        ("a moment.", "{label_d}.", "{label_d} is not a placeholder"),
        ("a moment.", "{label a}.", "{label a} is not a placeholder"),
        ("a moment.", "{bonus_cap}.", "{bonus_cap} is not a placeholder"),
        ('category = "A"', 'category = "Blicket"', "write A for the first of `labels`"),
        ('category = "A"', 'category = "D"', "A, B, C, and no D"),
        ("[0.2, 0.2]", "[0.2]", "give 2 numbers from 0 to 1, one for each of size, shade"),
        ("[0.2, 0.2]", "[0.2, 20]", "less than or equal to 1"),
        ('name = "b1"', 'name = "a1"', "another stimulus is called `a1`"),
        ('"shade"]', '"shad"]', "did you mean `shade`"),
        ('["old"]', '["old", "new"]', "`n2` has no category"),
        ("new-items.csv", "new-item.csv", "did you mean `new-items.csv`"),
        ("new-items.csv", "../new-items.csv", "outside the study's folder"),
        ("feedback_delay_ms", "feedback_delay", "did you mean `feedback_delay_ms`"),
        ("training.feedback_delay_ms = 2500", "trainig.blocks = 2", "did you mean `training`"),
        ("training.feedback_delay_ms = 2500", 'more.kind = "test"', "items: this is required"),
        ("phases.training.feedback_delay_ms = 2500", 'items.odl = "new-items.csv"', "mean `old`"),
        ("design.phases.training.feedback_delay_ms = 2500", 'text.consent = "x"', "before anyone"),
        ('name = "delayed"', 'name = "a/b"', "use up to 64 letters"),
        ("phases.transfer]", 'phases."trans fer"]', "use up to 64 plain letters"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_its_fix(old, new, fix):
    text = example("three").read_text(encoding="utf-8")
    line = text[: text.index(old)].count("\n") + 1
    said = refusal(write_toml("three", text.replace(old, new, 1)))
    assert any(fix in one and one.endswith(f"(line {line})") for one in said.splitlines()), said


def test_a_like_name_comes_with_all_the_options():
    said = refusal(example("three", design__stimuli__features=["size", "counts"]))
    assert "`count`? Choose from: size, shade, form, hue, border, count, rotation" in said


# Each is (what the file says, a slip, what must then be said on that line).
SLIPS = [
    ('task = "categories"', 'task = "categories"\nlanguge = "de"', "mean `language`"),
    ('["f", "g", "h"]', '["f", "g"]', "and 2 keys"),
    ('"shade"]', '"shad"]', "mean `shade`"),
    ("[0.2, 0.2]", "[0.2, 20]", "less than or equal to 1"),
    ('category = "B"', 'category = "D"', "and no D"),
    ("C = 0.8", "C = 0.7", "sum to 1"),
    ("blocks = 20", "blokcs = 20", "mean `blocks`"),
    ('["old", "new"]', '["old", "nwe"]', "mean `new`"),
    ("confidence = true", 'confidence = "yes"', "valid boolean"),
    ('"immediate"', '"a/b"', "use up to 64 letters"),
    ("a moment.", "{label_d}.", "{label_d} is not"),
    ("feedback_delay_ms", "feedback_delay", "mean `feedback_delay_ms`"),
]


@pytest.mark.parametrize("slips", [SLIPS, SLIPS[::2], SLIPS[1::2], *zip(SLIPS)])
def test_mistakes_of_every_kind_show_at_once_and_bring_no_false_ones(slips):
    text = example("three").read_text(encoding="utf-8")
    for old, new, _ in slips:
        text = text.replace(old, new, 1)
    said = refusal(write_toml("three", text)).splitlines()
    for _, new, fix in slips:
        line = text[: text.index(new) + len(new)].count("\n") + 1
        assert any(fix in one and one.endswith(f"(line {line})") for one in said), said
    assert len(said) == len(slips), said


def test_a_conditions_own_items_and_a_missing_file_show_with_the_rest():
    items = "conditions__1__design__items__shapes"
    slips = {f"{items}__0__name": 0, f"{items}__2__category": "C", "design__items": {"b": "b.csv"}}
    said = refusal(built_in("six-types", text__agre="Ja", **slips))
    assert re.findall(r"toml: (\S+):", said) == [
        "design.items.b",
        "text.agre",
        "conditions[2].design.items.shapes[1].name",
        "conditions[2].design.items.shapes[3].category",
    ]
    said = refusal(pictures(design__items__all__1__image="gone.png", demographics="no"))
    assert re.findall(r"toml: (\S+):", said) == ["demographics", "design.items.all[2].image"]


def test_a_mistake_that_only_one_condition_brings_about_names_it():
    said = refusal(example("three", conditions__1__design__phases__training__blocks=1))
    assert "design.phases.training.stop: in `delayed`: this takes 8 trials" in said


@pytest.mark.parametrize(
    ("base", "changes", "fix"),
    [
        ("lines-sampling", {"design__examples_b": []}, "still speaks of two"),
        ("lines-sampling", {"checks__0__question": "{lable_a}?"}, "not a placeholder"),
        ("lines-sampling", {"text__debrief": "{{label_a}}"}, "not a placeholder"),
        ("plankton-deterministic", {"conditions__0__story": "{label_a}"}, "not a placeholder"),
        ("plankton-deterministic", {"conditions__0__design__max_trials": 5}, "raise `max_trials`"),
        ("plankton-deterministic", {"language": "German"}, "such as de"),
    ],
)
def test_mistakes_in_the_other_tasks(base, changes, fix):
    assert fix in refusal(built_in(base, **changes))


@pytest.mark.parametrize("file", [*study_files(None).values(), *EXAMPLES.glob("*.toml")], ids=str)
def test_every_key_is_found_on_a_line_that_holds_it(file):
    text = file.read_text(encoding="utf-8")
    lines, found = text.split("\n"), line_numbers(text)

    def walk(value, place):
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                assert isinstance(key, int) or key in lines[found[(*place, key)] - 1]
                walk(value[key], (*place, key))

    walk(tomllib.loads(text), ())


def test_line_numbers_are_not_misled_by_strings_and_comments():
    text = 'a = """\n[b] # \\""" ""\n""""  # [c]\n"d.e" . f = [ # ,\n \'#\', [], {},\n 2]\n'
    text += "[[g]]\n[[g]]\n[g.h]\ni = '''\n'''\nj = 1"
    tomllib.loads(text)
    found = line_numbers(text)
    assert (found["d.e", "f", 2], found["d.e", "f", 3], found["g", 1, "h", "j"]) == (5, 6, 12)
    assert ("b",) not in found


def test_tables_merge_lists_replace_and_false_takes_away():
    file = example("three", checks=[{"question": "?", "options": ["a", "b"], "correct": 1}])
    Path("studies/other-items.csv").write_text("name,x1,x2,category\no,0,1,C\n")
    with file.open("a", encoding="utf-8") as end:
        end.write("\n" + blocks("design.md", "toml")[1])
    study = read_study(file)
    first, slow = study.under(study.conditions[0]), study.under(study.conditions[2])
    training = slow.design.phases["training"]
    assert (training.blocks, training.feedback_delay_ms, training.stop.accuracy) == (20, 2500, None)
    assert [item.name for item in slow.design.items["old"]] == ["o"]
    assert slow.design.items["new"] == first.design.items["new"]
    assert [len(one.checks) for one in (first, slow)] == [1, 1]
    assert ("made that up" in slow.text["debrief"], slow.text["agree"]) == (True, "I agree")
    assert first.design.phases["training"].feedback_delay_ms == 0


def test_the_order_of_phases_is_part_of_the_design():
    text = example("training").read_text(encoding="utf-8")
    start, training, test, rest = re.split(r"(?=\[design.phases|\[\[)", text, maxsplit=3)
    one = read_study(write_toml("one", text))
    other = read_study(write_toml("other", start + test + training + rest))
    assert list(other.design.running) == ["test", "training"]
    assert design_digest(one) != design_digest(other)


def test_check_shows_phases_and_items_and_what_may_not_be_meant():
    example("three")
    said = categorylab("check", "three").stdout
    for line in (
        "Phases in delayed (3 to 10 min):",
        "training: learn, 8 to 80 trials in up to 20 blocks, until 90% right in 2 blocks in a row "
        "(feedback delay 2500 ms)",
        "old, B 20%, C 80%: c1",
        "the stimulus comes back with the delayed feedback",
    ):
        assert line in said


def test_the_manuals_first_example_is_a_study():
    study = read_study(write_toml("first", blocks("design.md", "toml")[0]))
    assert list(study.design.running) == ["training", "transfer"]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffname,x1,x2,category\r\nn1,0.1,0.3,A\r\nn2,0.5,0.5,\r\n,,,\r\n",
        "Name;X1;X2;Category;\nn1;0,1;0,3;A;\n\nn2;0,5;0,5;;\n",
        'category\tx2\t x1 \tname\r"A"\t.3\t.1\t n1\r\t.5\t.5\tn2',
    ],
)
def test_a_spreadsheet_as_people_save_it_is_the_same_set(saved):
    clean = read_study(file := example("three"))
    Path("studies/new-items.csv").write_bytes(saved.encode())
    assert read_study(file) == clean


def test_a_workbook_is_the_same_set():
    clean = read_study(example("three"))
    with xlsxwriter.Workbook("studies/new.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [("name", "x1", "x2", "category"), ("n1", 0.1, 0.3, "A"), ("n2", 0.5, 0.5)]
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    assert read_study(example("three", design__items__new="new.xlsx")) == clean


@pytest.mark.parametrize(
    ("saved", "fix"),
    [
        ("name,x1,x2\n\nn1,0.1,high\n", "not 'high' (new-items.csv, row 3)"),
        ("name,x1,x2,catgory\nn1,0,0,A\n", "did you mean `category`? (new-items.csv, row 2)"),
        ("name,x1,x2\nn1,0,1,0,3\n", "row 2 has more cells"),
        ("name,x1,x2\nn1,,0.3\n", "row 2 has x2 but no x1"),
        ("name,x1,x2\n", "a row for each item"),
        ("name,x1,x2\nné,0,0\n".encode("cp1252"), "is not UTF-8"),
        ("name,x1,x2\n" + "n,0,0\n" * 5001, "the limit is 5000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_mistake_in_a_spreadsheet_has_its_row(saved, fix):
    file = example("three")
    Path("studies/new-items.csv").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    assert fix in refusal(file)


@pytest.mark.parametrize(
    ("name", "make", "fix"),
    [
        ("gone.png", lambda file: None, "there is no file"),
        ("big.png", lambda file: file.write_bytes(bytes(3 * 2**20)), "the limit is 2 MB"),
        ("wide.png", lambda file: Image.new("1", (5000, 1)).save(file), "over 4096 pixels"),
        ("moving.gif", lambda file: Image.new("1", (5, 5)).save(file), "not a whole PNG"),
        (
            "cut.png",
            lambda file: file.write_bytes(Path("studies/a.png").read_bytes()[:50]),
            "whole",
        ),
        ("s.svg", lambda file: file.write_text(SVG.format("", "<script/>")), "holds a script"),
        ("s.svg", lambda file: file.write_text(SVG.format('onload="x"', "")), "holds a script"),
        ("s.svg", lambda file: file.write_text(SVG.format("", '<use href="b.svg"/>')), "embed"),
        ("../out.png", lambda file: Image.new("1", (5, 5)).save(file), "outside"),
        ("link.png", lambda file: file.symlink_to("../out.png"), "outside"),
    ],
)
def test_an_unusable_image_is_refused(name, make, fix):
    file = pictures(design__items__all__0__image=name)
    make(Path("studies", name))
    said = refusal(file)
    assert fix in said
    assert "design.items.all[1].image: " in said
