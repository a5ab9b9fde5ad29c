"""The models, and running them forwards."""

from categorylab.analysis.models.base import Model
from categorylab.analysis.models.learners import Learner, crowd_p_a, probabilities
from categorylab.analysis.models.parameters import Parameter
from categorylab.analysis.models.plausible import draw_parameters
from categorylab.analysis.models.registry import distinct_models, get_model, model_names

__all__ = [
    "Learner",
    "Model",
    "Parameter",
    "crowd_p_a",
    "distinct_models",
    "draw_parameters",
    "get_model",
    "model_names",
    "probabilities",
]
