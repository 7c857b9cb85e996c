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

# An error lists so many of the rules that can be declined.
MOST_NAMED = 30


def run(arguments: Namespace) -> None:
    inputs = arguments.model, arguments.file, arguments.new, arguments.test
    output = console.writable(arguments.output, *inputs)
    saved = SavedModel.load(arguments.model)
    data, by = reading.dataset_and_by(
        arguments, arguments.file, arguments.test, saved.merged_labels
    )
    if reasons := misfits(saved, data):
        raise DataError(f"{arguments.file} does not fit the model. {reasons[0].sentence}")

    # Join the new rows to the old ones.
    on_old_rows = try_on(saved, data, learning.split(arguments, data, by))
    origin = Origin(Files({}), by=None if by is None else str(by.name))
    old_rows = Subject(origin, on_old_rows.data, on_old_rows.split)
    subject, is_new = old_rows.with_new_rows(
        open_source(arguments.new), reading.file_options(arguments), saved.may_have_seen_all_rows
    )
    console.note([*saved.notices, *reading.notices(subject.data)])

    # Learn from all rows, and from the new ones alone. Both offer changes to the model.
    earlier = EarlierModel.of(on_old_rows.rules, (), subject.data, is_new)
    learner = learning.fitted(learner_for(saved), subject.data, subject.split.train)
    settings = learner.checked()
    from_new_rows = updates.learn_recent(subject, learner, earlier)
    updated = updates.updated(subject, earlier, learner.rules_, from_new_rows, settings)
    changes = changes_between(earlier.rules, updated)
    _check_declined(arguments.decline, changes)
    draft = Draft(updated, subject.data.X, subject.data.Y)
    for number in arguments.decline:
        draft.take_from(earlier.rules, number)

    tried = subject.inspect(draft.rules)
    saved = replace(saved, rules=tried.rules, track_record=record_of(tried, earlier))
    saved = replace(saved, classes=_classes(saved, earlier.rules))
    saved.with_reading_of(data).save(output)

    summary = update_wording.summary(earlier.rules, changes, is_new, tried.rules)
    scores = update_wording.scores(earlier.rules, tried, settings.objective, is_new)
    paragraphs = [f"{summary}\n{scores}"]
    with_all_changes = tried.of(updated)
    for change in changes:
        reason = update_wording.reason(change, earlier.rules, with_all_changes, is_new)
        if change.number in arguments.decline:
            reason += " Declined."
        paragraphs.append(f"{change.number}. {updated.rule_text(change.rule)}\n  {reason}")
    advice = " To refuse a change, give --decline and its number." if changes else ""
    paragraphs.append(f"Saved to {arguments.output}.{advice}")
    console.write("\n\n".join(paragraphs) + "\n")


def _check_declined(numbers: list[int], changes: list[RuleChange]) -> None:
    changed = [change.number for change in changes]
    for number in numbers:
        if number not in changed:
            listed = some([str(each) for each in changed], MOST_NAMED)
            which = f"Those that do: {listed}" if changed else "None does"
            raise DataError(f"Rule {number} does not change, so it cannot be declined. {which}.")


def _classes(saved: SavedModel, earlier: RuleSet) -> list[Any] | None:
    """Return the values that the updated model's `predict` answers with, if it gives one class.

    A new class has no value in the user's own type, so all classes then go by their names.
    """
    if saved.rules.labels == earlier.labels:
        return saved.classes
    if saved.classes and saved.rules.gives_one_class:
        return list(saved.rules.labels)
    return None
