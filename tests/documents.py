"""Reading the manual's examples."""

import re
import tomllib
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def all_blocks(page):
    """Each fenced block's language and text, in order."""
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [text for kind, text in all_blocks(page) if kind == language]


def birds():
    """The tutorial's study, with plain colours for photographs."""
    Path("studies/birds").mkdir(parents=True)
    for kind, bird in enumerate(("finch", "tit", "wren")):
        for number in (1, 2, 3):
            picture = Image.new("RGB", (90 * number, 200), (100 * kind, 70 * number, 0))
            picture.save(f"studies/birds/{bird}-{number}.jpg")
    for language, file in (("toml", "birds.toml"), ("csv", "birds-new.csv")):
        Path("studies", file).write_text(blocks("tutorial.md", language)[0], encoding="utf-8")


def install(folder, declaration, files):
    """Lay out a package as pip would, with the entry points of this pyproject.toml excerpt."""
    ((group, entries),) = tomllib.loads(declaration)["project"]["entry-points"].items()
    ((name, target),) = entries.items()
    metadata = {
        "my_lab-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: my-lab\nVersion: 1\n",
        "my_lab-1.dist-info/entry_points.txt": f"[{group}]\n{name} = {target}\n",
    }
    for path, text in (files | metadata).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
