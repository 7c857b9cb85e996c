"""The guidance that a visitor is writing for the current run, and learning again under it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from mlcore.rules.guidance.statements import Guidance, Promise
from mlcore.rules.guidance.text import keep_line, promise_line, with_lines
from mlcore.rules.ruleset import Rule
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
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

    @classmethod
    def of(cls, run: Run, text: str) -> "Notes":
        try:
            settings = replace(run.record.settings, guidance=text)
            return cls(run, text, run.subject.guidance(settings))
        except DataError as error:
            return cls(run, text, Guidance(), error)

    @property
    def is_new(self) -> bool:
        return self.text != (self.run.record.settings.guidance or "")

    def can_obey(self, line: str) -> bool:
        return Notes.of(self.run, line).fault is None


def notes(visit: Visit) -> Notes | None:
    """A model file has none, since it cannot be learned again."""
    if visit.model_file or (run := visit.run) is None:
        return None
    return Notes.of(run, _text(visit, run))


def learned_under(run: Run, generation: int) -> Guidance:
    """Return a generation's guidance. It is empty if a stored run's no longer fits its data."""
    return Notes.of(run, run.record.settings_at(generation).guidance or "").guidance


def _text(visit: Visit, run: Run) -> str:
    if _is_on_runs_files(visit, run):
        return visit.chosen["guidance"] or ""
    digest = visit.gate.subject_of(run).source_digest
    return visit.guidance_by_data.get(digest, run.record.settings.guidance) or ""


def _is_on_runs_files(visit: Visit, run: Run) -> bool:
    return visit.gate.subject_of(run).source_digest == visit.subject.source_digest


def write(visit: Visit, run: Run, text: str) -> None:
    """Guidance is about the run's data, so that becomes the current data again."""
    if run is visit.run:
        if not _is_on_runs_files(visit, run):
            data_choice.take_data_of_run(visit, visit.gate.subject_of(run))
        visit.chosen = visit.chosen.updated({"guidance": text.rstrip() or None})


def add(visit: Visit, run: Run, line: str, in_place_of: Collection[int] = ()) -> None:
    write(visit, run, with_lines(_text(visit, run), line, in_place_of=in_place_of))


def edits_to_keep(written: Notes, editor: RuleEditor) -> list[Rule]:
    """Return the edited and added rules that the guidance does not have as they now are."""
    lines = written.text.split("\n")
    return [r for r in editor.rules if r.edited and keep_line(editor.rules, r) not in lines]


def with_edits(written: Notes, editor: RuleEditor) -> str:
    """Keep the edited rules, and no longer those that were changed or switched off."""
    new, left = edits_to_keep(written, editor), {rule.body for rule in editor.rules}
    gone = [rule for rule in editor.learned.rules if rule.body not in left]
    outdated = [written.guidance.line_keeping(rule) or 0 for rule in gone + new]
    return with_lines(
        written.text, *(keep_line(editor.rules, r) for r in new), in_place_of=outdated
    )


def learn_again(visit: Visit, run: Run, editor: RuleEditor, keeps_edits: bool) -> None:
    """Begin a run that differs from the one on screen in its guidance alone.

    Its model will have the nearest size, and the same decision unless the promises have changed.
    """
    if run is not visit.run:  # A second click.
        return
    written = Notes.of(run, _text(visit, run))
    if keeps_edits and not written.fault:
        written = Notes.of(run, with_edits(written, editor))
        write(visit, run, written.text)
    if written.fault:  # The page shows it beside the text.
        return
    if not written.is_new and not run.record.is_update:  # An update kept other rules than these.
        raise DataError(UNCHANGED)
    label = visit.selected.label
    if run is visit.owned_run:
        visit.gate.check_seen(run)  # The edits to keep must be the ones that were on screen.
        if run.record.is_try:
            run_control.change(visit, run, Run.keep_try)
    run_control.open_run(visit, run)
    write(visit, run, written.text)
    inheritance = editor.inheritance
    if inheritance.is_empty:  # The run may have ended before it could apply what it inherited.
        inheritance = run.record.inheritance
    if _promised(written.guidance) != _promised(learned_under(run, editor.generation)):
        inheritance = inheritance._replace(decision=None)  # It would overrule the new promises.
    run_control.start(
        visit, run, parent=run.id, inheritance=inheritance, numbering=editor.numbering
    )
    visit.miss_cost = None  # The new run's guidance may have another.
    visit.parent, visit.relearning, visit.selected = run, visit.run, Pick(label=label)


def learn_for_cost(visit: Visit, run: Run, editor: RuleEditor, miss_cost: float) -> None:
    """Learn again, with one cost of a miss in place of any that the guidance has."""
    if run is not visit.run:  # A second click.
        return
    promises = Notes.of(run, _text(visit, run)).guidance.promises
    costs = [promise.line for promise in promises if promise.measure == "miss_cost"]
    add(visit, run, promise_line(None, "miss_cost", miss_cost), in_place_of=costs)
    learn_again(visit, run, editor, keeps_edits=True)


def _promised(guidance: Guidance) -> set[Promise]:
    """Return what is promised, on whichever lines."""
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
    """Give up a run that is being learned again or updated, but not its guidance."""
    before = visit.before_update if run.record.is_update else None
    earlier = None if before else parent(visit, run)
    if run is not visit.owned_run or not (before or earlier):
        return
    if not visit.gate.delete([run.id]):  # It has no rules yet, so there is nothing to restore.
        visit.gate.erase(run.id)
    if before:
        before.restore(visit)
    elif earlier:
        run_control.open_run(visit, earlier)
        write(visit, earlier, run.record.settings.guidance or "")
