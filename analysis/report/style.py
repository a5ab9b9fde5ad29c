"""The look that all figures share: every series differs in lightness, marker and dash.

Decorate a function that draws with `@styled`, start it with `panels`, give the i-th line
`**series(i)`, and write the result with `save`.
"""

import functools
import math
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import LogLocator

from categorylab.analysis.data.trials import ONE_CONDITION

PAGE_WIDTH = 6.5  # inches: the text width of a manuscript page
INK = "#000000"
GREY = "#767676"
FAINT = "#c8c8c8"

# Okabe and Ito's colours, ordered so that neighbours also differ in lightness.
COLOURS = ("#E69F00", INK, "#0072B2", "#CC79A7", "#009E73", "#56B4E9", "#D55E00", GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (1, 3)))

# For the scripts that matplotlib's own font lacks: whichever of these the machine has.
_WIDE_FONT = re.compile(
    "Noto Sans (CJK|SC|JP|KR|Devanagari$|Thai$)|Source Han Sans"
    "|PingFang|Hiragino Sans|Arial Unicode|Apple SD Gothic|Microsoft YaHei$|Yu Gothic$"
    "|Malgun Gothic$|Nirmala UI$|WenQuanYi|Droid Sans Fallback"
)
_FALLBACKS = sorted({font.name for font in fontManager.ttflist if _WIDE_FONT.match(font.name)})

SETTINGS: dict[Any, Any] = {
    "font.family": ["sans-serif", *_FALLBACKS],
    "svg.fonttype": "none",  # text stays text, so a browser draws any script
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or each drawing measures the axes again to place it
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "figure.labelsize": 9,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 3,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "errorbar.capsize": 2,
    "image.cmap": "Greys",
    "text.parse_math": False,  # a condition may be called "$5 or $10"
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "categorylab",  # the same data give the same file
    "savefig.dpi": 200,
}
NO_DATE: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

P = ParamSpec("P")
R = TypeVar("R")


def styled(function: Callable[P, R]) -> Callable[P, R]:
    """Run `function` under our settings, leaving the caller's own untouched."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with matplotlib.rc_context(SETTINGS):
            return function(*args, **kwargs)

    return wrapper


def panels(
    rows: int = 1, columns: int = 1, *, height: float = 2.6, width: float = PAGE_WIDTH, **share: Any
) -> tuple[Figure, np.ndarray]:
    """A figure and its rows x columns array of axes; `height` is that of one row, in inches."""
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **share)


def cells(n: int, **share: Any) -> tuple[Figure, list[Any]]:
    columns = 2 if n == 4 else min(n, 3)
    rows = math.ceil(n / columns)
    figure, grid = panels(rows, columns, height=2.7 if rows == 1 else 2.1, **share)
    for spare in grid.ravel()[n:]:
        spare.remove()
    for axes in grid.ravel()[max(n - columns, 0) : n]:
        axes.tick_params(labelbottom=True)
    return figure, list(grid.ravel()[:n])


def facets(
    table: pd.DataFrame, keys: list[str], **share: Any
) -> tuple[Figure, list[tuple[Any, pd.DataFrame]]]:
    """A panel for each value of `keys`, with its rows, under the values that tell it apart."""
    groups = list(table.groupby(keys, sort=False))
    figure, grid = cells(len(groups), **share)
    telling = [key for key in keys if table[key].nunique() > 1] or keys[-1:]
    for axes, (_, rows) in zip(grid, groups, strict=True):
        title = ": ".join(map(str, rows[telling].iloc[0]))
        axes.set_title(panel_title(title, len(grid)) * (len(grid) > 1 or title != ONE_CONDITION))
    return figure, [(axes, rows) for axes, (_, rows) in zip(grid, groups, strict=True)]


def each_series(
    table: pd.DataFrame, key: str, order: Sequence[str], **changed: Any
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """The rows of each value of `key`, and a labelled look that follows its place in `order`."""
    for name, rows in table.groupby(key, sort=False):
        yield rows, series(list(order).index(name)) | {"label": shortened(name)} | changed


def shortened(name: str, width: int = 36) -> str:
    name = re.sub("^_", " _", name)  # A legend skips a label that starts with an underscore.
    return name if len(name) <= width else f"{name[: width // 2]}…{name[-width // 2 + 1 :]}"


def panel_title(text: str, n_cells: int) -> str:
    width = 40 if n_cells in (1, 2, 4) else 24
    return textwrap.fill(shortened(text, 2 * width), width, break_on_hyphens=False)


def legend(figure: Figure, title: str | None = None) -> None:
    """Below the panels, with each label once. One series needs none."""
    handles = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if len(handles) < 2:
        return
    most = max(1, 88 // (max(map(len, handles)) + 8))
    columns = math.ceil(len(handles) / math.ceil(len(handles) / most))
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=columns, title=title)


def log_axis(axes: Any, which: str, low: float, high: float) -> None:
    """In plain numbers: matplotlib's own labels need the mathtext that we turn off."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,), numticks=5))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def series(index: int) -> dict[str, Any]:
    """The colour, marker and dash of the index-th line."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
    }


@styled
def save(
    figure: Figure, folder: Path, name: str, kinds: Iterable[str] = ("svg", "pdf")
) -> list[Path]:
    """Write `folder/name.svg` and `folder/name.pdf`, or the kinds asked for."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.{kind}" for kind in kinds]
    for path in paths:
        with warnings.catch_warnings():
            if path.suffix == ".svg":
                warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(path, metadata=NO_DATE.get(path.suffix[1:]))
        # Laying out is half the cost of a file, and once is enough.
        figure.set_layout_engine(None)
    return paths
