"""Fitting and prediction, for any source."""

from functools import wraps
from typing import Any

import pandas as pd

from categorylab.analysis import fitting
from categorylab.analysis.data.labels import with_our_labels
from categorylab.analysis.fitting.notes import log_notes
from categorylab.sources import SourceLike, load_source, source_arguments, takes_source


@takes_source
@wraps(fitting.fit)
def fit(trials: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.DataFrame:
    log_notes(trials[trials["included"]])
    return fitting.fit(trials, *args, **kwargs)


prediction_table = takes_source(fitting.prediction_table)
belief = fitting.belief


def predict(trials: SourceLike, *args: Any, **kwargs: Any) -> Any:
    """A model's predictions on every trial. A DataFrame keeps its index and its order."""
    how = source_arguments(kwargs)
    if isinstance(trials, pd.DataFrame) and not how:
        return fitting.predict(with_our_labels(trials, {}, [], letters=True), *args, **kwargs)
    return fitting.predict(load_source(trials, **how).trials, *args, **kwargs)
