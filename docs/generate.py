"""Write docs/reference/ from the code: `python docs/generate.py`.

A setting or a limit is described by the string beneath it, and a public name by its docstring.
"""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
import tomlkit
from pydantic.fields import FieldInfo

import categorylab as cl
from categorylab.analysis.models.registry import BUILT_IN as MODELS
from categorylab.experiment_server import limits
from categorylab.experiment_server.cli import main
from categorylab.experiment_server.export import columns
from categorylab.experiment_server.tasks import BUILT_IN as TASKS
from categorylab.experiment_server.tasks import task_type

FOLDER = Path(__file__).with_name("reference")
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<", "max_length": "at most"}
# The classes, and the functions with results, whose methods a researcher uses.
WITH_METHODS = ("Learner", "Task", "contrast", "prolific")
# Limits that stand beside the code that they protect.
OTHER_LIMITS = {
    "analysis.models.base.MAX_FEATURES": "Features for a model.",
    "analysis.models.disc_lm.MAX_FEATURES": "Features for DISC-LM.",
    "analysis.models.bounds.MOST_FOR_A_CONJUNCTION": "Features for `bound-conjunctive`.",
    "analysis.fitting.space.MAX_GRID": "Points of a grid.",
    "analysis.fitting.space.MAX_GRID_WITH_SEARCH": "The same, if others are searched at each.",
    "analysis.fitting.scoring.MAX_PARTS": "Values of `--by`.",
    "analysis.fitting.batching.MAX_WORK_A_PERSON": "One person's scored trials × examples. That "
    "is 10,000 learning trials if no stimulus repeats.",
    "analysis.stats.effects.MOST_CONDITIONS": "Conditions in a contrast.",
    "analysis.stats.mixed_model.MAX_VALUES": "Critical values in a contrast.",
    "analysis.stats.mixed_model.MAX_CELLS": "Cells in a contrast.",
    "analysis.papers.theory.MAX_SIMULATED_TRIALS": "Trials of `learning_curves`, per environment.",
    "experiment_server.simulation.power.MOST_PEOPLE": "Simulated people.",
    "experiment_server.simulation.power.MOST_REPLICATIONS": "Replications in `power`.",
    "experiment_server.simulation.power.MOST_SIZES": "Sample sizes in `power`.",
}


def table(heads: str, rows: Iterable[Iterable[Any]]) -> str:
    def line(cells: Iterable[Any]) -> str:
        return "| " + " | ".join(" ".join(str(c).split()).replace("|", r"\|") for c in cells) + " |"

    names = heads.split(", ")
    return "\n".join([line(names), "|---" * len(names) + "|", *map(line, rows)])


@cache
def descriptions(owner: Any) -> dict[str, str]:
    """The string beneath each assignment in a class or a module."""
    tree = ast.parse(inspect.getsource(owner))
    found = {}
    for node, after in pairwise(tree.body[0].body if inspect.isclass(owner) else tree.body):
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(after, ast.Expr):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            found[ast.unparse(target)] = ast.literal_eval(after.value)
    return found


def within(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from within(argument)


def allowed(field: FieldInfo) -> str:
    parts = list(within(field.annotation))
    words = [f'`"{word}"`' for p in parts if get_origin(p) is Literal for word in get_args(p)]
    if get_origin(field.annotation) not in (list, dict):
        parts = [rule for p in parts if isinstance(p, FieldInfo) for rule in p.metadata]
    for rule in [*field.metadata, *parts]:
        words += [
            f"{sign} {getattr(rule, name):,.12g}"
            for name, sign in BOUNDS.items()
            if hasattr(rule, name) and not isinstance(rule, FieldInfo)
        ]
    return ", ".join(words)


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, "", [], {}) or isinstance(field.default, cl.Section):
        return ""
    return f"`{tomlkit.item(field.default).as_string()}`"


def keys(section: type[cl.Section], path: str, listed: set[tuple[type, str]]) -> Iterator[str]:
    """A table for the section and each one inside it, without the keys already `listed`."""
    rows, inner = [], []
    for name, field in section.model_fields.items():
        owner = next(c for c in section.__mro__ if name in inspect.get_annotations(c))
        if (owner, name) in listed or (owner, name) == (cl.Study, "images"):
            continue
        listed.add((owner, name))
        parts = list(within(field.annotation))
        nested = next((p for p in parts if isinstance(p, type) and issubclass(p, cl.Section)), None)
        if nested:
            place = f"{path}.{name}" + ".NAME" * (get_origin(field.annotation) is dict)
            inner.append((nested, place.lstrip(".")))
        if not (nested and issubclass(owner, cl.Study) and owner is not cl.Study):
            rows.append((f"`{name}`", default(field), allowed(field), descriptions(owner)[name]))
    if rows:
        yield f"### `{path}`" if path else "### At the top"
        if path and section.__doc__:
            yield inspect.cleandoc(section.__doc__)
        yield table("Key, Default, Allowed, Meaning", rows)
    # The shallower place of a table comes first: `checks` before `conditions.checks`.
    for nested, place in sorted(inner, key=lambda pair: pair[1] == "conditions"):
        yield from keys(nested, place, listed)


def study_keys() -> Iterator[str]:
    yield "# Study keys"
    yield "[Designing a study](../design.md) shows how they work together."
    listed: set[tuple[type, str]] = set()
    yield "## Every study"
    yield from keys(cl.Study, "", listed)
    for name in TASKS:
        yield f"## The {name} task"
        yield from keys(task_type(name).study_type, "", listed)


