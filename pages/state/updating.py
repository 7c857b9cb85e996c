"""Bringing the model in use up to date with a file of new rows."""

from dataclasses import replace

from mlcore.data.options import ReadOptions
from mlcore.data.reading.source import Source
from mlcore.learners.updating import Earlier, learner_for
from mlcore.rules.editing import Version
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.kept_files import ModelFile
from mlcore.support.errors import DataError
from pages.state import data_choice, run_control
from pages.state.parameters import SEED, Chosen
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
        chosen = Chosen().but(vars(learner.checked()) | {"seed": SEED.default})
    else:
        old, settings = visit.gate.subject_of(seen), seen.record.settings_at(editor.generation)
        chosen = Chosen.of(seen.record).but(vars(settings))
    if seen.owner == visit.owner:
        visit.gate.check_seen(seen)  # The rules to update must be the ones that were on screen.
    joined, is_new = old.with_new_rows(new_rows, options)
    joined.guidance(chosen.settings)  # It raises, before anything has changed.
    if isinstance(seen, Run) and seen is visit.own_run and seen.record.is_try:
        run_control.change(visit, seen, Run.keep_try)
    before = InUse.of(visit)
    data_choice.use(visit, joined)
    visit.chosen, visit.is_live = chosen, False
    try:
        earlier = Earlier(_with_all_refused(editor, seen), is_new)
        run_control.start(visit, visit.run, numbering=editor.numbering, earlier=earlier)
    except DataError:
        before.restore(visit)
        raise
    visit.relearning, visit.before_update = visit.run, before


def _with_all_refused(editor: RuleEditor, source: Run | ModelFile) -> Version:
    """Return the rules as they stand. Those that were off before an earlier update stay off."""
    version = editor.draft.version.reserving(editor.numbering.last)
    if not isinstance(source, Run) or (earlier := source.history.earlier) is None:
        return version
    whole = version.whole
    refused = [rule for rule in earlier.version.switched_off if rule.number not in whole.numbers]
    off = *version.off, *(rule.number for rule in refused)
    return replace(version, whole=whole.with_rules([*whole.numbered, *refused]), off=off)
