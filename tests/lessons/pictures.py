"""Reading a lesson's picture as a student sees it."""

import re
from functools import cache

import numpy as np
import pytest

from mlcore.lessons import garden
from pages.views.learn.catalogue import LESSONS

each_seed = pytest.mark.parametrize("seed", garden.SEEDS)


@cache
def picture(key, **changes):
    lesson = LESSONS[key]
    return lesson.draw(**{control.name: control.default for control in lesson.controls} | changes)


def words(html):
    return re.sub(r"<[^>]*>", "", html)


def verdict(key, **changes):
    return words(picture(key, **changes).verdict)


def painted(svg, across):
    """Return for each layer of `drawing.tiles` which of the `garden.tiles` it paints."""
    tiles, layers = garden.tiles(across), []
    for path in re.findall(r'<path d="(.*?)"', svg):
        is_painted = np.zeros(len(tiles), bool)
        for strip in re.findall(r"M([\d.]+) ([\d.]+)h([\d.]+)v([\d.]+)", path):
            left, down, width, height = map(float, strip)
            top = garden.SIDE - down
            is_painted |= garden.Box(left, left + width, top - height, top).holds(tiles).to_numpy()
        layers.append(is_painted)
    return layers
