"""Plain shapes. Every feature runs from 0 to 1, and none relies on telling red from green."""

import math
from functools import lru_cache

from categorylab.stimuli.svg import image

# For each feature: how many levels it has, or None if it is continuous.
FEATURES = {
    "size": None,
    "shade": None,
    "form": 2,
    "hue": None,
    "border": None,
    "count": 5,
    "rotation": None,
}

# Up to five copies, placed as on a die.
_CORNERS = [(-1, -1), (1, 1), (1, -1), (-1, 1)]
_PLACES = [[(0, 0)], _CORNERS[:2], [*_CORNERS[:2], (0, 0)], _CORNERS, [*_CORNERS, (0, 0)]]
_OKLAB_TO_LMS = ((0.3963378, 0.2158038), (-0.1055613, -0.0638542), (-0.0894842, -1.2914855))
_LMS_TO_RGB = (
    (4.0767417, -3.3077116, 0.2309699),
    (-1.2684380, 2.6097574, -0.3413194),
    (-0.0041961, -0.7034186, 1.7076147),
)


@lru_cache(maxsize=4096)
def shapes_svg(
    *,
    size: float = 0.7,
    shade: float = 0.45,
    form: float | None = None,
    hue: float | None = None,
    border: float = 0,
    count: float | None = None,
    rotation: float | None = None,
    label: str = "",
) -> str:
    """From 0 to 1: small to large, light to dark, triangle to square, blue to orange, a thin to a
    thick border, one to five copies, and a spoke from upright to a quarter turn clockwise.
    """
    # Equal steps are equal ratios, as they are to the eye.
    radius = 40 * 2.4**size
    outline = _outline(form, radius)
    spoke = "" if rotation is None else f'<path stroke-width="5" d="M0 0V{-0.72 * radius:.1f}"/>'
    shape = f'{outline} stroke-width="{2 + 12 * border:.2f}"/>{spoke}'
    scale, places = (1, _PLACES[0]) if count is None else (0.36, _PLACES[round(4 * count)])
    copies = "".join(
        f'<g transform="translate({75 * x} {75 * y})scale({scale})'
        f'rotate({90 * (rotation or 0):.2f})">{shape}</g>'
        for x, y in places
    )
    pen = f'fill="{_colour(shade, hue)}" stroke="#000" stroke-linejoin="round"'
    return image(copies, label, (-120, -120, 240, 240), pen)


def _outline(form: float | None, radius: float) -> str:
    if form is None:
        return f'<circle r="{radius:.2f}"'
    corners, turn, reach = (4, 0.5, 1.05) if form else (3, 0, 1.15)
    angles = [math.tau * (corner + turn) / corners for corner in range(corners)]
    points = (
        f"{reach * radius * math.sin(a):.2f},{-reach * radius * math.cos(a):.2f}" for a in angles
    )
    return f'<polygon points="{" ".join(points)}"'


def _colour(shade: float, hue: float | None) -> str:
    """In Ottosson's Oklab, where equal steps look equal and hue leaves lightness alone."""
    lightness = 0.9 - 0.52 * shade if hue is None else 0.82 - 0.36 * shade
    a, b = (0, 0) if hue is None else (-0.03 + 0.07 * hue, -0.085 + 0.18 * hue)
    cones = [(lightness + by_a * a + by_b * b) ** 3 for by_a, by_b in _OKLAB_TO_LMS]
    colour = "#"
    for weights in _LMS_TO_RGB:
        linear = min(max(sum(w * cone for w, cone in zip(weights, cones, strict=True)), 0), 1)
        encoded = 12.92 * linear if linear < 0.0031308 else 1.055 * linear ** (1 / 2.4) - 0.055
        colour += f"{round(255 * encoded):02x}"
    return colour
