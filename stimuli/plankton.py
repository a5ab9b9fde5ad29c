"""A planktonic crustacean, seen from the side, whose eye, claw, tail and crest have two forms.

The forms differ in shape, not colour. The parts are the only dark areas, and are of like
size, so that none draws the eye much more than another.
"""

import math
from functools import lru_cache
from itertools import pairwise

from categorylab.stimuli.svg import image

PARTS = ("eye", "claw", "tail")  # those of Jarecki, Meder and Nelson (2018)
FEATURES = dict.fromkeys((*PARTS, "crest"), 2)

_DARK, _OUTLINE, _SHELL, _LIMB, _RING = "#1f4450", "#5b8790", "#e2f1ee", "#c3dfdb", "#b35900"
_PEN = f'stroke="{_OUTLINE}" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"'

Point = tuple[float, float]


def _bristled(start: Point, bend: Point, end: Point, bristles: int, length: int, width: int) -> str:
    """A curved antenna or leg, feathered along its outer two thirds."""
    a, b, c = (complex(*point) for point in (start, bend, end))
    hairs = ""
    for i in range(bristles):
        t = 1 - 0.65 * i / bristles
        at = (1 - t) ** 2 * a + 2 * t * (1 - t) * b + t**2 * c
        along = (1 - t) * (b - a) + t * (c - b)
        left, right = (at + along / abs(along) * length * (0.8 + side * 0.6j) for side in (1, -1))
        hairs += "M" + " ".join(f"{p.real:.0f} {p.imag:.0f}" for p in (left, at, right))
    stem = "M{} {}Q{} {} {} {}".format(*start, *bend, *end)
    return f'<path stroke-width="{width}" d="{stem}"/><path stroke-width="1" d="{hairs}"/>'


def _segments() -> str:
    """The plates of the shell from the tail forwards, each overlapping the last."""
    back = [(333, 176), (326, 140), (307, 106), (279, 80), (244, 63), (205, 56), (160, 60)]
    belly = [(307, 188), (291, 168), (272, 156), (248, 151), (222, 151), (194, 154), (162, 160)]
    plates = ""
    for (top, low), (next_top, next_low) in pairwise(zip(back, belly, strict=True)):
        edge = (next_top, top, low, next_low)
        plates += '<path d="M{} {}'.format(*next_top)
        for (x0, y0), (x1, y1) in pairwise(edge):
            bulge = 9 / math.hypot(x1 - x0, y1 - y0)
            x, y = (x0 + x1) / 2 + (y1 - y0) * bulge, (y0 + y1) / 2 - (x1 - x0) * bulge
            plates += f"Q{x:.0f} {y:.0f} {x1} {y1}"
        plates += 'z"/>'
    return plates


