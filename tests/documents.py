"""Running the examples in docs/."""

import re
import tomllib
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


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
