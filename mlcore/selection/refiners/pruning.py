"""The refiner that takes from every candidate the conditions that are there by chance."""

from dataclasses import replace

from mlcore.rules.voting import VOTING_KINDS
from mlcore.selection.draft import SelectionDraft


def prune_conditions(draft: SelectionDraft) -> SelectionDraft:
    """The arrays are changed in place, as they are the largest that a selection holds."""
    task, editor, candidates = draft.task, draft.genome_kind.editor, draft.candidates
    if not (task.settings.selects_rules and task.settings.short_rules and editor):
        return draft
    if VOTING_KINDS[task.settings.voting].is_ordered and task.outcome != "classes":
        _, task = task.by_label_set()  # A condition may matter only for one label of a rule's set.
    pool = candidates.pool
    editor.prune(candidates.genomes, pool.covers, pool.lengths, task.vote_test)
    return replace(draft)  # A new draft, since anything chosen from the old one is out of date.