_BEHIND = (
    '<g fill="none">'
    + _bristled((104, 76), (70, -8), (250, 20), 12, 13, 3)
    + _bristled((84, 92), (22, 66), (22, 20), 6, 12, 3)
    + _bristled((74, 124), (24, 116), (18, 158), 4, 11, 2)
    + "".join(
        _bristled((x, 150), (x - 16, 184), (x - 2 - drop // 3, 200 + drop), 4, 10, 3)
        for x, drop in ((190, 12), (216, 9), (242, 6), (268, 3))
    )
    + f'</g><path fill="{_LIMB}" d="M136 156l17-2q12 26 5 42q-10 14-27 24l-8-15q14-7 20-16z"/>'
)
_BODY = (
    f'<g fill="{_SHELL}">{_segments()}'
    '<path d="M164 57C128 56 98 66 80 88L52 96L71 106C62 146 108 176 166 163Q188 110 164 57z"/></g>'
    # The gut and drops of oil show through the shell.
    f'<g stroke="{_LIMB}" fill="none" opacity=".7">'
    '<path stroke-width="9" d="M162 112C230 84 296 110 317 170"/>'
    '<path stroke-width="11" d="M192 128v.1M222 82v.1M224 126v.1M256 94v.1"/></g>'
)

_EYEBALL = '<circle r="34" fill="#fff" stroke-width="3"/>'
# Each form is drawn around the origin.
_FORMS = {
    "eye": (
        _EYEBALL + '<circle r="23"/><circle cx="-8" cy="-8" r="4" fill="#fff" stroke="none"/>',
        _EYEBALL + '<path stroke-width="12" d="M0 0v.1M0-22v.1M0 22v.1M-19-11v.1M19-11v.1'
        'M-19 11v.1M19 11v.1"/>',
    ),
    "claw": (
        '<path d="M36-18C18-36-22-34-37-4C-22-16-4-16 6-4C2 12-14 17-32 14C-12 36 34 26 40-6z"/>',
        '<path d="M36-18C14-34-24-30-36-10L-35 22L-25-6L-19 28L-10-5L-3 30L5-4L13 27L19-3L28 20'
        'Q40 8 40-6z"/>',
    ),
    "tail": (
        '<path d="M-13-32Q-22-14-35 10Q-36 23-22 23Q-19 35-7 30Q0 39 7 30Q19 35 22 23Q36 23 35 10'
        'Q22-14 13-32z"/><path stroke="#fff" d="M-7-16L-21 21M-2-14L-7 28M2-14L7 28M7-16L21 21"/>',
        '<path d="M-13-32C-30-14-36 10-30 38C-22 16-12 2 0-8'
        'C12 2 22 16 30 38C36 10 30-14 13-32z"/>',
    ),
    "crest": (
        '<path d="M-36 30C-40-6-14-28 30-26C16-10 20 10 36 30z"/>',
        '<path d="M-38 30L-38-18L-18 12L-13-30L0 10L13-30L18 12L38-18L38 30z"/>',
    ),
}
# Where each part's centre lies, and how far it is turned.
_PLACES = {
    "eye": (121, 114, 0),
    "claw": (90, 224, 0),
    "tail": (331, 213, -21),
    "crest": (307, 75, 43),
}
_RING_RADIUS = 53


def _form(part: str, look: int) -> str:
    if part not in FEATURES or look not in (0, 1):
        raise ValueError(
            f"The eye, claw, tail and crest have looks 0 and 1; got {part!r}, {look!r}."
        )
    x, y, turn = _PLACES[part]
    return (
        f'<g transform="translate({x} {y})rotate({turn})" fill="{_DARK}" stroke="{_DARK}">'
        f"{_FORMS[part][int(look)]}</g>"
    )


@lru_cache(maxsize=1024)
def plankton_svg(
    eye: int = 0,
    claw: int = 0,
    tail: int = 0,
    crest: int | None = None,
    *,
    label: str = "",
    highlight: str | None = None,
) -> str:
    """The whole animal; each part is 0 or 1, and `highlight` names one to ring."""
    content = _BEHIND + ("" if crest is None else _form("crest", crest))
    content += _form("claw", claw) + _form("tail", tail) + _BODY + _form("eye", eye)
    if highlight is not None:
        if highlight not in PARTS:
            raise ValueError(f"Only the eye, claw or tail can be ringed, not {highlight!r}.")
        x, y, _ = _PLACES[highlight]
        content += (
            f'<circle cx="{x}" cy="{y}" r="{_RING_RADIUS}" fill="none" stroke="{_RING}" '
            'stroke-width="5"/>'
        )
    return image(content, label, (4, 2, 386, 280), _PEN)


@lru_cache(maxsize=1024)
def part_svg(part: str, look: int, *, label: str = "") -> str:
    """A close-up of one form of one part."""
    form, radius = _form(part, look), _RING_RADIUS - 3
    x, y, _ = _PLACES[part]
    return image(form, label, (x - radius, y - radius, 2 * radius, 2 * radius), _PEN)
