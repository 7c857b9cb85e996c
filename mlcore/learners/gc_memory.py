"""Foreseeing the memory that a run needs. A test holds the factors to what runs really take."""

from collections.abc import Sequence
from math import prod

from mlcore.evolution.settings import Settings
from mlcore.evolution.task import Task
from mlcore.evolution.voting.kinds import VOTINGS

KEPT_SHARE = 0.15
"""About how much of each generation is new to the archive."""
WITH_PARENTS = 3
"""A genome is kept with those of its two parents."""


def genome_bytes(stretches: Sequence[Settings]) -> int:
    """Return about what a run stores of its population and archive. Each stretch has its length."""
    genome = WITH_PARENTS * 4 * stretches[0].n_genes * 2 * (stretches[0].head_length + 1)
    bred = sum(own.population_size * (own.expected_generations + 1) for own in stretches)
    held = int(max(own.population_size for own in stretches) + KEPT_SHARE * bred)
    return genome * held * (2 if VOTINGS[stretches[0].voting].companion else 1)


def run_bytes(task: Task, size: int, genome_shape: tuple[int, ...]) -> int:
    """Return about the most that a population of `size` takes, besides the comparisons."""
    settings, voting = task.settings, VOTINGS[task.settings.voting]
    n_consequents, by_cells = voting.footprint(task)
    cover, genome, fitness = (
        task.n_rows // 8,
        WITH_PARENTS * 4 * prod(genome_shape),
        4 * n_consequents,
    )
    n_archived = int(KEPT_SHARE * size * settings.expected_generations)
    size *= 1 + settings.survival
    if voting.companion:
        size, n_archived = 2 * size, 2 * n_archived
    n_candidates = n_archived * settings.archive + size
    has_selection = settings.final_selection or voting.always_selects
    return (
        by_cells
        + n_consequents * (3 * cover + len(task.label_rows))
        + size * (3 * cover + 4 * genome + 5 * fitness)
        + n_archived * (genome + 300)
        + n_candidates * (2 * cover + genome + (500 if has_selection else 3 * fitness))
    )
