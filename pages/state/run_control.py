"""What a visitor does to runs: open, begin, steer, continue or replay one.

In live mode each change of a setting begins a new run, called a *try*. The next try replaces it,
unless it has been kept.
"""

import re
from collections.abc import Callable
from typing import Any

from mlcore.evolution.edition import EDITION
from mlcore.evolution.settings import SHAPING
from mlcore.evolution.stopping import ending
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.rules.numbering import Numbering
from mlcore.runs.jobs.memory_limit import check_run
from mlcore.runs.jobs.run import OTHER_VOTING, Run
from mlcore.runs.record import Inheritance, Record
from mlcore.runs.storage.importing import read_export
from pages.state import data_choice
from pages.state.parameters import DECLARED, MOST_GENERATIONS, ChosenSettings
from pages.state.visit import PACES, USUAL_PACE, Pick, Visit

MORE_GENERATIONS = 10  # What Continue offers a run that has ended as it was meant to.


def pace(visit: Visit) -> float:
    """Return the least seconds that a generation should take."""
    return 0.0 if visit.is_live else PACES[visit.pace]


def previous_record(visit: Visit) -> Record | None:
    """Return the run before the current one, if both learned from the same rows."""
    previous = visit.previous_record
    if previous and visit.run and previous.rows_checksum == visit.run.record.rows_checksum:
        return previous
    return None


def is_on_current_data(visit: Visit, run: Run) -> bool:
    """Whether a run has the current data, with the same rows held out."""
    return visit.gate.subject_of(run).has_rows_of(visit.subject)


def is_on_current_files(visit: Visit, run: Run) -> bool:
    """Whether a run's data comes from the current files, however they were read or split."""
    return visit.gate.subject_of(run).source_digest == visit.subject.source_digest


def needing_restart(chosen: ChosenSettings, run: Run) -> list[str]:
    """Return the titles of the chosen settings that differ from a run's, and are fixed in it."""
    of_run = ChosenSettings.of_run(run.record)
    fixed = (*SHAPING, "learner", "seed")
    return [DECLARED[name].title for name in fixed if of_run[name] != chosen[name]]


# Opening a run.


def open_run(visit: Visit, run: Run) -> None:
    """Make a run the current one, with its data and its settings."""
    data_choice.take_data_of_run(visit, visit.gate.subject_of(run))
    visit.set_run(run)
    visit.chosen = ChosenSettings.of_run(run.record)
    visit.previous_record = None
    visit.is_live = False
    if not run.over:
        visit.pace = next(name for name, seconds in PACES.items() if seconds == run.pace)
    if run is visit.owned_run:
        visit.notices += run.repairs
        run.repairs = []


def open_rule(visit: Visit, number: int) -> None:
    """Make the Rules page open on one of the current run's rules, given by its `Rule.number`."""
    _set_model_file_aside(visit)
    editor = visit.editor
    listed = editor.draft.version.whole.numbered if editor else ()
    if any(rule.number == number for rule in listed):
        visit.selected = Pick(number=number)
        visit.search = ""
        visit.is_sent_to_rule = True
    else:
        visit.notices.append(f"Rule {number} is no longer among this run's rules.")


def _set_model_file_aside(visit: Visit) -> None:
    """Let the run take an open model file's place, and say how to get the file back."""
    if file := visit.model_file:
        visit.model_file = None
        visit.notices.append(
            f"Rules and Predict now use the run, and not {file.title}. That file is kept: to go "
            "back to it, choose it under Your rules, on the Rules page."
        )


def import_run(visit: Visit, name: str, content: bytes) -> None:
    """Store an exported run as one of the owner's, and open it."""
    visit.gate.check_room(len(content))
    run = visit.gate.add(read_export(name, content, visit.gate.queue, visit.owner))
    run.save()
    open_run(visit, run)


def replay(visit: Visit, original: Run) -> None:
    """Begin a run that repeats another, at a pace that can be watched."""
    run = _admit(visit, original.replay())
    run.pace = PACES[USUAL_PACE]
    run.resume()
    open_run(visit, run)
    visit.previous_record = original.record
    if original.record.search != EDITION:
        visit.notices.append(
            "The search has changed since the original was made, so the rules may differ."
        )


# Beginning a run.


def start(
    visit: Visit,
    on_screen: Run | None,
    paused: bool = False,
    parent: str = "",
    inheritance: Inheritance | None = None,
    numbering: Numbering | None = None,
    earlier: EarlierModel | None = None,
) -> None:
    """Begin a run with the chosen settings. It ends the current one, and replaces a live try.

    `on_screen` is the run that the page showed. With `paused`, the new one pauses after one step.
    Learn again gives the `parent` run's id, and its model's `inheritance` and `numbering`. Update
    gives the `earlier` model, and its `numbering`.
    """
    if visit.run is not on_screen and visit.run is not None:  # A second click.
        return
    chosen = visit.chosen
    old = visit.owned_run
    subject = visit.subject_to_learn_from()
    subject.guidance(chosen.settings)  # It raises if the guidance does not fit the data.
    replaced = old if old and old.record.is_try and visit.is_live else None
    record = Record(
        name=replaced.record.name if replaced else _next_name(visit),
        learner=chosen["learner"],
        settings=chosen.settings,
        seed=chosen["seed"],
        is_try=visit.is_live,
        parent=parent,
        inheritance=inheritance or Inheritance(),
        numbering=numbering or Numbering(),
        is_update=earlier is not None,
    )
    run = _admit(visit, Run(record, subject, visit.gate.queue, visit.owner))
    run.history.earlier = earlier
    if old and record.is_try:
        run.history.build_on(old.history)
    # Whoever learns again or updates is on the Rules page, and waits only for the result.
    run.pace = 0.0 if parent or earlier else pace(visit)
    if old:  # It leaves first, to make room in the queue.
        old.give_up(OTHER_VOTING)
        if replaced:
            old.pause()
        else:
            old.stop()
    if paused:
        run.step()
    else:
        run.resume()

    # A try that was cut short is no fair comparison, so the one before it stays in view.
    if visit.run and (visit.run.state == "finished" or not replaced):
        visit.previous_record = visit.run.record
    if earlier is None:  # An update is the file's next version, so it rightly takes its place.
        _set_model_file_aside(visit)
    visit.set_run(run)
    if replaced:
        visit.gate.erase(replaced.id)
    if record.is_try:
        _delete_other_tries(visit, run)