def models() -> Iterator[str]:
    yield "# Models and their parameters"
    yield (
        "For two features from 0 to 1 and two categories; `categorylab models SOURCE` lists them "
        "for your data. A default holds wherever a value is neither fitted nor given. The "
        "[equations](../models.md#the-models) say what each parameter does, and "
        "[a comparison](../models.md#comparing-models) fits more of them."
    )
    for name, model in MODELS.items():
        fewest, most = model.categories
        yield f"## `{name}`"
        yield f"{model.description}. Categories: {fewest}{f' to {most}' * (most > fewest)}."
        rows = []
        for key, p in model.parameters_for(2, 2).items():
            grid = ", ".join(f"{value:g}" for value in p.grid)
            fitted = "" if key in model.pinned else f"among {grid}" if grid else "yes" * p.free
            value, (low, high) = model.pinned.get(key, p.default), p.bounds
            rows.append((f"`{key}`", f"{value:.3g}", f"{low:g} to {high:g}", fitted, p.needs or ""))
        yield table("Parameter, Default, Range searched, Fitted, Only with", rows)


def export_columns() -> Iterator[str]:
    groups: dict[str, Mapping[str, cl.Column]] = {
        "Trials and participants": columns.WHO | columns.OUTCOME,
        "Trials": columns.POSITION | columns.RESPONSE | columns.MOMENT,
        **{f"Trials of the {name} task": task_type(name).columns for name in TASKS},
        "Participants": columns.SESSION,
        "Participants, only with IDs": columns.IDENTIFYING,
        "Events": columns.EVENT,
    }
    yield "# Export columns"
    yield (
        "An [export](../data.md) also has columns that depend on its study: the features `x1` … "
        "`xD`, each factor, `question_NAME`, `rule_NAME_measured`, `_threshold` and `_failed`, "
        "the link's other values as `link_…` (only with IDs), and for simulated people "
        "`simulated_model` and `true_NAME`. Its `codebook.csv` describes them all."
    )
    for title, group in groups.items():
        yield f"## {title}"
        yield table("Column, Meaning", ((f"`{name}`", c.meaning) for name, c in group.items()))


def command_help(name: str, command: click.Command) -> Iterator[str]:
    context = click.Context(command, info_name=name)
    yield f"## `{name}`"
    yield f"    categorylab {name} {' '.join(command.collect_usage_pieces(context))}"
    yield inspect.cleandoc(command.help).replace("\b\n", "")
    flags = [p for p in command.params if isinstance(p, click.Option)]
    if options := [record for p in flags if (record := p.get_help_record(context))]:
        yield table("Option, Does", ((f"`{flag}`", does) for flag, does in options))
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            yield from command_help(f"{name} {inner}", command.get_command(context, inner))


def commands() -> Iterator[str]:
    yield "# Commands"
    for name in main.list_commands(None):
        yield from command_help(name, main.get_command(None, name))


def signature(function: Any) -> str:
    """Without types, and without the defaults that print differently from run to run."""
    given = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in given if p.name != "self"]
    return re.sub(r"<.*?>(?=[,)])|\w+Path\(.*?\)", "…", str(inspect.Signature(plain)))


def methods(owner: type) -> Iterator[tuple[str, str]]:
    for name, member in vars(owner).items():
        if inspect.isfunction(member) and member.__doc__ and not name.startswith("_"):
            yield f"`{name}{signature(member)}`", member.__doc__


def python() -> Iterator[str]:
    yield "# Python"
    yield (
        "After `import categorylab as cl`. Wherever an analysis takes `trials`, it takes a path, a "
        "stored study's name or a DataFrame, with the arguments of `load_source`. A `Model` works "
        "wherever a model's name does. Tables have the names of the commands' files."
    )
    for name in sorted(cl.__all__, key=str.casefold):
        public, arguments = getattr(cl, name), ""
        if not (inspect.isclass(public) and issubclass(public, Exception | cl.Section)):
            arguments = signature(public)
        yield f"## `{name}`"
        yield f"    cl.{name}{arguments}"
        yield inspect.cleandoc(public.__doc__)
        if is_dataclass(public) and (fields := descriptions(public)):
            yield table("Argument, Meaning", ((f"`{key}`", says) for key, says in fields.items()))
        if name in WITH_METHODS:
            result = inspect.signature(public, eval_str=True).return_annotation
            owner = public if inspect.isclass(public) else result
            yield table("Method, Does", methods(owner))


def stated_limits() -> Iterator[str]:
    def shown(name: str, value: Any) -> str:
        if name.endswith("_BYTES"):
            return f"{value >> 20} MB" if value >> 20 else f"{value >> 10} KB"
        if name.endswith("_RATE"):
            return f"{value[0]:,} at once, then {value[1]:,.0f} a second"
        return f"{value:,}"

    meanings = descriptions(limits)
    rows = [(meanings[n], shown(n, value)) for n, value in vars(limits).items() if n.isupper()]
    for path, meaning in OTHER_LIMITS.items():
        module, name = f"categorylab.{path}".rsplit(".", 1)
        rows.append((meaning, shown(name, getattr(import_module(module), name))))
    yield "# Limits"
    yield (
        "Past a limit you get a quick refusal that names it. Those of single settings are among "
        "the [study keys](study-keys.md)."
    )
    yield table("What, At most", ((meaning.removesuffix("."), most) for meaning, most in rows))


def pages() -> dict[Path, str]:
    parts = {
        "study-keys": study_keys,
        "models": models,
        "columns": export_columns,
        "commands": commands,
        "python": python,
        "limits": stated_limits,
    }
    notice = "<!-- Generated from the code by docs/generate.py. -->"
    return {
        FOLDER / f"{name}.md": "\n\n".join([notice, *page()]) + "\n" for name, page in parts.items()
    }


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text, encoding="utf-8")
