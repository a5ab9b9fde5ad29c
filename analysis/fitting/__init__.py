"""One fitter for every model."""

from categorylab.analysis.fitting.fitter import fit
from categorylab.analysis.fitting.listing import list_models
from categorylab.analysis.fitting.prediction import belief, predict, prediction_table

__all__ = ["belief", "fit", "list_models", "predict", "prediction_table"]
