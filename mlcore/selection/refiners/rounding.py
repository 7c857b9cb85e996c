"""The refiner that moves every candidate's thresholds to round numbers."""

from dataclasses import replace

from mlcore.selection.draft import SelectionDraft


def round_thresholds(draft: SelectionDraft) -> SelectionDraft:
    """The arrays are changed in place, as they are the largest that a selection holds."""
    editor, candidates = draft.genome_kind.editor, draft.candidates
    if not (draft.task.parts.round_thresholds and editor):
        return draft
    editor.round_thresholds(candidates.genomes, candidates.pool.covers, draft.task.vote_test)
    return replace(draft)  # A new draft, since anything chosen from the old one is out of date.
