"""Runs on a small uploaded table."""

from mlcore import GCClassifier
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.evolution.settings import Settings
from mlcore.runs.editing.editor import Edit
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Record
from mlcore.runs.storage.importing import read_export
from mlcore.runs.storage.store import Store
from mlcore.runs.subject import Subject
from tests.tables import mixed_table

_X, _Y = mixed_table(200)
ORIGIN = Origin(
    Files({"mixed.csv": _X.join(_Y).to_csv(index=False).encode()}), {"labels": list(_Y)}
)
SUBJECT = Subject(ORIGIN, DATA := ORIGIN.read(), ORIGIN.split(DATA))
TRAINING = DATA.X.iloc[SUBJECT.split.train], DATA.Y.iloc[SUBJECT.split.train]


def record(**settings):
    return Record("Run 1", "gc-k", Settings(**settings), seed=0)


def store_at(home):
    """A store that remembers nothing, as after a restart."""
    return Store(home, Queue(slots=2))


def added(store, owner, record, subject=SUBJECT):
    return store.add(Run(record, subject, store.queue, owner))


def opened(store, run_id):
    return store.open(store.owner_of(run_id), Run, run_id)


def imported(store, owner, content):
    (run := store.add(read_export("run.zip", content, store.queue, owner))).save()
    return run


def replayed(store, original):
    return done(store.add(original.replay()))


def fitted(**settings):
    return GCClassifier(random_state=0, **settings).fit(*TRAINING)


def done(run, *actions):
    """Call some of a run's methods, and wait after each until it rests."""
    for action in actions or ["resume"]:
        getattr(run, action)()
        assert run.wait(300)
    return run


def edited(run, action):
    run.edit(Edit(run.model.editor, action))
    run.save()
    return run


def change_the_product(monkeypatch):
    """Bin and guess as no release does."""
    monkeypatch.setattr("mlcore.features.cuts.MOST_CUTS", 20)
    monkeypatch.setattr("mlcore.features.variables.MOST_CUTS_READ", 3)
    # A new tab opens on the first sample, which is read once, and must be read before the change.
    Origin.of_sample(next(iter(list_samples()))).read()
    monkeypatch.setattr("mlcore.data.reading.training_rows.memorises", lambda *_: None)
    monkeypatch.setattr("mlcore.data.kinds.listings.spelt_lists", lambda ws, *_: [{w} for w in ws])
    monkeypatch.setattr("mlcore.data.kinds.column_reader.ColumnReader._worth_trying", lambda *_: ())
    monkeypatch.setattr("mlcore.data.layout.header._likely_header", lambda top: len(top) - 1)


def rules_of(run):
    return run.model.editor.rules
