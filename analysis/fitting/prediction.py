"""A model's predictions on every trial."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import LETTERS, feature_columns, prepare_trials
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.batching import Layout, People
from categorylab.analysis.fitting.scoring import Score, fitted_by, parts, scored
from categorylab.analysis.models.base import Model, for_batch
from categorylab.analysis.models.parameters import Parameter, weight_sets
from categorylab.analysis.models.registry import distinct_models, get_model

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
    `trace` asks for another category ("p_b", "p_c", …) or one of the model's inner quantities.
    """
    index, model, name = trials.index, get_model(model), trace or "p_a"
    trials = prepare_trials(trials.assign(**{GIVEN_ROW: np.arange(len(trials))}))
    traces = [name] if name in model.traces else []
    found = _predictions(trials, People(trials), model, parameters, traces)
    if name not in found:
        raise AnalysisError(f"{model.name} does not trace {trace!r}.")
    return pd.Series(found[name][trials[GIVEN_ROW].to_numpy().argsort()], index, name=name)


def belief(trials: pd.DataFrame, pi: float, delta: float) -> pd.Series:
    """DISC-LM's belief in independence before each trial's feedback, on the index of `trials`."""
    return predict(trials, "disc-lm", {"pi": pi, "delta": delta}, "belief")


def prediction_table(
    trials: pd.DataFrame,
    models: str | Model | Sequence[str | Model],
    fits: pd.DataFrame,
    skip_first: int | None = None,
    skip_last: int | None = None,
    score: Score = (),
) -> pd.DataFrame:
    """For each model and fitted person's trial: `scored`, `p_a`, `p_b`, … and what it traces."""
    trials = prepare_trials(trials)
    people, tables = People(trials), []
    columns = ["participant", "condition", "trial", "phase", "stage", "block", "item"]
    columns += [*feature_columns(trials), "category", "choice", "rating", "count"]
    shared = trials[[name for name in columns if name in trials]]
    shared = shared.assign(scored=scored(trials, skip_first, skip_last, score))
    for model in distinct_models(models):
        found = _predictions(trials, people, model, fits, None)
        tables.append(shared.assign(model=model.name, **found)[~np.isnan(found["p_a"])])
    return pd.concat(tables, ignore_index=True)


def _predictions(
    trials: pd.DataFrame,
    people: People,
    model: Model,
    parameters: Mapping[str, float] | pd.DataFrame,
    only: list[str] | None,
) -> dict[str, np.ndarray]:
    """The probabilities and traces on each row. `only` names traces, or none for probabilities."""
    wanted = (trials["phase"] != "study").to_numpy()
    if not isinstance(parameters, pd.DataFrame) or not (by := fitted_by(parameters)):
        return _on_rows(trials, Layout(people, wanted), model, parameters, only)
    # Each part of a session is predicted from its own fit.
    found: dict[str, np.ndarray] = {}
    typed = parameters.astype(trials.dtypes[by].to_dict())  # a file of fits may read them otherwise
    fits = {str(part): typed[rows] for part, rows in parts(typed, by, np.ones(len(typed), bool))}
    for part, rows in parts(trials, by, wanted):
        if str(part) in fits:
            for name, own in _on_rows(
                trials, Layout(people, rows), model, fits[str(part)], only
            ).items():
                found[name] = np.where(rows, own, found.get(name, np.nan))
    return found


def _on_rows(
    trials: pd.DataFrame,
    layout: Layout,
    model: Model,
    parameters: Mapping[str, float] | pd.DataFrame,
    only: list[str] | None,
) -> dict[str, np.ndarray]:
    people = layout.people
    why_not, n_features, categories = layout.why_not(model), people.x.shape[1], people.categories
    if isinstance(parameters, pd.DataFrame):
        table = _per_person(trials.iloc[people.first_rows], model, parameters)
    elif why_not.any():
        raise AnalysisError(f"{model.name} does not apply: {max(why_not)}.")
    traces = {
        name: np.full(len(trials), np.nan) for name in (model.traces if only is None else only)
    }
    letters = np.flatnonzero(categories.used.any(axis=0)).max() + 1
    p = np.full((letters, len(trials)), np.nan)
    for n in np.unique(categories.n).tolist():
        who, given = np.flatnonzero((categories.n == n) & (why_not == "")), parameters
        if isinstance(parameters, pd.DataFrame):
            own = _completed(table.iloc[who], model, model.parameters_for(n_features, n))
            who, given = own.index.to_numpy(), {name: own[name].to_numpy() for name in own}
        values = model.values(given, n_features, n) if len(who) else {}
        for chunk in layout.chunks(model, who):
            batch, places = chunk.batch(), np.searchsorted(who, chunk.people)
            some = {name: v[None, places] if v.ndim else v for name, v in values.items()}
            for name, column in traces.items():
                column[chunk.rows] = model.traces[name](batch, for_batch(some))[0][chunk.slots]
            if not only:
                letter = categories.used[chunk.people].nonzero()[1].reshape(len(places), -1).T
                found = model.probabilities(batch, some)[:, 0, *chunk.slots]
                p[:, chunk.rows] = 0
                p[letter[:, chunk.slots[0]], chunk.rows] = found
    return {f"p_{c.lower()}": each for c, each in zip(LETTERS, p, strict=False)} | traces


def _per_person(people: pd.DataFrame, model: Model, fits: pd.DataFrame) -> pd.DataFrame:
    """Each person's row of the fits, which is empty if they have none."""
    if "model" in fits:
        if not (fits["model"] == model.name).any():
            raise AnalysisError(f"The table of fits has no rows for {model.name}.")
        fits = fits[fits["model"] == model.name]
    pooled = fits["pooled"].iloc[0] if "pooled" in fits else ""
    keys = people["condition" if pooled == "condition" else "participant"]
    table = fits.set_axis(fits["participant"].astype(str))
    if table.index.has_duplicates:
        raise AnalysisError(f"The fits need one row a participant for {model.name}.")
    if len(table) and pooled != "study" and not keys.isin(table.index).any():
        raise AnalysisError("The fits name nobody in these trials. Read `participant` as text.")
    return table.reindex(["all"] * len(keys) if pooled == "study" else keys).reset_index(drop=True)


def _completed(fits: pd.DataFrame, model: Model, parameters: dict[str, Parameter]) -> pd.DataFrame:
    """The parameters of those who have a fit. One that does not bear on a task is empty there."""
    table = fits[[name for name in parameters if name in fits]].astype(float)
    if table.columns.empty:
        raise AnalysisError(f"The fits need {model.name}'s parameters: {', '.join(parameters)}.")
    defaults = {name: model.pinned.get(name, parameters[name].default) for name in table}
    table = table.dropna(how="all").fillna(defaults)
    # A pool's biases may be spread over more categories than these people had.
    for names in (
        [p.name for p in s if p.role and p.name in table] for s in weight_sets(parameters)
    ):
        if "pooled" in fits and len(names) > 2:
            table[names] = table[names].div(table[names].sum(axis="columns"), axis="index")
    return table
