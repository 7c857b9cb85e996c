"""Foreseeing the memory that a run needs. A test holds the factors to what runs really take."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from mlcore.evolution import subpopulations
from mlcore.evolution.settings import Settings
from mlcore.evolution.task import Task
from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.features.space import FeatureSpace
from mlcore.rules.voting import VOTING_KINDS
from mlcore.support.memory import check_memory

# About how much of each generation is new to the archive: its newcomers and searched children.
ARCHIVED_SHARE = 0.15
# A symbol takes four bytes, and each genome is kept with those of its two parents.
BYTES_PER_SYMBOL = 4 * 3
# Python's dictionary entries and array headers, for each archived rule.
ARCHIVE_ENTRY_BYTES = 300
# A selector's arrays for each candidate, such as its options and its place in the queue.
SELECTOR_ENTRY_BYTES = 500

_ADVICE = "Use fewer rows or labels, a smaller population, fewer generations, or 'any' voting."


def genome_bytes(phases: Sequence[Settings]) -> int:
    """Return about what a run stores of its population and archive. Each phase has its length."""
    first = phases[0]
    longest_gene = 2 * (first.head_length + 1)
    n_bred = sum(phase.population_size * (phase.expected_generations + 1) for phase in phases)
    n_held = int(max(phase.population_size for phase in phases) + ARCHIVED_SHARE * n_bred)
    return _n_searches(first) * n_held * first.n_genes * longest_gene * BYTES_PER_SYMBOL


def check_run_memory(task: Task, genome_shape: tuple[int, int]) -> None:
    """Refuse a run that would not fit beside its feature space."""
    settings = task.settings
    n_consequents, rows_by_labels = VOTINGS[settings.voting].footprint(task)
    # The bytes of one individual's parts.
    cover = task.n_rows // 8
    genome = BYTES_PER_SYMBOL * prod(genome_shape)
    fitness = 4 * n_consequents

    n_bred = settings.population_size
    if settings.populations == "per_label":
        n_bred = max(n_bred, subpopulations.LEAST_SIZE * task.n_labels)
    n_bred *= _n_searches(settings)
    n_individuals = 2 * n_bred if task.parts.survivors else n_bred
    n_archived = int(ARCHIVED_SHARE * n_bred * settings.expected_generations)
    n_candidates = n_individuals + (n_archived if settings.archive else 0)
    has_selector = settings.final_selection or VOTING_KINDS[settings.voting].has_points

    # The whole numbers count the copies that are alive at once, as of two generations.
    for_consequents = n_consequents * (3 * cover + task.n_labels)
    for_population = n_individuals * (3 * cover + 4 * genome + 5 * fitness)
    for_archive = n_archived * (genome + ARCHIVE_ENTRY_BYTES)
    per_candidate = 2 * cover + genome + (SELECTOR_ENTRY_BYTES if has_selector else 3 * fitness)
    total = rows_by_labels + for_consequents + for_population + for_archive
    check_memory(total + n_candidates * per_candidate, _ADVICE)


def held_bytes(space: FeatureSpace, others: Sequence[Any]) -> int:
    """Add up the arrays of a feature space and of some nested tuples, counting each once."""
    matrix = space.table.matrix
    pending = [matrix.data, matrix.indices, space.comparisons, *others]
    bytes_by_array = {}
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            pending += item
        elif isinstance(item, np.ndarray):
            bytes_by_array[id(item)] = item.nbytes
    return sum(bytes_by_array.values())


def _n_searches(settings: Settings) -> int:
    return 2 if VOTINGS[settings.voting].companion else 1
