"""What a reader of the fits should know about the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import counted, require_features
from categorylab.analysis.errors import notes_log
from categorylab.analysis.fitting.categories import category_notes
from categorylab.analysis.models.parameters import Extent


def log_notes(trials: pd.DataFrame) -> None:
    for note in data_notes(trials):
        notes_log.warning(note)


def data_notes(trials: pd.DataFrame) -> Iterator[str]:
    """For a canonical table."""
    if trials.empty:
        return
    yield from category_notes(trials)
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
