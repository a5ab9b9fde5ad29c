"""Study files for tests, made by changing a built-in one."""

import shutil
import tomllib
from pathlib import Path

import tomlkit
from PIL import Image

from categorylab.experiment_server.catalogue.files import BUILT_IN_FOLDER

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
# What makes the gallery's studies short enough for a test.
SHORTENED = {
    "symptoms": {
        "design__items__patients__0__text": ["Fever", "Rash <b>&</b> *itch*"],
        "design__phases__diagnosis__block_trials": 6,
        "design__phases__diagnosis__blocks": 2,
        **{f"design__phases__{phase}__gap_ms": 50 for phase in ("diagnosis", "judgement")},
    },
    "training": {
        "design__phases__training__feedback_duration_ms": 100,
        **{f"design__phases__{phase}__gap_ms": 50 for phase in ("training", "test")},
        **{f"design__items__examples__{item}__n": 3 for item in (0, 1)},
        **{f"conditions__{cell}__quota": 1 for cell in range(4)},
        **{f"conditions__{cell}__design__phases__training__stimulus_ms": 100 for cell in (2, 3)},
    },
    "reversal": {
        "design__phases__reversal__break_every": 2,
        **{f"design__phases__{phase}__blocks": 2 for phase in ("learning", "reversal")},
        **{f"design__phases__{phase}__gap_ms": 50 for phase in ("learning", "reversal", "memory")},
    },
}
# Tables that every study written here gets; the browser tests shorten the waits with it.
IN_EVERY_STUDY = {}
SHORT_PLANKTON = {
    "criterion": {"window": 8, "max_errors": 0, "last_appearances": 0},
    "faq_after": 3,
    "progress_from": 5,
    "progress_every": 100,
}


def write_study(name, base, every_condition=None, **changes):
    """Write ./studies/NAME.toml. A table in `changes` is merged into the built-in one's."""
    study = tomllib.loads((BUILT_IN_FOLDER / f"{base}.toml").read_text(encoding="utf-8"))
    for key, value in (IN_EVERY_STUDY | changes).items():
        study[key] = study.get(key, {}) | value if isinstance(value, dict) else value
    for condition in study["conditions"]:
        condition.update(every_condition or {})
    file = Path("studies") / f"{name}.toml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(tomlkit.dumps(study), encoding="utf-8")
    return file


def short_lines(name="short", base="lines-sampling", quota=100, **changes):
    """A line study with three test items, one of them inside A's range."""
    design = {"test_values": [30, 55, 80]} | changes.pop("design", {})
    return write_study(name, base, {"repeats": 1, "quota": quota}, design=design, **changes)


def write_toml(name, text, **changes):
    """Write ./studies/NAME.toml from text. `changes` are by path: design__phases__x__blocks=2."""
    study = tomlkit.parse(text)
    for path, value in (IN_EVERY_STUDY | changes).items():
        *outer, last = (int(key) if key.isdigit() else key for key in path.split("__"))
        table = study
        for key in outer:
            table = table[key] if isinstance(key, int) else table.setdefault(key, {})
        table[last] = value
    file = Path("studies") / f"{name}.toml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(tomlkit.dumps(study), encoding="utf-8")
    return file


def example(name, **changes):
    """One of the study files in docs/examples, with the files beside it."""
    shutil.copytree(
        EXAMPLES, "studies", ignore=shutil.ignore_patterns("*.toml"), dirs_exist_ok=True
    )
    text = (EXAMPLES / f"{name}.toml").read_text(encoding="utf-8")
    return write_toml(name, text, **SHORTENED.get(name, {}) | changes)


def built_in(name, **changes):
    return write_toml(
        name, (BUILT_IN_FOLDER / f"{name}.toml").read_text(encoding="utf-8"), **changes
    )


def pictures(**changes):
    """A study of two images of its own."""
    Path("studies").mkdir(exist_ok=True)
    Image.new("RGB", (20, 20), "navy").save("studies/a.png")
    drawing = '<svg xmlns="http://www.w3.org/2000/svg"><circle r="9" style="fill:red"/></svg>'
    Path("studies/b.svg").write_text(drawing, encoding="utf-8")
    text = Path(__file__).with_name("pictures.toml").read_text(encoding="utf-8")
    return write_toml("pictures", text, **changes)
