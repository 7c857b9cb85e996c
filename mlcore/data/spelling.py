"""Words with and without the differences that do not matter.

The Python export copies `tidy` and `spell`, so they use the standard library alone.
"""

import re

from mlcore.support.normal_forms import normalize


def tidy(word: str) -> str:
    """Remove the differences that nobody can see."""
    if not word.isascii():
        word = normalize("NFC", word).replace("\xa0", " ").strip("\u200b\ufeff")
    return word.strip()


def fold(name: str) -> str:
    """Remove the differences of case and spacing too."""
    return re.sub(r"[\s_]+", " ", normalize("NFKC", name).casefold()).strip()


def spell(value: object) -> str:
    """A typed value as a person would write it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e18:
        return str(int(value))
    return value if isinstance(value, str) else str(value).removesuffix(" 00:00:00")
