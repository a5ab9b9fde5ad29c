"""The models, by name. Other packages add theirs in the entry-point group `categorylab.models`."""

from importlib.metadata import entry_points

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models import bayesian, disc_lm, gcm, gcm_single_feature
from categorylab.analysis.models.base import Model, Parameter
from categorylab.analysis.models.batch import Batch

__all__ = ["Batch", "Model", "Parameter", "get_model", "model_names"]

ENTRY_POINT_GROUP = "categorylab.models"
BUILT_IN = {
    model.name: model
    for module in (
        bayesian,
        disc_lm,
        gcm,
        gcm_single_feature,
    )
    for model in module.MODELS
}


def model_names() -> list[str]:
    return sorted({*BUILT_IN, *entry_points(group=ENTRY_POINT_GROUP).names})


def get_model(model: str | Model) -> Model:
    """The model of that name. `NAME:PARAMETER=VALUE,…` gives it with those values pinned."""
    if isinstance(model, Model):
        return model
    name, _, settings = model.partition(":")
    found = BUILT_IN.get(name) or _installed(name)
    if not settings:
        return found
    try:
        pairs = [setting.split("=") for setting in settings.split(",")]
        return found.variant(model, **{key.strip(): float(value) for key, value in pairs})
    except ValueError:
        raise AnalysisError(
            f"Cannot read the model {model!r}. Write it like bayesian:theta=0.5,phi=2."
        ) from None


def _installed(name: str) -> Model:
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
        try:
            found = entry.load()
        except (ImportError, AttributeError) as error:
            raise AnalysisError(f"Cannot load {name} from {entry.value}: {error}") from error
        if not isinstance(found, Model):
            raise AnalysisError(f"{entry.value}, installed as {name}, is not a Model.")
        return found.variant(name)
    raise AnalysisError(f"There is no model {name!r}. The models are: {', '.join(model_names())}.")
