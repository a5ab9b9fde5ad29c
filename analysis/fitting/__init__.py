"""One fitter for every model."""

from categorylab.analysis.fitting.fitter import fit
from categorylab.analysis.fitting.prediction import predict, prediction_table

__all__ = ["fit", "predict", "prediction_table"]
