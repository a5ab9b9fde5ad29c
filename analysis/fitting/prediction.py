"""A model's P(A) on every trial."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import feature_columns, prepare_trials
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.batching import Layout
from categorylab.analysis.fitting.scoring import scored
from categorylab.analysis.models import Model, get_model

GIVEN_ROW = "_given_row"  # follows each row through the sorting


def predict(
    trials: pd.DataFrame,
    model: str | Model,
    parameters: Mapping[str, float] | pd.DataFrame,
    trace: str | None = None,
) -> pd.Series:
    """P(A) before any feedback on the trial, on the index of `trials` and in its order.

    `parameters` is one set of values for everyone, with defaults for those left out, or a table of
    fits. The result is NaN on study rows, and for people whom the table has no fit for.
    `trace` asks for one of the model's inner quantities in place of P(A).
    """
    index, model = trials.index, get_model(model)
    trials = prepare_trials(trials.assign(**{GIVEN_ROW: np.arange(len(trials))}))
    given_row = trials[GIVEN_ROW].to_numpy()
    layout = Layout(trials, (trials["phase"] != "study").to_numpy())
    n_features = layout.x.shape[1]
    objections = layout.objections(model)
    if isinstance(parameters, pd.DataFrame):
        own = _per_person(trials.iloc[layout.everyone.start], model, parameters, n_features)
        own = own[objections[own.index] == ""]
        people, given = own.index.to_numpy(), {name: own[name].to_numpy() for name in own}
    elif objections.any():
        raise AnalysisError(f"{model.name} does not apply: {max(objections)}.")
    else:
        people, given = np.arange(len(layout.names)), dict(parameters)
    values = model.values(given, n_features)
    if trace is not None:
        if trace not in model.traces:
            raise AnalysisError(f"{model.name} does not trace {trace!r}.")
        model, values["lapse"] = replace(model, predict=model.traces[trace]), np.asarray(0.0)
    p = np.full(len(trials), np.nan)
    for chunk in layout.chunks(model, people):
        places = np.searchsorted(people, chunk.people)
        some = {name: v[None, places] if v.ndim else v for name, v in values.items()}
        p[given_row[chunk.rows]] = model.p_a(chunk.batch, some).ravel()[chunk.slots]
    return pd.Series(p, index=index, name=trace or "p_a")


def _per_person(
    people: pd.DataFrame, model: Model, fits: pd.DataFrame, n_features: int
) -> pd.DataFrame:
    """The parameters of those who have a fit, indexed by their number."""
    if "model" in fits:
        if not (fits["model"] == model.name).any():
            raise AnalysisError(f"The table of fits has no rows for {model.name}.")
        fits = fits[fits["model"] == model.name]
    pooled = fits["pooled"].iloc[0] if "pooled" in fits else ""
    keys = people["condition" if pooled == "condition" else "participant"]
    parameters = model.parameters_for(n_features)
    table = fits[[name for name in parameters if name in fits]]
    table = table.set_axis(fits["participant"].astype(str))
    if table.columns.empty or table.index.has_duplicates:
        raise AnalysisError(f"The fits need {model.name}'s parameters, and one row a participant.")
    if len(table) and pooled != "study" and not keys.isin(table.index).any():
        raise AnalysisError("The fits name nobody in these trials. Read `participant` as text.")
    table = table.reindex(["all"] * len(keys) if pooled == "study" else keys)
    # A parameter that does not bear on someone's task is empty.
    defaults = {name: model.pinned.get(name, parameters[name].default) for name in table}
    return table.reset_index(drop=True).dropna(how="all").fillna(defaults)


def prediction_table(
    trials: pd.DataFrame,
    models: Sequence[str | Model],
    fits: pd.DataFrame,
    skip_first: int | None = None,
    skip_last: int | None = None,
) -> pd.DataFrame:
    """For each model and fitted person's trial: `scored`, `p_a`, and what the model traces."""
    trials = prepare_trials(trials)
    columns = ["participant", "condition", "trial", "phase", *feature_columns(trials)]
    shared = trials[[*columns, "category", "choice", "rating", "count"]]
    shared = shared.assign(scored=scored(trials, skip_first, skip_last))
    tables = []
    for model in map(get_model, models):
        found = (predict(trials, model, fits, trace) for trace in (None, *model.traces))
        tables.append(pd.concat([shared.assign(model=model.name), *found], axis="columns"))
    return pd.concat(tables).dropna(subset="p_a", ignore_index=True)
