"""Spelling terms as the texts do. An apostrophe parts words, but nobody would write `don t`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from mlcore.data.words import spaced

_AROUND_AN_APOSTROPHE = re.compile(r"\b(\w++)['’](?=(\w+))")
# A word is half of a contraction if this share of its uses is beside an apostrophe. `don` is,
# though some people are called that, and `can` is not.
_NEARLY_ALWAYS = 0.8
# The letters of 'll. In French the part after the apostrophe is longer, and a word in its own
# right.
_LONGEST_ENDING = 2


class Contractions:
    """The pairs of words that some texts join with an apostrophe."""

    def __init__(self, texts: Iterable[str], word_counts: dict[str, int]) -> None:
        self._pairs: set[tuple[str, ...]] = set()
        times_before: Counter[str] = Counter()
        times_after: Counter[str] = Counter()
        for pair, times in Counter(_AROUND_AN_APOSTROPHE.findall("\n".join(texts))).items():
            words = spaced(" ".join(pair)).split()
            if len(words) == 2:
                self._pairs.add(tuple(words))
                times_before[words[0]] += times
                times_after[words[1]] += times

        def nearly_always(times_there: Counter[str]) -> set[str]:
            return {
                word
                for word, times in times_there.items()
                if times >= _NEARLY_ALWAYS * word_counts.get(word, 0)
            }

        self._stems = nearly_always(times_before)
        self._endings = {
            word for word in nearly_always(times_after) if len(word) <= _LONGEST_ENDING
        }

    def cuts_a_word(self, term: str) -> bool:
        """Whether a term is like `don` or `t know`. A lone `'t` serves for every negation."""
        words = term.split()
        return words[-1] in self._stems or (len(words) > 1 and words[0] in self._endings)

    def spelt(self, term: str) -> str:
        """Put back a term's apostrophes."""
        words = term.split()
        text = f"'{words[0]}" if words[0] in self._endings else words[0]
        for pair in pairwise(words):
            text += ("'" if pair in self._pairs else " ") + pair[1]
        return text
