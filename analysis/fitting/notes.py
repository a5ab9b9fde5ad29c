"""What a reader of the fits should know about the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import LETTERS, counted, require_features
from categorylab.analysis.fitting.categories import Categories
from categorylab.analysis.models.parameters import Extent


def data_notes(trials: pd.DataFrame) -> Iterator[str]:
    """For a canonical table."""
    if trials.empty:
        return
    found = Categories(trials, pd.factorize(trials["participant"])[0])
    if n := int((found.only_one & found.chose_other).sum()):
        yield (
            f"{counted(n, 'participant')} saw only examples of A, yet answered B. The models take "
            "this as a task with one category, where B means not-A. If B was taught too, add its "
            "examples to the data as study rows."
        )
    if (untaught := (found.used & ~found.shown)[~found.only_one & found.shown.any(axis=1)]).any():
        yield (
            f"In the conditions of {counted(int(untaught.any(axis=1).sum()), 'participant')}, "
            f"nobody was shown an example of {', '.join(np.array(LETTERS)[untaught.any(axis=0)])}. "
            "The GCM and the prototype model guess until they have met every category."
        )
    taught = trials["category"].where(trials["phase"] != "test")
    met = taught.groupby([trials["condition"], trials["participant"]]).nunique()
    if n := int((met < met.groupby("condition").transform("max")).sum()):
        yield (
            f"{counted(n, 'participant')} never saw an example of some category. The GCM and the "
            "prototype model guess until they have met them all, so their fits say little there."
        )
    names = require_features(trials)
    if (extent := Extent.of(trials[names].to_numpy(float))).uneven:
        wide, narrow = int(np.argmax(extent.span)), int(np.argmin(extent.span))
        ratio = float(f"{extent.span[wide] / extent.span[narrow]:.3g}")
        yield (
            f"The features are on different scales: {names[wide]} spans {ratio:g} times as much as "
            f"{names[narrow]}. Their weights then reflect units as well as attention. Put them on "
            f'one scale with `divide={{"{names[wide]}": {ratio:g}}}`.'
        )
