"""Bringing a model up to date with a subject that has new rows."""

from mlcore.evolution.settings import Settings
from mlcore.learners.gc import GCClassifier
from mlcore.learners.update import updating
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.learners.update.rows import UpdateRows
from mlcore.learners.update.updating import Recent
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.subject import Subject


def learn_recent(subject: Subject, learner: GCClassifier, earlier: EarlierModel) -> Recent | None:
    data, train = subject.data, subject.split.train
    return updating.learn_recent(learner, data, train, earlier.is_new, subject.groups)


def updated(
    subject: Subject,
    earlier: EarlierModel,
    offered: RuleSet,
    recent: Recent | None,
    settings: Settings,
) -> RuleSet:
    """Return the new model. `offered` are rules that were learned from all the training rows."""
    rows = UpdateRows(
        subject.data, subject.split.train, earlier.is_new, subject.groups, earlier.rules.columns
    )
    return updating.updated(earlier, offered, recent, rows, settings, subject.guidance(settings))
