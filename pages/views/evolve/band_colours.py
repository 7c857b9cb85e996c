"""The colours of the token bands, chosen so that two which touch can be told apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mlcore.runs.jobs.token_bands import Band
from mlcore.support.colours import PALETTE

# A niche has one hue, and the rules that hold it one after another take these opacities in turn.
_OPACITIES = ["C0", "FF", "80", "58"]


def choose(bands: Sequence[Band]) -> dict[int, str]:
    """Return each band's colour, by its signature. The bands are in the order of their stack."""
    touching = _touching(bands)
    hues = _hues_of_niches(bands, touching)
    colours: dict[int, str] = {}  # By the band's place.
    n_in_niche = Counter[int]()
    for place, band in enumerate(bands):
        opacities = _rotated(_OPACITIES, n_in_niche[band.niche])
        n_in_niche[band.niche] += 1
        wanted = [
            hue + opacity
            for hue in _rotated(PALETTE, PALETTE.index(hues[band.niche]))
            for opacity in opacities
        ]
        colours[place] = _first_free(wanted, {colours.get(other) for other in touching[place]})
    return {band.signature: colours[place] for place, band in enumerate(bands)}


def _touching(bands: Sequence[Band]) -> dict[int, set[int]]:
    """Return, by each band's place, the places of those that it touches in any generation.

    A band with no tokens has no height, so the bands on each side of it then touch.
    """
    touching: dict[int, set[int]] = defaultdict(set)
    # Shape (n_bands, n_generations).
    is_held = np.array([band.n_held > 0 for band in bands], bool)
    stacks = {tuple(np.flatnonzero(in_generation).tolist()) for in_generation in is_held.T}
    for stack in stacks:
        for lower, upper in pairwise(stack):
            touching[lower].add(upper)
            touching[upper].add(lower)
    return touching


def _hues_of_niches(bands: Sequence[Band], touching: dict[int, set[int]]) -> dict[int, str]:
    """Give each niche the hue of its number, unless an older niche that it touches has that."""
    neighbours: dict[int, set[int]] = defaultdict(set)
    for place, band in enumerate(bands):
        neighbours[band.niche] |= {bands[other].niche for other in touching[place]}
    hues: dict[int, str] = {}
    for niche in sorted(neighbours):
        taken = {hues.get(other) for other in neighbours[niche]}
        hues[niche] = _first_free(_rotated(PALETTE, niche), taken)
    return hues


def _rotated(colours: Sequence[str], first: int) -> list[str]:
    first %= len(colours)
    return [*colours[first:], *colours[:first]]


def _first_free(colours: Sequence[str], taken: set[str | None]) -> str:
    return next((colour for colour in colours if colour not in taken), colours[0])
