"""The refiner that offers a scorecard every single condition.

A small scorecard is mostly made of those, and evolution keeps only the few that won tokens.
"""

from dataclasses import replace

import numpy as np

from mlcore.evolution.lineage import selection_birth
from mlcore.features.vocabulary import NO_LITERAL
from mlcore.kernels.bitsets import count_rows
from mlcore.rules.voting import VOTING_KINDS
from mlcore.selection.draft import SelectionDraft


def add_single_conditions(draft: SelectionDraft) -> SelectionDraft:
    task, kind = draft.task, draft.genome_kind
    has_points = VOTING_KINDS[task.settings.voting].has_points
    if not (task.parts.greedy_rules and has_points and kind.editor):
        return draft
    comparisons = kind.space.comparisons
    terminals = np.arange(len(comparisons.literal))
    # Points may be for or against, so one side of each comparison is enough: the smaller.
    n_holding = count_rows(comparisons.holds)
    n_known = count_rows(comparisons.known)[comparisons.known_of]
    rules = np.full((len(terminals), kind.shape[0]), NO_LITERAL)
    rules[:, 0] = 2 * terminals + (2 * n_holding > n_known)
    # Evolution gets no credit for breeding what is offered anyway.
    bred, offered = draft.candidates, selection_birth(kind.shape)
    births = [
        offered if length == 1 else birth
        for birth, length in zip(bred.births, bred.pool.lengths.tolist(), strict=True)
    ]
    draft = replace(draft, candidates=bred._replace(births=births))
    return draft.with_new_rules(kind.editor.conjunctions(list(rules)))
