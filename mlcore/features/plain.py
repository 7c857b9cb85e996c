"""What a search for derived columns may look at."""

from typing import NamedTuple

from mlcore.data.encoding import EncodedFeatures
from mlcore.features.vocabulary import Vocabulary
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Flags


class PlainSpace(NamedTuple):
    """The user's columns and their flags, already cut, and the labels."""

    table: EncodedFeatures
    vocabulary: Vocabulary
    holds: Bits
    """The rows of each terminal. Shape (n_terminals, n_words)."""
    Y: Flags
    """Shape (n_rows, n_labels), as has the next."""
    known: Flags
    workers: Workers
