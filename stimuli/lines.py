"""The line stimuli of Hendrickson, Perfors, Navarro and Ransom (2019)."""

from functools import lru_cache
from html import escape

WIDTH, HEIGHT = 185, 110

_GRID = "".join(f"M{WIDTH * i / 5:g} 0V{HEIGHT}M0 {HEIGHT * i / 5:g}H{WIDTH}" for i in range(1, 5))


@lru_cache(maxsize=4096)
def line_svg(value: float, dimension: str, *, label: str = "") -> str:
    """A box whose line stands `value` percent from the left, or is `value` percent high."""
    if dimension not in ("position", "height") or not 0 <= value <= 100:
        raise ValueError("A line has a position or a height from 0 to 100.")
    x = WIDTH * value / 100 if dimension == "position" else WIDTH / 2
    top = 0 if dimension == "position" else HEIGHT * (100 - value) / 100
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(label)}">'
        f'<path d="{_GRID}" stroke="#d9d9d9"/>'
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="#555" stroke-width="2"/>'
        f'<line x1="{x:g}" x2="{x:g}" y1="{top:g}" y2="{HEIGHT}" stroke="#000" stroke-width="3"/>'
        "</svg>"
    )
