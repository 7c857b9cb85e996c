"""The guidance that a visitor is writing for the current run, and learning again under it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mlcore.rules.guidance import Guidance
from mlcore.rules.guidance_text import keep_line, with_lines
from mlcore.rules.ruleset import Rule
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.editing.guidance_check import checked_guidance
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from pages.state import run_control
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
            return cls(run, text, checked_guidance(settings, run.subject.data))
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


def _text(visit: Visit, run: Run) -> str:
    files, learned = run.subject.origin.files.digest, run.record.settings.guidance
    is_current = visit.subject.origin.files.digest == files
    return (visit.chosen["guidance"] if is_current else visit.set_aside.get(files, learned)) or ""


def write(visit: Visit, run: Run, text: str) -> None:
    """Guidance is about the run's data, so that becomes the current data again."""
    if run is visit.run:
        visit.subject = run.subject
        follow_data(visit)
        visit.chosen = visit.chosen.but({"guidance": text.rstrip() or None})


def add(visit: Visit, run: Run, line: str, in_place_of: Collection[int] = ()) -> None:
    write(visit, run, with_lines(_text(visit, run), line, in_place_of=in_place_of))


def follow_data(visit: Visit) -> None:
    """Set the guidance aside while other files are chosen."""
    files = visit.subject.origin.files.digest
    if visit.files_guided not in ("", files):
        visit.set_aside[visit.files_guided] = visit.chosen["guidance"]
        visit.chosen = visit.chosen.but({"guidance": visit.set_aside.pop(files, None)})
    visit.files_guided = files


def edits_to_keep(own: Notes, editor: RuleEditor) -> list[Rule]:
    """Return the edited and added rules that the guidance does not have as they now are."""
    lines = own.text.split("\n")
    return [r for r in editor.rules if r.edited and keep_line(editor.rules, r) not in lines]


def with_edits(own: Notes, editor: RuleEditor) -> str:
    """Keep the edited rules, and no longer those that were changed or switched off."""
    new, left = edits_to_keep(own, editor), {rule.body for rule in editor.rules}
    gone = [rule for rule in editor.learned.rules if rule.body not in left]
    outdated = [own.guidance.line_keeping(rule) or 0 for rule in gone + new]
    return with_lines(own.text, *(keep_line(editor.rules, r) for r in new), in_place_of=outdated)


def learn_again(visit: Visit, run: Run, editor: RuleEditor, keeps_edits: bool) -> None:
    """Begin a run that differs from the one on screen in its guidance alone."""
    if run is not visit.run:  # A second click.
        return
    own = Notes.of(run, _text(visit, run))
    if keeps_edits and not own.fault:
        own = Notes.of(run, with_edits(own, editor))
        write(visit, run, own.text)
    if own.fault:  # The page shows it beside the text.
        return
    if not own.is_new:
        raise DataError(UNCHANGED)
    label = visit.selected.label
    if run is visit.own_run and run.record.is_try:
        run.save(for_good=True)
    run_control.take_up(visit, run)
    write(visit, run, own.text)
    run_control.start(visit, run, parent=run.id)
    visit.parent, visit.selected = run, Pick(label=label)


def parent(visit: Visit, run: Run) -> Run | None:
    """Return the run that this one was learned again from, unless that has gone."""
    if not (visit.parent and visit.parent.id == run.record.parent):
        visit.parent = None
        with suppress(DataError):
            visit.parent = visit.store.open(run.record.parent, visit.owner)
    return visit.parent if visit.parent and visit.parent.is_open_to(visit.owner) else None


def go_back(visit: Visit, run: Run) -> None:
    """Give up a run that is being learned again, but not its guidance."""
    if run is visit.own_run and (earlier := parent(visit, run)):
        run_control.take_up(visit, earlier)
        write(visit, earlier, run.record.settings.guidance or "")
        visit.store.delete(visit.owner, run.id)
