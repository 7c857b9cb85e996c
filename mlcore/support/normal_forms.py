"""Unicode's normal forms, in a time that is in proportion to a text's length.

The Python export copies `normalize`, so it stands alone and uses only the standard library.
"""

import unicodedata
from itertools import groupby
from typing import Literal


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Return what `unicodedata.normalize` does, but quickly even for a long stack of accents.

    That function orders the accents on a letter by insertion, which takes quadratic time. So it
    is given only short texts, and long ones whose accents are in order already.
    """
    short = 1000  # At this length, the worst text costs about as much by either way.
    if len(text) <= short:
        return unicodedata.normalize(form, text)
    if unicodedata.is_normalized(form, text):  # It stops at the first accent out of order.
        return text
    decomposing: Literal["NFD", "NFKD"] = "NFKD" if "K" in form else "NFD"
    pieces = (text[start : start + short] for start in range(0, len(text), short))
    decomposed = "".join(unicodedata.normalize(decomposing, piece) for piece in pieces)
    if not unicodedata.is_normalized(decomposing, decomposed):  # A stack spans several pieces.
        runs = groupby(decomposed, key=lambda character: unicodedata.combining(character) > 0)
        decomposed = "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
    return unicodedata.normalize(form, decomposed)
