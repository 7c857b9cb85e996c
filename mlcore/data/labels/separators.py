"""Finding what parts the tags in a column's cells.

Any mark may. The test is whether splitting there leaves far fewer distinct pieces: a few tags make
many different cells, while the parts of class names are about as many as the names.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from mlcore.data.kinds import listings
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, in_full, quoted

_BRACKETS_AND_QUOTES = "()[]{}\"'"
_IN_NAMES = "_-.:\u2019"
"""These join the words of one name, as in card_lost, far more often than they part two."""
# A separator is among a column's commonest marks, and trying each takes a pass over its cells.
_MOST_TRIED = 8


def find_separators(file_name: str, column: str, words: Sequence[str]) -> list[str]:
    """Return the separators of some distinct cells, or none if they are classes."""
    usual = listings.usual_separators(words)
    words = listings.bare_words(words)
    n_unsplit = listings.n_items(words, usual)
    n_left = {mark: listings.n_items(words, [mark]) for mark in other_marks(words)}
    tried = sorted(n_left, key=lambda mark: (n_left[mark], len(mark), mark))
    for mark in tried:
        n_pieces = n_left[mark]
        are_far_fewer = 2 * n_pieces <= n_unsplit
        if are_far_fewer and (mark not in _IN_NAMES or _stand_alone(words, mark)):
            return [mark]
        if n_pieces < n_unsplit and not usual and mark not in _IN_NAMES:
            example = max(words, key=lambda word: word.count(mark))
            raise DataError(
                f"{file_name}: in {in_full(column)}, {quoted(example)} may be one label or "
                f"several. Set the separator: {mark!r} gives {counted(n_pieces, 'label')}, and "
                f"none ('') gives {len(words):,} classes.",
                option="separator",
                column=column,
            )
    # SharePoint writes a;#b. A second mark is one if each piece that it leaves is a tag already.
    # It must also save a third of the tags, so that one C# beside C is not enough.
    tags = listings.distinct_items(words, usual)
    for mark in tried if usual else ():
        pieces = listings.distinct_items(words, [*usual, mark])
        if pieces <= tags and 3 * len(pieces) <= 2 * len(tags):
            return [*usual, mark]
    return usual


def other_marks(words: Sequence[str]) -> list[str]:
    """Return the unusual marks worth trying: those that part some cells more often than others.

    The # of C# parts nothing.
    """
    marks = [
        character
        for character, _ in Counter("".join(words)).most_common()
        if unicodedata.category(character)[0] not in "LMN"
        and character not in listings.USUAL_SEPARATORS + _BRACKETS_AND_QUOTES
    ]
    marks = marks[:_MOST_TRIED]
    marks += [f" {mark} " for mark in marks if not mark.isspace()]  # As in CI/CD / ui.
    return [
        mark
        for mark in marks
        if len({word.strip(mark.strip() or mark).count(mark) for word in words}) > 1
    ]


def _stand_alone(words: Sequence[str], mark: str) -> bool:
    """Whether most of the pieces are whole cells too."""
    pieces = listings.distinct_items(words, [mark])
    return 2 * len(pieces.intersection(words)) >= len(pieces)
