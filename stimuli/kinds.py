"""The kinds of stimulus that are drawn from features. A new one is a module and a line here."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from categorylab.stimuli import grating, lines, plankton, shapes


class Kind(NamedTuple):
    """`draw` takes a value from 0 to 1 for any of `features`, and a `label`, and gives SVG."""

    draw: Callable[..., str]
    features: Mapping[str, int | None]  # how many levels each has; None if it is continuous


KINDS = {
    "shapes": Kind(shapes.shapes_svg, shapes.FEATURES),
    "grating": Kind(grating.grating_svg, grating.FEATURES),
    "lines": Kind(lines.box_svg, lines.FEATURES),
    "plankton": Kind(plankton.plankton_svg, plankton.FEATURES),
}
