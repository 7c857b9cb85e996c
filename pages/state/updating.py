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
from mlcore.support.errors import DataError
from pages.state import data_choice, run_control
from pages.state.parameters import SEED, ChosenSettings
from pages.state.visit import InUse, Visit

NEEDS_OLD_ROWS = (
    "Update learns from the old rows too. Load the data that these rules were made for on the Data "
    "page."
)


def update(visit: Visit, seen: Run | ModelFile, new_rows: Source, options: ReadOptions) -> None:
    """Begin a run on the old and the new rows, whose model is the one on screen, updated.

    A run's old rows are its own. A model file's are the current data.
    """
    if seen is not visit.model_source:  # A second click.
        return
    if (editor := visit.editor) is None:
        raise DataError(NEEDS_OLD_ROWS)
    if isinstance(seen, ModelFile):
        old, learner = visit.subject_to_learn_from(), learner_for(seen.saved)
        old = replace(old, data=editor.learned.data)  # It has all of the model's labels.
        chosen = ChosenSettings().updated(vars(learner.checked()) | {"seed": SEED.default})
    else:
        old, settings = visit.gate.subject_of(seen), seen.record.settings_at(editor.generation)
        chosen = ChosenSettings.of_run(seen.record).updated(vars(settings))
    if seen.owner == visit.owner:
        visit.gate.check_seen(seen)  # The rules to update must be the ones that were on screen.
    is_all_seen = isinstance(seen, ModelFile) and seen.saved.may_have_seen_all_rows
    joined, is_new = old.with_new_rows(new_rows, options, is_all_seen)
    earlier = EarlierModel.of(editor.rules, _refused(editor, seen), joined.data, is_new)
    joined.guidance(chosen.settings)  # It raises, before anything has changed.
    if isinstance(seen, Run) and seen is visit.owned_run and seen.record.is_try:
        run_control.change(visit, seen, Run.keep_try)
    before = InUse.of(visit)
    data_choice.take_data_of_run(visit, joined)
    visit.chosen, visit.is_live = chosen, False
    try:
        run_control.start(visit, visit.run, numbering=editor.numbering, earlier=earlier)
    except DataError:
        before.restore(visit)
        raise
    visit.relearning, visit.before_update = visit.run, before
    visit.new_rows = None  # The rules learn from them, so a check on them would prove nothing.


def _refused(editor: RuleEditor, source: Run | ModelFile) -> list[Rule]:
    """Return the rules that are switched off, and all that was declined in the updates so far."""
    refused = editor.draft.switched_off
    if isinstance(source, Run) and (earlier := source.history.earlier):
        changes = changes_between(earlier.rules, editor.learned.rules)
        refused += [c.after for c in changes if c.after and c.is_declined_in(editor.rules)]
        refused += earlier.refused
    return list(dict.fromkeys(refused))
