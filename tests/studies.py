"""Study files for tests, made by changing a built-in one."""

import tomllib
from pathlib import Path

import tomlkit

from categorylab.experiment_server.catalogue.files import BUILT_IN_FOLDER

SHORT_PLANKTON = {
    "criterion": {"window": 8, "max_errors": 0, "last_appearances": 0},
    "faq_after": 3,
    "progress_from": 5,
    "progress_every": 100,
}


def write_study(name, base, every_condition=None, **changes):
    """Write ./studies/NAME.toml. A table in `changes` is merged into the built-in one's."""
    study = tomllib.loads((BUILT_IN_FOLDER / f"{base}.toml").read_text(encoding="utf-8"))
    for key, value in changes.items():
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
