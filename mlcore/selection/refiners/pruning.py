"""The refiner that takes from every candidate the conditions that are there by chance."""

from dataclasses import replace

from mlcore.selection.draft import Draft


def prune_conditions(draft: Draft) -> Draft:
    """The arrays are changed in place, as they are the largest that a selection holds."""
    task, editor, candidates = draft.task, draft.genome_kind.editor, draft.candidates
    if not (task.settings.selects_rules and task.settings.short_rules and editor):
        return draft
    editor.prune(
        candidates.genomes, candidates.pool.covers, candidates.pool.lengths, task.vote_test
    )
    return replace(draft)  # A new draft, since anything chosen from the old one is out of date.
