"""The manual: its examples run, its links lead somewhere, and its reference matches the code."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import categorylab as cl
from categorylab.experiment_server.cli import main
from docs.generate import FOLDER, pages
from tests.analysis.simulated_tables import line_study
from tests.documents import DOCS, ROOT, all_blocks, birds, blocks

PAGES = [*ROOT.glob("*.md"), *sorted(DOCS.rglob("*.md"))]
WITH_EXAMPLES = [
    page
    for page in PAGES
    if any(
        kind == "python" or re.search("(?m)^categorylab ", text) for kind, text in all_blocks(page)
    )
]
# These wait or call Prolific, so only their arguments are checked. Other tests run them.
ONLY_PARSED = ("serve", "prolific")
# Of an option that is given twice, the last counts.
SMALL = {
    "simulate": "-n 8",
    "power": "-n 12,24 --replications 4 --workers 1",
    "recover": "-n 2 --workers 1",
    "fit": "--workers 1",
    "theory": "--learners 4",
}


def lay_out_what_the_examples_read():
    birds()
    Path("coordinates.csv").write_text(blocks("tutorial.md", "csv")[1])
    Path("studies/spread.toml").write_text(blocks(ROOT / "README.md", "toml")[0])
    line_study({"four": 0.55, "twelve": 0.6}, n=3).to_csv("trials.csv", index=False)
    Path("logs").mkdir()
    Path("logs/p.csv").write_text("task,value,category,response\nstudy,21,f,\ntest,45,,j\nend,,,\n")


def parse(command, words):
    while isinstance(getattr(command, "commands", None), dict):
        command, words = command.get_command(None, words[0]), words[1:]
    command.make_context("categorylab", words)


def run(words, simulated):
    name, source = words[:2]
    if name == "simulate":
        simulated.add(source)
    elif ("--simulated" in words or name == "backup") and source not in simulated:
        simulated.add(source)
        cl.simulate("six-types" if name == "backup" else source, 3, seed=1)
    words = [*words, *SMALL.get(name, "").split()]
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    assert done.exit_code == 0, f"{words}: {done.output}"
    if "-o" in words:
        assert Path(words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_the_examples_run(page):
    lay_out_what_the_examples_read()
    names, simulated = {"__name__": "manual", "__file__": "manual.py"}, set()
    for kind, text in all_blocks(page):
        if kind == "python":
            exec(re.sub(r"replications=\d+", "replications=4, workers=1", text), names)
        elif kind == "sh":
            for line in re.findall("(?m)^categorylab (.*)", text.replace("\\\n", "")):
                words = shlex.split(line, comments=True)
                if words[0] in ONLY_PARSED:
                    parse(main, words)
                else:
                    run(words, simulated)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_leads_somewhere_and_every_page_and_picture_is_linked():
    linked = set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"
            linked.add(target)
    assert {*DOCS.rglob("*.md"), *DOCS.glob("images/*"), *DOCS.glob("examples/*")} <= linked


def test_every_page_that_the_source_names_exists():
    for folder in ("analysis", "api", "benchmarks", "experiment_server", "stimuli"):
        for file in (ROOT / folder).rglob("*"):
            if file.suffix in (".py", ".html", ".toml"):
                for page in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8")):
                    assert (ROOT / page).exists(), file


def test_the_reference_is_up_to_date():
    written = {file: file.read_text(encoding="utf-8") for file in FOLDER.iterdir()}
    assert written == pages(), "Run `python docs/generate.py`."
