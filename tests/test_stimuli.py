import io
import re
from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from categorylab.stimuli.grating import grating_svg
from categorylab.stimuli.kinds import KINDS
from categorylab.stimuli.lines import line_svg
from categorylab.stimuli.plankton import PARTS, part_svg, plankton_svg
from categorylab.stimuli.shapes import shapes_svg

ANIMALS = list(product((0, 1), repeat=3))


@pytest.fixture
def grey(open_page):
    """An SVG as the browser draws it at a given width, from 0 (black) to 255."""
    page = open_page(width=1000, height=800)

    def draw(svg, width):
        page.set_content(
            f"<style>svg {{display: block; width: {width}px; height: auto}}</style>{svg}"
        )
        picture = Image.open(io.BytesIO(page.locator("svg").screenshot()))
        return np.asarray(picture.convert("L"), float)

    return draw


@pytest.mark.parametrize(
    "draw",
    [
        lambda label: line_svg(21, "position", label=label),
        lambda label: line_svg(21, "height", label=label),
        lambda label: plankton_svg(0, 1, 0, label=label, highlight="tail"),
        lambda label: part_svg("claw", 1, label=label),
    ],
)
def test_an_image_is_labelled_and_safe_to_inline(draw):
    label = """"><script>alert('Größe & {x}')</script>"""
    root = ElementTree.fromstring(draw(label))
    assert (root.get("role"), root.get("aria-label")) == ("img", label)
    for element in root.iter():
        assert not element.tag.endswith(("style", "script"))
        assert not {"id", "style"} & set(element.attrib)
    assert len(draw("")) < 4000


@pytest.mark.parametrize("value", [5, 21, 50, 95])
def test_a_line_is_drawn_at_its_value(grey, value):
    position = grey(line_svg(value, "position"), 4 * 185)
    assert position.shape == (4 * 110, 4 * 185)
    rows, columns = np.nonzero(position < 60)
    assert (columns.mean() + 0.5) / 4 == pytest.approx(1.85 * value, abs=0.25)
    assert (rows.min(), rows.max()) == (0, 4 * 110 - 1)

    rows, columns = np.nonzero(grey(line_svg(value, "height"), 4 * 185) < 60)
    assert (columns.mean() + 0.5) / 4 == pytest.approx(92.5, abs=0.25)
    assert rows.max() == 4 * 110 - 1
    assert 110 - rows.min() / 4 == pytest.approx(1.1 * value, abs=0.25)


def test_the_grid_has_four_evenly_spaced_lines_each_way(grey):
    picture = grey(line_svg(5, "height"), 4 * 185)
    for strip, expected in ((picture[20], [37, 74, 111, 148]), (picture[:, 20], [22, 44, 66, 88])):
        light_grey = np.flatnonzero((strip > 180) & (strip < 240))
        assert list((light_grey.reshape(4, -1).mean(axis=1) + 0.5) / 4) == expected


def test_on_a_phone_each_part_changes_its_own_place_by_a_like_amount(grey):
    pictures = {animal: grey(plankton_svg(*animal), 280) for animal in ANIMALS}
    changed = {}
    for at, part in enumerate(("eye", "claw", "tail")):
        other = {
            animal: (*animal[:at], 1, *animal[at + 1 :]) for animal in ANIMALS if not animal[at]
        }
        masks = [abs(pictures[a] - pictures[b]) > 100 for a, b in other.items()]
        assert all((mask == masks[0]).all() for mask in masks)
        changed[part] = masks[0]

        ringed = grey(plankton_svg(0, 0, 0, highlight=part), 280)
        ring, inside = np.argwhere(abs(ringed - pictures[0, 0, 0]) > 100), np.argwhere(masks[0])
        assert (ring.min(axis=0) < inside.min(axis=0)).all()
        assert (ring.max(axis=0) > inside.max(axis=0)).all()
    assert not any((a & b).any() for a, b in combinations(changed.values(), 2))
    areas = [mask.sum() for mask in changed.values()]
    assert min(areas) > 400
    assert max(areas) < 2 * min(areas)


@pytest.mark.parametrize("part", PARTS)
def test_a_close_up_shows_the_whole_form(grey, part):
    first, second = (grey(part_svg(part, look), 100) for look in (0, 1))
    assert (abs(first - second) > 100).mean() > 0.05
    for picture in (first, second):
        assert picture[[0, -1]].min() == picture[:, [0, -1]].min() == 255


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: line_svg(101, "position"), "0 to 100"),
        (lambda: line_svg(float("nan"), "height"), "0 to 100"),
        (lambda: line_svg(50, "width"), "position or height"),
        (lambda: plankton_svg(0, -1, 0), "'claw', -1"),
        (lambda: plankton_svg(0, 0, 0, highlight="leg"), "'leg'"),
        (lambda: part_svg("leg", 0), "'leg'"),
    ],
)
def test_what_cannot_be_drawn_is_refused(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


@pytest.mark.parametrize("frequency", [0, 0.37, 1])
def test_a_grating_is_a_gabor_patch_to_within_a_few_grey_levels(grey, frequency):
    drawn = grey(grating_svg(frequency=frequency, orientation=1 / 3), 720)
    y, x = (np.mgrid[:720, :720] - 359.5) / 360
    across = x * np.cos(np.pi / 6) + y * np.sin(np.pi / 6)
    window = np.exp(-4.5 * (x**2 + y**2))
    gabor = 128 + 127 * window * np.cos(np.pi * (4 + 16 * frequency) * across)
    assert np.abs(drawn - gabor).max() < 4


@pytest.mark.parametrize("kind", ["shapes", "plankton"])
def test_every_feature_changes_the_picture_in_grey_and_stays_inside_it(grey, kind):
    draw, features = KINDS[kind]
    for feature in features.keys() - {"hue"}:
        low, high = (grey(draw(**{feature: x}), 240) for x in (0, 1))
        assert (np.abs(low - high) > 60).sum() > 300, feature
    if kind == "shapes":
        for form, count, rotation in product((0, 1), (None, 1), (0, 0.5)):
            large = grey(draw(size=1, border=1, form=form, count=count, rotation=rotation), 240)
            assert min(large[[0, -1]].min(), large[:, [0, -1]].min()) == 255


def test_hue_runs_along_the_axis_that_red_green_blindness_keeps():
    fills = [re.search('fill="#(.{6})"', shapes_svg(hue=step / 4))[1] for step in range(5)]
    blue_over_yellow = [b - (r + g) / 2 for r, g, b in map(bytes.fromhex, fills)]
    assert all(step < -25 for step in np.diff(blue_over_yellow))
