"""Fitting and prediction, for any source."""

from functools import wraps
from typing import TYPE_CHECKING, Any

import pandas as pd

from categorylab.analysis import fitting
from categorylab.analysis.data.trials import counted
from categorylab.analysis.errors import notes_log
from categorylab.analysis.fitting.hierarchy.group_fits import ADVICE, GroupFits
from categorylab.analysis.fitting.notes import data_notes
from categorylab.analysis.papers.jarecki.criterion import WINDOW, seem_ended_by_criterion
from categorylab.sources import SourceLike, load_source, source_arguments, takes_source

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@wraps(fitting.fit)
def fit(trials: SourceLike, *args: Any, **kwargs: Any) -> pd.DataFrame:
    source = load_source(trials, **source_arguments(kwargs))
    included = source.trials[source.trials["included"]]
    for note in data_notes(included):
        notes_log.warning(note)
    skips = kwargs.get("skip_first"), kwargs.get("skip_last")
    scores_all = skips == (None, None) and not kwargs.get("score")
    if scores_all and "criterion_window" not in included and len(included):
        _warn_of_a_criterion(included)
    if kwargs.get("hierarchical"):
        kwargs["factors"] = source.factors(kwargs.get("factors", ()))
    fits = fitting.fit(source.trials, *args, **kwargs)
    if isinstance(fits, GroupFits):
        for row in fits.group.query("~converged").drop_duplicates(["model", "doubts"]).itertuples():
            notes_log.warning(f"{row.model} has not converged: {row.doubts}. {ADVICE}")
    return fits


def _warn_of_a_criterion(trials: pd.DataFrame) -> None:
    if seeming := seem_ended_by_criterion(trials):
        notes_log.warning(
            f"{seeming:,} of {counted(trials['participant'].nunique(), 'session')} seem to have "
            f"ended by a learning criterion, so their last {WINDOW} choices had to be nearly all "
            "right, which biases a fit. To score them as Jarecki et al. (2018) did, add "
            f"`skip_first=1` `skip_last={WINDOW}`."
        )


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
