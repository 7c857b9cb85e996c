"""What a visitor does, without a browser."""

from mlcore.runs.editing.editor import Edit
from pages.state import run_control
from tests.runs.making import ORIGIN

CSV = ORIGIN.files.data["mixed.csv"]


def learn(visit, **values):
    run_control.set_values(visit, {"generations": 3} | values)
    run_control.start(visit, visit.run)
    assert visit.run.wait(300)
    return visit


def edit(visit, method, *arguments, seen=None, sets=None):
    def action(editor):
        getattr(editor if method == "resize" else editor.draft, method)(*arguments)

    with visit.telling():
        visit.edit(Edit(seen or visit.editor, action, sets))
