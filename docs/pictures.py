"""Take the README's and the gallery's pictures: `python -m docs.pictures`. Needs Chromium."""

import io
import shutil
import tomllib
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

import categorylab as cl
from categorylab.experiment_server.catalogue.files import study_files
from tests.browser.visit import Visit
from tests.documents import DOCS, blocks
from tests.processes import Server
from tests.studies import example

STUDIES = (
    "spread", "six-types", "five-four", "gratings", "lines-sampling", "plankton-deterministic",
    "three", "symptoms", "training", "reversal",
)  # fmt: skip


def save(png: bytes, name: str, width: int) -> None:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.thumbnail((width, width), Image.Resampling.LANCZOS)
    picture.save(DOCS / "images" / f"{name}.png", optimize=True)


def first_trial(page: Page, url: str, name: str) -> bytes:
    study = tomllib.loads(study_files(Path("studies"))[name].read_text(encoding="utf-8"))
    answers = [check["correct"] for check in study.get("checks", [])]
    visit = Visit(page, f"{url}/s/{name}").agree()
    while visit.screen not in ("learn", "test"):
        visit.answer_checks(answers) if visit.screen == "checks" else visit.press("Space")
    return page.screenshot()


def main() -> None:
    shutil.copytree(DOCS / "examples", "studies")
    example("training", conditions__2__quota=0, conditions__3__quota=0)  # a trial that waits
    Path("studies/spread.toml").write_text(blocks("../README.md", "toml")[0], encoding="utf-8")
    cl.simulate("spread", 60, cl.Population("alcove"), seed=1)
    cl.contrast("spread", simulated=True).figure().savefig(png := io.BytesIO(), dpi=200)
    save(png.getvalue(), "spread-learning", 720)
    with Server("sqlite:///pictures.sqlite") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in STUDIES:
            page = browser.new_page(viewport={"width": 900, "height": 540})
            save(first_trial(page, server.url, name), name, 450)
            page.close()


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main()
