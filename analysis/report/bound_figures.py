"""Each person's responses, with the decision bound that describes them best."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from contourpy import contour_generator
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from categorylab.analysis.data.trials import prepare_trials, require_features
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.scoring import Score, fitted_by, scored
from categorylab.analysis.models import get_model, probabilities
from categorylab.analysis.report.style import COLOURS, FAINT, INK, PAGE_WIDTH, styled
from categorylab.analysis.stats.comparison import best_models

MOST_PANELS = 300
WIDTH, HEIGHT = 1.12, 1.42  # of a panel with its gap and title, where the plot is 1 x 1
MESH = np.linspace(0, 1, 80)
MARKS = {"A": ("o", COLOURS[0]), "B": ("x", COLOURS[2])}


@styled
def plot_bounds(
    trials: pd.DataFrame,
    fits: pd.DataFrame,
    participants: Sequence[str] = (),
    skip_first: int | None = None,
    skip_last: int | None = None,
    score: Score = (),
) -> Figure:
    """A panel for each fit: the choices that were scored, and the best model by BIC.

    There is room for 300 panels; `participants` chooses whose are drawn.
    """
    trials, by = prepare_trials(trials), fitted_by(fits)
    names = require_features(trials)
    low, span = trials[names].min().to_numpy(), np.ptp(trials[names].to_numpy(), axis=0)
    trials = trials[scored(trials, skip_first, skip_last, score)]
    best = best_models(fits).astype({"participant": str})
    if len(participants):
        best = best[best["participant"].isin(list(map(str, participants)))]
    if best.empty or not fits["model"].str.startswith("bound-").any():
        raise AnalysisError("These fits hold no decision bound for anyone to draw.")
    if (pooled := fits["pooled"].iloc[0]) in ("study", "condition"):
        trials = trials.assign(participant="all" if pooled == "study" else trials["condition"])
    part = best.groupby(by, dropna=False).ngroup() if by else 0 * best["n_trials"]
    n_parts, person = part.max() + 1, pd.factorize(best["participant"])[0]
    columns = n_parts * max(6 // n_parts, 1) if n_parts <= 8 else 8
    # Each person starts a row of their own if they need several.
    places = person * (n_parts if n_parts <= 8 else -(-n_parts // 8) * 8) + part.to_numpy()
    drawn = person <= person[min(MOST_PANELS, len(best)) - 1]
    rows = places[drawn].max() // columns + 1

    inch = PAGE_WIDTH / columns / WIDTH
    figure = Figure(figsize=(PAGE_WIDTH, rows * HEIGHT * inch + 0.5))
    axes = figure.add_axes((0, 0, 1, 1 - 0.5 / figure.get_figheight()), frameon=False)
    axes.set(xlim=(-0.06, columns * WIDTH - 0.06), ylim=(0.96 - rows * HEIGHT + 0.36, 1.38))
    axes.set(xticks=[], yticks=[])
    square, frames, bounds = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]), [], []
    points: dict[str, list[np.ndarray]] = {choice: [] for choice in MARKS}
    people = trials.groupby("participant")
    for place, fit in zip(places[drawn], best[drawn].to_dict("records"), strict=True):
        own = people.get_group(fit["participant"])
        for name in by:
            own = own[own[name].isna() if pd.isna(fit[name]) else own[name] == fit[name]]
        corner, pair = (
            np.array([place % columns * WIDTH, -(place // columns) * HEIGHT]),
            _pair(fit, span),
        )
        x = (own[names].to_numpy() - low) / np.where(span > 0, span, 1)
        shown = x[:, pair] if len(pair) > 1 else np.c_[x, np.linspace(0, 1, len(x))]
        for choice, found in points.items():
            found.append(corner + 0.04 + 0.92 * shown[(own["choice"] == choice).to_numpy(bool)])
        lines = _bound(fit, pair, x.mean(axis=0), low, span)
        bounds += [corner + 0.04 + 0.92 * line for line in lines]
        frames.append(corner + square)
        who = ", ".join([fit["participant"][:10], *(f"{name} {fit[name]}"[-10:] for name in by)])
        what = fit["model"].partition(":")[0].removeprefix("bound-")
        what += f" x{pair[0] + 1} x{pair[-1] + 1}" * (len(names) > 2)
        axes.text(corner[0], corner[1] + 1.04, f"{who}\n{what}", size=6.5 * inch, parse_math=False)
    for choice, (marker, colour) in MARKS.items():
        at = np.concatenate(points[choice]).T
        axes.plot(*at, marker, color=colour, ms=2.2, mew=0.6, mfc="none", label=f"Chose {choice}")
    axes.add_collection(LineCollection(frames, colors=FAINT, linewidths=0.6), autolim=False)
    best_bound = LineCollection(bounds, colors=INK, linewidths=1.2, label="Best bound", zorder=3)
    axes.add_collection(best_bound, autolim=False)
    across = ["x1 across, trials upward", "x1 across, x2 upward"][len(names) > 1]
    if len(names) > 2:
        across = "the features named, with the others at their means"
    some = "" if drawn.all() else f"; the first {person[drawn].max() + 1} of {person.max() + 1}"
    figure.legend(
        loc="upper left",
        ncols=3,
        title=f"Best model by BIC: {across}{some}",
        alignment="left",
        markerscale=2,
    )
    return figure


def _pair(fit: dict[Any, Any], span: np.ndarray) -> list[int]:
    """The two features that matter most to a bound."""
    numbers = range(1, len(span) + 1)
    used = [fit.get("feature"), *divmod(fit.get("features", 0), 10)]
    weight = [(d in used) + np.nan_to_num(abs(fit.get(f"n{d}", 0))) * span[d - 1] for d in numbers]
    return sorted(np.argsort(-np.array(weight), kind="stable")[:2].tolist())


def _bound(
    fit: dict[Any, Any], pair: list[int], mean: np.ndarray, low: np.ndarray, span: np.ndarray
) -> list[np.ndarray]:
    """Where A and B are equally likely, as lines in the unit square."""
    if not fit["model"].startswith("bound-"):
        return []
    model, x = get_model(fit["model"]), np.tile(mean, (len(MESH) ** 2, 1))
    x[:, pair] = np.stack(np.meshgrid(MESH, MESH), axis=-1).reshape(-1, 2)[:, : len(pair)]
    values = {
        name: fit[name] for name in model.parameters_for(len(span)) if name not in model.roles
    }
    p_a = probabilities(model, values, low + span * x, np.full(len(x), -1), 2)[:, 0]
    lines: Any = contour_generator(MESH, MESH, p_a.reshape(len(MESH), -1)).lines(0.5)
    return list(lines)
