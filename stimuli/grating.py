"""A Gabor patch: a sine wave in pixel values, under a Gaussian window, on mid grey."""

import math

from categorylab.stimuli.svg import image

FEATURES = dict.fromkeys(("frequency", "orientation", "contrast"))

_STEPS = 32
_SD = 1 / 3  # of the window, as a share of the patch's radius


def _stops(attributes: list[str]) -> str:
    return "".join(f'<stop offset="{i / _STEPS:g}" {a}/>' for i, a in enumerate(attributes))


def _window(radius: float) -> float:
    """Lowered to end at exactly 0, so that the patch has no rim."""
    rim = math.exp(-0.5 / _SD**2)
    return (math.exp(-0.5 * (radius / _SD) ** 2) - rim) / (1 - rim)


_GREYS = [round(128 + 127 * math.cos(math.pi * i / _STEPS)) for i in range(_STEPS + 1)]
# Gradients are drawn at the screen's own resolution, so no zoom makes bands or moiré. They are
# the same for every patch, so patches on one page may share their ids.
_GRADIENTS = (
    '<linearGradient id="grating-wave" gradientUnits="userSpaceOnUse" x1="0" x2="1" '
    'spreadMethod="reflect">'
    + _stops([f'stop-color="#{f"{grey:02x}" * 3}"' for grey in _GREYS])
    + '</linearGradient><radialGradient id="grating-window">'
    + _stops([f'stop-color="gray" stop-opacity="{1 - _window(i / _STEPS):.3f}"' for i in range(33)])
    + "</radialGradient>"
)


def grating_svg(
    *, frequency: float = 0.5, orientation: float = 0, contrast: float = 1, label: str = ""
) -> str:
    """From 0 to 1: 4 to 20 cycles across, upright to a quarter turn clockwise, 10% to 100%."""
    half_cycle = 120 / (4 + 16 * frequency)
    content = (
        f'<defs>{_GRADIENTS}</defs><rect x="-120" y="-120" width="240" height="240" fill="gray"/>'
        f'<circle r="{119 / half_cycle:.4f}" fill="url(#grating-wave)" '
        f'opacity="{0.1 + 0.9 * contrast:.4f}" '
        f'transform="rotate({90 * orientation:.3f})scale({half_cycle:.4f})"/>'
        '<rect x="-120" y="-120" width="240" height="240" fill="url(#grating-window)"/>'
    )
    return image(content, label, (-120, -120, 240, 240), 'class="grating"')
