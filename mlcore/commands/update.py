"""`rulescope update`: bring a model up to date with new rows, and list the changes."""

from argparse import Namespace
from dataclasses import replace

from mlcore.commands import console, learning, reading
from mlcore.data.loading import open_source
from mlcore.data.origin import Files, Origin
from mlcore.evaluation import update_wording
from mlcore.evaluation.checking.inputs import record_of
from mlcore.evaluation.other_data import misfits, try_on
from mlcore.learners.update_rows import UpdateRows
from mlcore.learners.updating import Change, changes_between, learner_for, updated
from mlcore.rules.editing import Draft, Version
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from mlcore.support.messages import some


def run(arguments: Namespace) -> None:
    inputs = arguments.model, arguments.file, arguments.new, arguments.test
    output = console.writable(arguments.output, *inputs)
    saved = SavedModel.load(arguments.model)
    data, by = reading.dataset_and_by(arguments, arguments.file, arguments.test)
    origin = Origin(Files({}), by=None if by is None else str(by.name))
    if found := misfits(saved, data):
        raise DataError(f"{arguments.file} does not fit the model. {found[0].sentence}")
    before = try_on(saved, data, learning.split(arguments, data, by))
    old, earlier = Subject(origin, before.data, before.split), before.rules
    subject, is_new = old.with_new_rows(open_source(arguments.new), reading.file_options(arguments))
    console.note([*saved.notices, *reading.notices(subject.data)])

    learner, train = learner_for(saved), subject.split.train
    offered, settings = learning.fitted(learner, subject.data, train).rules_, learner.checked()
    rows = UpdateRows(subject.data, train, is_new, subject.groups, offered.columns)
    later = updated(Version(earlier), offered, rows, settings, subject.guidance(settings))
    changes = changes_between(earlier, later)
    tried = subject.inspect(_declining(arguments.decline, changes, earlier, later, subject))
    # A new class has no value among the old ones.
    classes = saved.classes if later.labels == earlier.labels else None
    replace(saved, rules=tried.rules, classes=classes, track_record=record_of(tried)).save(output)

    lines = [
        update_wording.summary(earlier, changes, is_new, tried.rules),
        update_wording.scores(earlier, tried, settings.objective, is_new),
    ]
    for change in changes:
        reason = update_wording.reason(change, earlier, tried.of(later), is_new)
        declined = " Declined." if change.number in arguments.decline else ""
        lines += ["", f"{change.number}. {later.rule_text(change.rule)}", f"  {reason}{declined}"]
    advice = " To refuse a change, give --decline and its number." if changes else ""
    console.write("\n".join([*lines, "", f"Saved to {arguments.output}.{advice}", ""]))


def _declining(
    numbers: list[int], changes: list[Change], earlier: RuleSet, later: RuleSet, subject: Subject
) -> RuleSet:
    draft, changed = Draft(later, subject.data.X, subject.data.Y), [c.number for c in changes]
    for number in numbers:
        if number not in changed:
            which = (
                f"Those that do: {some(list(map(str, changed)), 30)}" if changed else "None does"
            )
            raise DataError(f"Rule {number} does not change, so it cannot be declined. {which}.")
        draft.take_from(earlier, number)
    return draft.rules
