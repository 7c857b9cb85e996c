"""Foreseeing the memory that a run needs. A test holds the factors to what runs really take."""

from math import prod

from mlcore.evolution.consequents import MOST_COMBINATIONS, label_sets
from mlcore.evolution.settings import Settings
from mlcore.evolution.voting.first import MOST_CLASSES
from mlcore.kernels.bitsets import Flags

WEIGHTED_CELL_BYTES = 64
"""For each label of each row: odds, gradients, and sorting them for the pass marks."""
KEPT_SHARE = 0.15
"""About how much of each generation is new to the archive."""


def run_bytes(settings: Settings, Y: Flags, size: int, genome_shape: tuple[int, ...]) -> int:
    """Return about the most that a population of `size` takes, besides the comparisons."""
    n_rows, n_labels = Y.shape
    n_consequents, by_cells = n_labels + MOST_COMBINATIONS, 3 * Y.size
    if settings.voting == "weighted":
        n_consequents, by_cells = 2 * n_labels, WEIGHTED_CELL_BYTES * Y.size
    elif settings.voting == "first":
        n_consequents = min(len(label_sets(Y)[0]), MOST_CLASSES)
        by_cells += 3 * n_rows * n_consequents
    elif settings.consequents == "combinations" and not settings.contains_consequents:
        n_consequents = len(label_sets(Y)[0])
    cover, genome, fitness = n_rows // 8, 4 * prod(genome_shape), 4 * n_consequents
    n_archived = int(KEPT_SHARE * size * settings.generations)
    n_candidates = n_archived * settings.archive + size
    has_selection = settings.final_selection or settings.voting == "weighted"
    return (
        by_cells
        + n_consequents * (3 * cover + n_labels)
        + size * (3 * cover + 4 * genome + 5 * fitness)
        + n_archived * (genome + 300)
        + n_candidates * (2 * cover + genome + (500 if has_selection else 3 * fitness))
    )
