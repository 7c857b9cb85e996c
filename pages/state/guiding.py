"""The guidance that a visitor is writing for the current run, and learning again under it.

The text is one of the chosen settings. It names the columns and labels of the run's data, so while
other data is the current, it waits in `visit.guidance_by_data`.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.guidance.statements import Guidance, Promise
from mlcore.rules.guidance.text import keep_line, promise_line, read_guidance, with_lines
from mlcore.rules.ruleset import Rule
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Inheritance
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_GUIDANCE_BYTES
from pages.state import data_choice, run_control
from pages.state.visit import Pick, Visit

UNCHANGED = "The guidance is as it was, so the rules would be too. Add or change a line first."


class Notes(NamedTuple):
    """The guidance as it stands on the page, which the run may not have learned under yet."""

    run: Run
    text: str
    guidance: Guidance
    """Empty if there is a `fault`."""
    fault: DataError | None = None
    """Why the text cannot be used on the run's data."""

    @classmethod
    def of(cls, run: Run, text: str) -> "Notes":
        try:
            guidance = run.subject.guidance(replace(run.record.settings, guidance=text))
        except DataError as error:
            return cls(run=run, text=text, guidance=Guidance(), fault=error)
        return cls(run=run, text=text, guidance=guidance)

    @property
    def is_new(self) -> bool:
        """Whether it differs from what the run learned under."""
        return self.text != (self.run.record.settings.guidance or "")

    def can_obey(self, line: str) -> bool:
        """Whether the run's learner would accept this line by itself."""
        return Notes.of(self.run, line).fault is None


def notes(visit: Visit) -> Notes | None:
    """Return the current run's guidance. A model file has none: it cannot be learned again."""
    if visit.model_file or visit.run is None:
        return None
    return Notes.of(visit.run, _text(visit, visit.run))


def learned_under(run: Run, generation: int) -> Guidance:
    """Return a generation's guidance. It is empty if a stored run's no longer fits its data."""
    return Notes.of(run, run.record.settings_at(generation).guidance or "").guidance


def promised_by(saved: SavedModel) -> Guidance:
    """Return the promises that a model file was learned under, and no other statements.

    Each line is read alone, since the others may name values that were trimmed from the file.
    """
    text = saved.settings.get("guidance")
    if not isinstance(text, str):
        return Guidance()
    promises: list[Promise] = []
    for number, line in enumerate(text[:MAX_GUIDANCE_BYTES].split("\n"), 1):
        with suppress(DataError):
            statement = read_guidance(line, saved.rules)
            promises += (promise._replace(line=number) for promise in statement.promises)
    return Guidance(promises=promises)


def _text(visit: Visit, run: Run) -> str:
    """Return the guidance that has been written so far for a run's data."""
    if run_control.is_on_current_files(visit, run):
        return visit.chosen["guidance"] or ""
    digest = visit.gate.subject_of(run).source_digest
    return visit.guidance_by_data.get(digest, run.record.settings.guidance) or ""


def write(visit: Visit, run: Run, text: str) -> None:
    """Replace the guidance. It is about the run's data, so that becomes the current data again."""
    if run is not visit.run:  # A late click.
        return
    if not run_control.is_on_current_files(visit, run):
        data_choice.take_data_of_run(visit, visit.gate.subject_of(run))
    visit.chosen = visit.chosen.updated({"guidance": text.rstrip() or None})


def add(visit: Visit, run: Run, line: str, in_place_of: Collection[int] = ()) -> None:
    """Add a line to the guidance, and remove the lines with the numbers `in_place_of`."""
    write(visit, run, with_lines(_text(visit, run), line, in_place_of=in_place_of))


def edits_to_keep(written: Notes, editor: RuleEditor) -> list[Rule]:
    """Return the edited and added rules for which the guidance has no KEEP line yet."""
    lines = written.text.split("\n")
    return [
        rule for rule in editor.rules if rule.edited and keep_line(editor.rules, rule) not in lines
    ]


