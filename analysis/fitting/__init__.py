"""One fitter for every model."""

from analysis.fitting.fitter import fit
from analysis.fitting.prediction import predict, prediction_table

__all__ = ["fit", "predict", "prediction_table"]
