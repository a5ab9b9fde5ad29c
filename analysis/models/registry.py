"""The models, by name: ours, a file's, or another package's entry points."""

import runpy
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models import (
    alcove,
    bayesian,
    bounds,
    disc_lm,
    gcm,
    gcm_single_feature,
    guessing,
    prototype,
    rational,
)
from categorylab.analysis.models.base import Model
from categorylab.analysis.models.stepwise import described

ENTRY_POINT_GROUP = "categorylab.models"
BUILT_IN = {
    model.name: model
    for module in (
        gcm,
        gcm_single_feature,
        prototype,
        alcove,
        rational,
        bayesian,
        disc_lm,
        bounds,
        guessing,
    )
    for model in module.MODELS
}


def model_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names)]))


def get_model(model: str | Model) -> Model:
    """The model called `NAME` or `FILE.py:NAME`. Adding `:PARAMETER=VALUE,…` pins those values."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str):
        raise AnalysisError(f"A model is a name or a Model, not {model!r}.")
    stem, in_file, rest = f"{model}:".partition(".py:")
    name, _, settings = (rest.removesuffix(":") if in_file else model).partition(":")
    found = (
        _in_file(Path(f"{stem}.py"), name) if in_file else BUILT_IN.get(name) or _installed(name)
    )
    if not settings:
        return found
    try:
        pairs = [setting.split("=") for setting in settings.split(",")]
        pinned = {key.strip(): float(value) for key, value in pairs}
    except ValueError:
        raise AnalysisError(
            f"Cannot read the model {model!r}. Write it like bayesian:theta=0.5,phi=2."
        ) from None
    return found.variant(f"{found.name}:{settings}", **pinned)


def distinct_models(model: str | Model | Sequence[str | Model]) -> list[Model]:
    named = [model] if isinstance(model, str | Model) else model
    models = [get_model(m) for i, m in enumerate(named) if m not in named[:i]]
    if not models:
        raise AnalysisError("Name at least one model.")
    kept = {m.name: m for m in models}
    if clash := [m.name for m in models if m != kept[m.name]]:
        raise AnalysisError(f"Two different models are called {clash[0]}. Rename one.")
    return list(kept.values())


def _in_file(path: Path, name: str) -> Model:
    """The file is run, not imported, so its classes travel to workers as code."""
    if not path.is_file():
        raise AnalysisError(f"There is no file {path}.")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # for the modules beside it
    try:
        defined = runpy.run_path(str(path))
    except Exception as error:
        raise AnalysisError(f"Cannot load {path}: {described(error)}") from error
    models = {key: value for key, value in defined.items() if isinstance(value, Model)}
    if found := models.get(name) or next((m for m in models.values() if m.name == name), None):
        return found
    known = ", ".join(f"{path}:{key}" for key in models) or "none"
    raise AnalysisError(f"{path} has no Model called {name!r}. Its models are: {known}.")


def _installed(name: str) -> Model:
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
        try:
            found = entry.load()
        except Exception as error:
            raise AnalysisError(
                f"Cannot load {name} from {entry.value}: {described(error)}"
            ) from error
        if not isinstance(found, Model):
            raise AnalysisError(f"{entry.value}, installed as {name}, is not a Model.")
        return replace(found, name=name)
    raise AnalysisError(
        f"There is no model {name!r}. The models are: {', '.join(model_names())}. "
        "Name one of your own as FILE.py:NAME."
    )