def with_edits(written: Notes, editor: RuleEditor) -> str:
    """Return the guidance with a KEEP line for each edited rule, and none for what it replaced."""
    edited = edits_to_keep(written, editor)
    bodies = {rule.body for rule in editor.rules}
    removed = [rule for rule in editor.learned.rules if rule.body not in bodies]
    line_numbers = (written.guidance.line_keeping(rule) for rule in removed + edited)
    outdated = [number for number in line_numbers if number]
    new_lines = [keep_line(editor.rules, rule) for rule in edited]
    return with_lines(written.text, *new_lines, in_place_of=outdated)


def learn_again(visit: Visit, run: Run, editor: RuleEditor, keeps_edits: bool) -> None:
    """Begin a run that differs from the one on screen in its guidance alone."""
    if run is not visit.run:  # A second click.
        return
    written = Notes.of(run, _text(visit, run))
    if keeps_edits and not written.fault:
        written = Notes.of(run, with_edits(written, editor))
        write(visit, run, written.text)
    if written.fault:  # The page shows it beside the text.
        return
    # An update held on to an earlier model's rules, so learning afresh does give other ones.
    if not written.is_new and not run.record.is_update:
        raise DataError(UNCHANGED)
    if run is visit.owned_run:
        visit.gate.check_seen(run)  # The edits to keep must be the ones that were on screen.
        run_control.keep_if_try(visit, run)

    open_label = visit.selected.label
    run_control.open_run(visit, run)  # This restores its settings, and its old guidance too.
    write(visit, run, written.text)
    inheritance = _inheritance(written, editor)
    run_control.start(
        visit, run, parent=run.id, inheritance=inheritance, numbering=editor.numbering
    )
    visit.parent = run
    visit.relearning = visit.run
    visit.selected = Pick(label=open_label)
    visit.miss_cost = None  # The new run's guidance may have another.


def _inheritance(written: Notes, editor: RuleEditor) -> Inheritance:
    """Return the size and the decision that the next run's model takes over from this one."""
    inheritance = editor.inheritance
    if inheritance.is_empty:  # The run may have ended before it could apply what it inherited.
        inheritance = written.run.record.inheritance
    old_guidance = learned_under(written.run, editor.generation)
    if _promises(written.guidance) != _promises(old_guidance):
        return inheritance._replace(decision=None)  # It would overrule the new promises.
    return inheritance


def learn_for_cost(visit: Visit, run: Run, editor: RuleEditor, miss_cost: float) -> None:
    """Learn again, with one cost of a miss in place of any that the guidance has."""
    if run is not visit.run:  # A second click.
        return
    promises = Notes.of(run, _text(visit, run)).guidance.promises
    cost_lines = [promise.line for promise in promises if promise.measure == "miss_cost"]
    add(visit, run, promise_line(None, "miss_cost", miss_cost), in_place_of=cost_lines)
    learn_again(visit, run, editor, keeps_edits=True)


def _promises(guidance: Guidance) -> set[Promise]:
    """Return the promises without their line numbers, so that moving a line changes nothing."""
    return {promise._replace(line=0) for promise in guidance.promises}


def parent(visit: Visit, run: Run) -> Run | None:
    """Return the run that this one was learned again from, unless that has gone."""
    if not run.record.parent:
        return None
    try:
        if visit.parent is None or visit.parent.id != run.record.parent:
            visit.parent = visit.gate.open_run(run.record.parent)
        visit.gate.check(visit.parent)
    except DataError:
        visit.parent = None
    return visit.parent


def go_back(visit: Visit, run: Run) -> None:
    """Cancel a run begun by Learn again or Update, and return to what was in use before it."""
    if run is not visit.owned_run:
        return
    if run.record.is_update and visit.before_update:
        _discard(visit, run)
        visit.before_update.restore(visit)
    elif earlier := parent(visit, run):
        _discard(visit, run)
        run_control.open_run(visit, earlier)
        write(visit, earlier, run.record.settings.guidance or "")  # What was typed is not lost.


def _discard(visit: Visit, run: Run) -> None:
    is_in_trash = visit.gate.delete([run.id])
    if not is_in_trash:  # It has no rules yet, so there would be nothing to restore.
        visit.gate.erase(run.id)
