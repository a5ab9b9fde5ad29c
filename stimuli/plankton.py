"""A plankton animal, seen from the side, whose eye, claw and tail each have two forms.

The forms differ in shape, so that they can be told apart without colour.
"""

from functools import lru_cache
from html import escape

_INK = "#20313a"
_SHELL = "#d7ebe6"
_LIMB = "#a9cfc8"

_BODY = (
    # Antennae and swimming legs, behind the shell.
    '<path fill="none" d="M112 72C96 30 62 16 20 26M128 66C130 30 160 12 214 14'
    'M84 36l5-13M62 25l1-13M40 23l-3-12M146 32l-8-11M168 20l-4-12M191 15l-1-11"/>'
    '<path fill="none" stroke-width="2" d="M186 158q2 22 20 34m-6-5l-2 13m2-13l13 0'
    "M212 160q3 20 21 31m-6-5l-2 13m2-13l13 0M238 159q4 17 20 26m-5-4l-1 12m1-12l12-1"
    '"/>'
    # The abdomen's segments, then the shell over them.
    f'<g fill="{_SHELL}"><path d="M296 116q18 3 32 12l-4 24q-16 0-32-2z"/>'
    '<path d="M268 100q20 5 34 15q3 20-5 37q-18 2-32 2z"/>'
    '<path d="M238 82q22 5 37 16q7 32-5 58q-18 4-34 4z"/>'
    '<path d="M204 68q24 2 42 12q10 44-6 81q-20 3-38 2z"/>'
    '<path d="M48 124C70 70 140 56 212 66q14 52-4 98C150 168 92 162 66 140z"/></g>'
    '<path fill="none" stroke="#8fb9b1" stroke-width="7" d="M150 112C200 100 250 118 312 138"/>'
    '<path fill="#b9dad3" stroke="none" d="M160 88a9 7 0 1 0 .1 0M186 128a11 8 0 1 0 .1 0"/>'
)

_FORMS = {
    "eye": (
        f'<circle cx="108" cy="110" r="24" fill="#fff"/>'
        f'<circle cx="108" cy="110" r="15" fill="{_INK}"/>'
        '<circle cx="103" cy="105" r="4" fill="#fff" stroke="none"/>',
        '<circle cx="108" cy="110" r="24" fill="#fff"/><path stroke-width="8" '
        'd="M108 95v.1M95 102.5v.1M121 102.5v.1M108 110v.1M95 117.5v.1M121 117.5v.1M108 125v.1"/>',
    ),
    "claw": (
        f'<path fill="{_LIMB}" d="M122 196C100 180 66 184 50 208C66 202 80 204 92 214'
        'C82 228 68 232 54 230C72 250 112 242 126 214z"/>',
        f'<path fill="{_LIMB}" d="M122 196C96 180 58 190 50 238l13-20l7 22l9-23l9 21l7-23l11 18'
        'l4-19l16 0z"/>',
    ),
    "tail": (
        f'<path fill="{_LIMB}" d="M325 132C340 112 362 100 382 104C400 130 398 164 376 186'
        'C356 184 336 170 323 149z"/>'
        '<path stroke-width="1.5" d="M334 137l48-17M335 142l52 3M332 148l42 24"/>',
        f'<path fill="{_LIMB}" d="M325 131C344 112 368 100 396 96C378 112 358 128 348 143'
        'C356 160 372 176 388 194C360 186 338 170 323 150z"/>',
    ),
}
_ARM = f'<path fill="{_LIMB}" d="M138 156l16 4q0 34-28 54l-6-17q18-16 18-41z"/>'

# The centre and radius of a circle around each part.
_PLACES = {"eye": (108, 110, 38), "claw": (88, 215, 50), "tail": (360, 144, 62)}


def _svg(view_box: str, label: str, content: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{view_box}" role="img" '
        f'aria-label="{escape(label)}"><g stroke="{_INK}" stroke-width="2.5" '
        f'stroke-linecap="round" stroke-linejoin="round">{content}</g></svg>'
    )


@lru_cache(maxsize=1024)
def plankton_svg(
    eye: int, claw: int, tail: int, *, label: str = "", highlight: str | None = None
) -> str:
    """The whole animal; each part is 0 or 1, and `highlight` names one to ring."""
    content = _ARM + _FORMS["claw"][claw] + _FORMS["tail"][tail] + _BODY + _FORMS["eye"][eye]
    if highlight:
        x, y, r = _PLACES[highlight]
        content += (
            f'<circle cx="{x}" cy="{y}" r="{r}" fill="none" stroke="#b35900" stroke-width="5"/>'
        )
    return _svg("4 0 424 270", label, content)


@lru_cache(maxsize=1024)
def part_svg(part: str, look: int, *, label: str = "") -> str:
    """A close-up of one form of one part."""
    x, y, r = _PLACES[part]
    return _svg(f"{x - r} {y - r} {2 * r} {2 * r}", label, _FORMS[part][look])
