"""Scripts that put no spaces between their words, such as Chinese, Japanese and Thai.

To `words.py`, a whole clause of these is one word. So their terms are short runs of *pieces*,
which may stand anywhere inside a word. A piece is a character, with the marks that belong to it.
"""

import re

_IDEOGRAPHS = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KANA = "\u3040-\u30ff\uff66-\uff9f"
_THAI_LAO_BURMESE_KHMER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_ALL = _IDEOGRAPHS + _KANA + _THAI_LAO_BURMESE_KHMER

IDEOGRAPH = re.compile(f"[{_IDEOGRAPHS}]")
UNSPACED = re.compile(f"[{_ALL}]")

_PIECE = re.compile(
    rf"""
    [เ-ไເ-ໄ]?                   # A Thai or Lao vowel that is written before its consonant.
    (?=\w)[{_ALL}]
    (?: [\u1039\u17d2]\w        # A Burmese or Khmer consonant that is stacked under it.
      | [^\w\s]                 # Inside a word, only accents and vowel signs are not \w.
      | [ะาำະາຳ]                # Thai and Lao vowels that are written after it.
      | [ゃゅょっャュョッァィゥェォー]  # Kana that only change the sound before them.
    )*
    | (?=\w)[^{_ALL}\s]+        # A number, or a word of another script, stays whole.
    """,
    re.VERBOSE,
)


def in_pieces(text: str) -> str:
    """Turn a `spaced` text into one whose words are the pieces of its unspaced words.

    An empty word follows each of those, so that no run of pieces leaves its word.
    """
    # Asking about ASCII takes no time, and spares most texts a search of each word.
    unspaced_words = [] if text.isascii() else filter(UNSPACED.search, text.split())
    return " " + "  ".join(" ".join(_PIECE.findall(word)) for word in unspaced_words) + " "
