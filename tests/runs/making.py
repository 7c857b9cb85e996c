"""Runs on a small uploaded table."""

from mlcore import GCClassifier
from mlcore.data.origin import Files, Origin
from mlcore.evolution.settings import Settings
from mlcore.runs.record import Record
from mlcore.runs.run import Subject
from tests.tables import mixed_table

_X, _Y = mixed_table(200)
ORIGIN = Origin(
    Files({"mixed.csv": _X.join(_Y).to_csv(index=False).encode()}), {"labels": list(_Y)}
)
SUBJECT = Subject(ORIGIN, DATA := ORIGIN.read(), ORIGIN.split(DATA))
TRAINING = DATA.X.iloc[SUBJECT.split.train], DATA.Y.iloc[SUBJECT.split.train]


def record(**settings):
    return Record("", "gc-k", Settings(**settings), seed=0)


def fitted(**settings):
    return GCClassifier(random_state=0, **settings).fit(*TRAINING)


def done(run, *actions):
    """Call some of a run's methods, and wait after each until it rests."""
    for action in actions or ["resume"]:
        getattr(run, action)()
        assert run.wait(300)
    return run


def rules_of(run):
    return run.latest.tried.rules
