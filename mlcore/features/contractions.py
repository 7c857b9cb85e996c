"""Spelling terms as the texts do. An apostrophe parts words, but nobody would write `don t`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise

from mlcore.data.words import spaced
from mlcore.support.checking_in import with_check_ins

_AROUND_AN_APOSTROPHE = re.compile(r"\b(\w++)['’](?=(\w+))")
# A word is half of a contraction if this share of its uses is beside an apostrophe. `don` is,
# though some people are called that, and `can` is not.
_NEARLY_ALWAYS = 0.8
# The letters of 'll. In French the part after the apostrophe is longer, and a word in its own
# right.
_LONGEST_ENDING = 2
# Fewer contractions that end alike are better named one by one.
_SMALLEST_FAMILY = 3


class Contractions:
    """The pairs of words that some texts join with an apostrophe."""

    def __init__(self, texts: Iterable[str], word_counts: dict[str, int]) -> None:
        self._pairs: set[tuple[str, ...]] = set()
        times_before: Counter[str] = Counter()
        times_after: Counter[str] = Counter()
        with_apostrophes = (text for text in with_check_ins(texts) if "'" in text or "’" in text)
        pairs = chain.from_iterable(map(_AROUND_AN_APOSTROPHE.findall, with_apostrophes))
        for pair, times in Counter(pairs).items():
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
        self.families = sorted(chain.from_iterable(map(self._family, self._endings)))
        """Terms for the contractions that end alike, such as `*n t` for every negation."""

    def _family(self, ending: str) -> list[str]:
        """Return a term for an ending, if nearly all the words before it end in one letter."""
        last_letters = Counter(stem[-1] for stem, after in self._pairs if after == ending)
        enough = max(_SMALLEST_FAMILY, _NEARLY_ALWAYS * last_letters.total())
        return [f"*{letter} {ending}" for letter, n in last_letters.items() if n >= enough]

    def cuts_a_word(self, term: str) -> bool:
        """Whether a term is like `don`, `t` or `t know`."""
        words = term.split()
        return words[-1] in self._stems or words[0] in self._endings

    def spelt(self, term: str) -> str:
        """Put back a term's apostrophes."""
        words = term.split()
        if term in self.families:
            return "'".join(words)
        text = words[0]
        for pair in pairwise(words):
            text += ("'" if pair in self._pairs else " ") + pair[1]
        return text
