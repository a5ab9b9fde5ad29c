"""Fitting and prediction, for any source."""

from typing import Any

import pandas as pd

from categorylab.analysis import fitting
from categorylab.analysis.data.labels import with_our_labels
from categorylab.sources import SourceLike, load_source, source_arguments, takes_source

fit = takes_source(fitting.fit)
prediction_table = takes_source(fitting.prediction_table)


def predict(trials: SourceLike, *args: Any, **kwargs: Any) -> Any:
    """A model's predictions on every trial. A DataFrame keeps its index and its order."""
    how = source_arguments(kwargs)
    if isinstance(trials, pd.DataFrame) and not how:
        return fitting.predict(with_our_labels(trials, {}, [], letters=True), *args, **kwargs)
    return fitting.predict(load_source(trials, **how).trials, *args, **kwargs)
