"""Bringing the model in use up to date with a file of new rows."""

from dataclasses import replace

from mlcore.data.options import ReadOptions
from mlcore.data.reading.source import Source
from mlcore.learners.update.changes import changes_between
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.learners.update.updating import learner_for
from mlcore.rules.ruleset import Rule
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.kept_files import ModelFile
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state import data_choice, run_control
from pages.state.parameters import SEED, ChosenSettings
from pages.state.visit import InUse, Visit

NEEDS_OLD_ROWS = (
    "Update learns from the old rows too. Load the data that these rules were made for on the Data "
    "page."
)


def update(visit: Visit, seen: Run | ModelFile, new_rows: Source, options: ReadOptions) -> None:
    """Begin a run on the old and the new rows, whose model is the one on screen, updated."""
    if seen is not visit.model_source:  # A second click.
        return
    editor = visit.editor
    if editor is None:
        raise DataError(NEEDS_OLD_ROWS)
    old_rows, chosen = _old_rows_and_settings(visit, seen, editor)
    if seen.owner == visit.owner:
        visit.gate.check_seen(seen)  # The rules to update must be the ones that were on screen.
    has_seen_all_rows = isinstance(seen, ModelFile) and seen.saved.may_have_seen_all_rows
    joined, is_new = old_rows.with_new_rows(new_rows, options, has_seen_all_rows)
    earlier = EarlierModel.of(editor.rules, _refused_rules(editor, seen), joined.data, is_new)
    joined.guidance(chosen.settings)  # If it does not fit, this raises before anything is changed.

    if isinstance(seen, Run) and seen is visit.owned_run:
        run_control.keep_if_try(visit, seen)
    before = InUse.of(visit)
    data_choice.take_data_of_run(visit, joined)
    visit.chosen = chosen
    visit.is_live = False
    try:
        run_control.start(visit, visit.run, numbering=editor.numbering, earlier=earlier)
    except DataError:
        before.restore(visit)
        raise
    visit.relearning = visit.run
    visit.before_update = before
    visit.new_rows = None  # The rules learn from them, so a check on them would prove nothing.


def _old_rows_and_settings(
    visit: Visit, source: Run | ModelFile, editor: RuleEditor
) -> tuple[Subject, ChosenSettings]:
    """Return what a model was learned from. A file has no rows, so the current data stands in."""
    if isinstance(source, Run):
        settings = source.record.settings_at(editor.generation)
        chosen = ChosenSettings.of_run(source.record).updated(vars(settings))
        return visit.gate.subject_of(source), chosen
    # Unlike the current data, the editor's copy of it has all of the model's labels.
    subject = replace(visit.subject_to_learn_from(), data=editor.learned.data)
    settings = learner_for(source.saved).checked()
    return subject, ChosenSettings().updated(vars(settings) | {"seed": SEED.default})


def _refused_rules(editor: RuleEditor, source: Run | ModelFile) -> list[Rule]:
    """Return the rules that are switched off, and all that were declined in the updates so far."""
    refused = list(editor.draft.switched_off)
    if isinstance(source, Run) and (earlier := source.history.earlier):
        refused += [
            change.after
            for change in changes_between(earlier.rules, editor.learned.rules)
            if change.after and change.is_declined_in(editor.rules)
        ]
        refused += earlier.refused
    return list(dict.fromkeys(refused))
