"""Fitting and prediction, for any source."""

from functools import wraps
from typing import TYPE_CHECKING, Any

import pandas as pd

from categorylab.analysis import fitting
from categorylab.analysis.errors import notes_log
from categorylab.analysis.fitting.hierarchy.group_fits import ADVICE, GroupFits
from categorylab.analysis.fitting.notes import data_notes
from categorylab.sources import SourceLike, load_source, source_arguments, takes_source

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@wraps(fitting.fit)
def fit(trials: SourceLike, *args: Any, **kwargs: Any) -> pd.DataFrame:
    source = load_source(trials, **source_arguments(kwargs))
    for note in data_notes(source.trials[source.trials["included"]]):
        notes_log.warning(note)
    if kwargs.get("hierarchical"):
        kwargs["factors"] = source.factors(kwargs.get("factors", ()))
    fits = fitting.fit(source.trials, *args, **kwargs)
    if isinstance(fits, GroupFits):
        for row in fits.group.query("~converged").drop_duplicates(["model", "doubts"]).itertuples():
            notes_log.warning(f"{row.model} has not converged: {row.doubts}. {ADVICE}")
    return fits


prediction_table = takes_source(fitting.prediction_table)
predict = takes_source(fitting.predict, in_place=True)
belief = takes_source(fitting.belief, in_place=True)


def list_models(trials: SourceLike | None = None, **how: Any) -> pd.DataFrame:
    """The models and their parameters. Given a source, it also says which apply."""
    return fitting.list_models(None if trials is None else load_source(trials, **how).trials)


@takes_source
def plot_bounds(trials: pd.DataFrame, fits: pd.DataFrame, *args: Any, **kwargs: Any) -> "Figure":
    """Each person's choices and best decision bound, for all or the given `participants`."""
    from categorylab.analysis.report import bound_figures  # matplotlib is slow to load

    return bound_figures.plot_bounds(trials, fits, *args, **kwargs)
