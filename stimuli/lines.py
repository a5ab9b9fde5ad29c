"""The line stimuli of Hendrickson, Perfors, Navarro and Ransom (2019)."""

from functools import lru_cache

from categorylab.stimuli.svg import image

WIDTH, HEIGHT = 185, 110
FEATURES = dict.fromkeys(("position", "height"))

_GRID = "".join(f"M{WIDTH * i / 5:g} 0V{HEIGHT}M0 {HEIGHT * i / 5:g}H{WIDTH}" for i in range(1, 5))
# The border lies inside the box, so that values are measured from the box's outer edge.
_BOX = (
    f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/><path d="{_GRID}" stroke="#d9d9d9"/>'
    f'<path d="M.5 .5H{WIDTH - 0.5}V{HEIGHT - 0.5}H.5z" fill="none" stroke="#555"/>'
)


@lru_cache(maxsize=4096)
def line_svg(value: float, dimension: str, *, label: str = "") -> str:
    """A box whose line stands `value` percent from the left, or is `value` percent high."""
    if dimension not in ("position", "height"):
        raise ValueError(f"A line varies in position or height, not {dimension!r}.")
    if not 0 <= value <= 100:
        raise ValueError(f"A line's value is a percentage from 0 to 100, not {value}.")
    return box_svg(**{dimension: value / 100}, label=label)


def box_svg(*, position: float = 0.5, height: float = 1, label: str = "") -> str:
    """The line's position and height are shares of the box."""
    x, top = WIDTH * position, HEIGHT * (1 - height)
    line = (
        f'<line x1="{x:g}" x2="{x:g}" y1="{top:g}" y2="{HEIGHT}" stroke="#000" stroke-width="3"/>'
    )
    return image(_BOX + line, label, (0, 0, WIDTH, HEIGHT), f'width="{WIDTH}" height="{HEIGHT}"')
