"""`rulescope update`: bring a model up to date with new rows, and list the changes."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from mlcore.commands import console, learning, reading
from mlcore.data.loading import open_source
from mlcore.data.origin import Files, Origin
from mlcore.evaluation.checking.other_data import misfits, try_on
from mlcore.evaluation.checking.records import record_of
from mlcore.evaluation.rule_review import update_wording
from mlcore.learners.update.changes import RuleChange, changes_between
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.learners.update.updating import learner_for
from mlcore.rules.editing import Draft
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs import updates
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
    new_rows, options = open_source(arguments.new), reading.file_options(arguments)
    old = Subject(origin, before.data, before.split)
    subject, is_new = old.with_new_rows(new_rows, options, saved.may_have_seen_all_rows)
    console.note([*saved.notices, *reading.notices(subject.data)])

    model = EarlierModel.of(before.rules, (), subject.data, is_new)
    learner = learning.fitted(learner_for(saved), subject.data, subject.split.train)
    settings = learner.checked()
    recent = updates.learn_recent(subject, learner, model)
    earlier, later = model.rules, updates.updated(subject, model, learner.rules_, recent, settings)
    changes = changes_between(earlier, later)
    tried = subject.inspect(_declining(arguments.decline, changes, earlier, later, subject))
    saved = replace(saved, rules=tried.rules, track_record=record_of(tried, model))
    replace(saved, classes=_classes(saved, earlier)).with_ids_of(data).save(output)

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


def _classes(saved: SavedModel, earlier: RuleSet) -> list[Any] | None:
    """Return what `predict` answers with. If there is a new label, it can only give its name."""
    if saved.rules.labels == earlier.labels:
        return saved.classes
    return list(saved.rules.labels) if saved.classes and saved.rules.gives_one_class else None


def _declining(
    numbers: list[int],
    changes: list[RuleChange],
    earlier: RuleSet,
    later: RuleSet,
    subject: Subject,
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
