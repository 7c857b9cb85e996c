"""What a visitor does, without a browser."""

from functools import cache

from mlcore import GCClassifier
from mlcore.runs.editing.editor import Edit
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.uploads import Upload
from pages.state import address, data_choice, run_control
from pages.state.correcting import Corrector
from tests.runs.making import ORIGIN

CSV = ORIGIN.files.data["mixed.csv"]


@cache
def model_file():
    """A model of `CSV`, as an upload reads it."""
    data = ORIGIN.files.as_found
    model = GCClassifier(generations=3, random_state=0).fit(data.X, data.Y)
    return model.saved_model(model.rules_).to_json()


def draw(visit):
    """Do what a drawing of any page does around it."""
    visit.refresh(visit.page)
    run_control.follow_run(visit)
    address.remember(visit)
    return visit


def uploaded(visit, name="mixed.csv", content=CSV):
    data_choice.take_upload(visit, [(name, content)])
    return visit


def leave_out(visit, column):
    Corrector.of(visit).leave_out([column])
    return visit


def stored_titles(visit):
    return [entry.title for entry in visit.gate.entries(Upload)]


def listed_runs(visit):
    """Draw the Runs page."""
    entries = visit.gate.entries(Run)
    for entry in entries:
        visit.gate.see(entry)
    return entries


def learn(visit, **values):
    run_control.choose_settings(visit, {"generations": 3} | values)
    run_control.start(visit, visit.run)
    assert visit.run.wait(300)
    return visit


def edit(visit, method, *arguments, seen=None):
    def action(editor):
        getattr(editor if method == "resize" else editor.draft, method)(*arguments)

    by_place, source = method not in ("resize", "undo", "redo"), visit.model_source
    seen = seen or visit.editor
    with visit.reporting_errors():
        visit.drop_lost_things()
        visit.edit(source, Edit(seen, action, by_place))