def start_or_resume(visit: Visit, on_screen: Run | None) -> None:
    """Have a run going on the current data: the one that is under way, or else a new one."""
    run = visit.owned_run
    if run is None or run.over or not is_on_current_data(visit, run):
        start(visit, on_screen)
    elif run.paused:
        send_command(visit, run, Run.resume)


def follow_live(visit: Visit) -> None:
    """In live mode, begin a try unless the current run is the one that the settings ask for."""
    run = visit.run
    is_as_asked = (
        run is not None
        and is_on_current_data(visit, run)
        and not needing_restart(visit.chosen, run)
        and vars(run.record.settings) == vars(visit.chosen.settings)
    )
    if visit.is_live and not is_as_asked:
        start(visit, run)


def _admit(visit: Visit, run: Run) -> Run:
    """Add a run to the owner's things, or raise if the server has no memory or disk for it."""
    check_run(run.record)
    visit.gate.check_room()
    return visit.gate.add(run)


def _next_name(visit: Visit) -> str:
    """Return "Run N", with the next number. A deleted run may come back, so it keeps its one."""
    titles = (entry.title for entry in [*visit.gate.entries(Run), *visit.gate.trash()])
    numbers = (
        int(match[1]) for title in titles if (match := re.fullmatch(r"Run (\d{1,9})", title))
    )
    return f"Run {1 + max(numbers, default=0)}"


def _delete_other_tries(visit: Visit, latest: Run) -> None:
    """An owner has one try. Another tab may be showing an earlier one, so that can be restored."""
    for entry in visit.gate.entries(Run):
        if entry.record and entry.record.is_try and entry.id != latest.id:
            visit.gate.delete([entry.id], regardless=True)


# Steering a run.


def send_command(visit: Visit, run: Run, command: Callable[[Run], None]) -> None:
    """Resume, step, pause or stop a run. That undoes nobody's work, so even a stale tab may."""
    visit.gate.check_owner(run)
    command(run)


def change(visit: Visit, run: Run, method: Callable[..., None], *arguments: Any) -> None:
    """Call a method of `Run` that changes it, unless another tab has changed it first."""
    with visit.gate.changing(run):
        method(run, *arguments)


def keep_if_try(visit: Visit, run: Run) -> None:
    """Make a live try a run for good, so that the next one does not replace it."""
    if run.record.is_try:
        change(visit, run, Run.keep_try)


def keep_generation(visit: Visit, run: Run, generation: int | None) -> None:
    """Make a generation's rules the run's model, or with None the latest."""
    # Working out the rules may take long, so it is done before the run is locked.
    run.look(run.record.generation if generation is None else generation)
    change(visit, run, Run.keep, generation)


def share(visit: Visit, run: Run, is_shared: bool) -> None:
    # To stop sharing is safe whatever has changed, and must never be refused.
    with visit.gate.changing(run, regardless=not is_shared):
        run.share(is_shared)


def choose_settings(visit: Visit, values: dict[str, Any]) -> None:
    """Change some of the chosen settings. A run that is going takes them too, if it can."""
    chosen = visit.chosen.updated(values)
    if run := _run_to_steer(visit, chosen):
        with visit.gate.changing(run):
            run.change(**vars(chosen.settings))
    visit.chosen = chosen


def follow_run(visit: Visit) -> None:
    """Copy the run's settings to the chosen ones, since another tab may have changed them."""
    run = visit.owned_run
    if run is None or visit.run_settings is None:
        return
    before = vars(visit.run_settings)
    visit.run_settings = run.record.settings
    values = vars(visit.run_settings)
    if not _run_to_steer(visit, visit.chosen):
        # The panel holds choices for the next run, which only a real change may overwrite.
        values = {name: value for name, value in values.items() if value != before[name]}
    visit.chosen = visit.chosen.updated(values)


def next_total(visit: Visit, run: Run) -> int | None:
    """Return the generation that Continue would take a run to, or None: until it stops itself."""
    wanted = visit.chosen["generations"]
    if ending(wanted, run.record.progress) is None:  # The chosen setting lets it go further.
        return wanted
    return min(run.record.generation + MORE_GENERATIONS, MOST_GENERATIONS)


def continue_run(visit: Visit, run: Run, total: int | None) -> None:
    """Let a run that is over go on to `total` generations, under the chosen settings if it can."""
    chosen = visit.chosen.updated({"generations": total})
    values = {"generations": total} if needing_restart(visit.chosen, run) else vars(chosen.settings)
    with visit.gate.changing(run):
        run.change(**values)
        run.settle_numbers()
    visit.chosen = chosen
    visit.relearning = None
    run.pace = pace(visit)
    run.give_up(OTHER_VOTING)
    run.resume()


def _run_to_steer(visit: Visit, chosen: ChosenSettings) -> Run | None:
    """Return the current run if it is going, and can take all of some settings as it goes."""
    run = visit.owned_run
    if run is None or run.over or visit.is_live:
        return None
    if not is_on_current_data(visit, run) or needing_restart(chosen, run):
        return None
    return run
