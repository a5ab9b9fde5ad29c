"""Fitting and prediction, for any source."""

from functools import wraps
from typing import Any

import pandas as pd

from categorylab.analysis import fitting
from categorylab.analysis.fitting.notes import log_notes
from categorylab.sources import takes_source


@takes_source
@wraps(fitting.fit)
def fit(trials: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.DataFrame:
    log_notes(trials[trials["included"]])
    return fitting.fit(trials, *args, **kwargs)


prediction_table = takes_source(fitting.prediction_table)
predict = takes_source(fitting.predict, in_place=True)
belief = takes_source(fitting.belief, in_place=True)
