"""Choosing the words, word beginnings and phrases that rules may look for in a text."""

import numpy as np
from numpy.typing import NDArray

from mlcore.data.phrases import Phrases

FEWEST_ROWS, MOST_TERMS = 2, 5000


def choose_terms(phrases: Phrases, Y: NDArray[np.bool_]) -> list[str]:
    words = phrases.words[1:]
    counts = np.diff(phrases.covers(words).indptr)
    commonest = np.argsort(-counts, kind="stable")[:MOST_TERMS]
    return [words[place] for place in commonest if counts[place] >= FEWEST_ROWS]
