"""The models that there are, and which of them apply to some data."""

import numpy as np
import pandas as pd

from categorylab.analysis.fitting.batching import People, to_fit
from categorylab.analysis.models import get_model, model_names
from categorylab.analysis.models.parameters import needs_met


def list_models(trials: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each parameter of each model, for two features and two categories by default.

    `low` and `high` are the range searched, for features from 0 to 1. With `trials`, the parameters
    are theirs, `applies_to` counts the participants and `why_not` speaks for the rest.
    """
    people, shape, has, rows = None, (2, 2), None, []
    if trials is not None:
        people = People(trials := to_fit(trials))
        shape = (people.x.shape[1], people.categories.n.max())
        has = needs_met(people.categories.n, trials["rating"].notna().any())
    for model in map(get_model, model_names()):
        applies = {}
        if people:
            reasons = people.why_not(model)
            why_not = "; ".join(filter(None, dict.fromkeys(reasons)))
            applies = {"applies_to": np.sum(reasons == ""), "why_not": why_not}
        rows += [
            {
                "model": model.name,
                "description": model.description,
                "parameter": name,
                "default": model.pinned.get(name, p.default),
                "low": p.bounds[0],
                "high": p.bounds[1],
                "fitted": name not in model.pinned and bool(p.free or p.grid),
                "needs": p.needs or "",
                **applies,
            }
            for name, p in model.parameters_for(*shape).items()
            if has is None or p.needs in has
        ]
    return pd.DataFrame(rows)
