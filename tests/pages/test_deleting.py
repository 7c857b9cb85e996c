"""Deleting hits what the visitor saw, and can be taken back."""

import pytest

from mlcore.runs.stored import GoneError, StaleError
from pages.state import deleting, file_choice
from tests.pages.acts import (
    draw,
    edit,
    learn,
    leave_out,
    listed_runs,
    model_file,
    stored_titles,
    uploaded,
)


@pytest.fixture
def visit(server):
    """A tab with a corrected upload, an edited run on it, and an edited model file."""
    visit = learn(uploaded(server.tab()))
    edit(visit, "switch_off", 0)
    file_choice.take_model(visit, "model.json", model_file())
    edit(visit, "switch_off", 0)
    return leave_out(visit, "colour")


@pytest.mark.parametrize("name", ["run", "upload", "model_file"])
def test_undo_brings_back_what_was_deleted_and_uses_it_again(visit, name):
    thing = getattr(visit, name)
    for _ in range(2):
        deleting.delete(visit, [thing.id])
    assert getattr(visit, name) is None
    assert [entry.title for entry in visit.deletion.entries] == [thing.title]
    deleting.undo(visit, visit.deletion)
    assert (getattr(draw(visit), name), visit.errors, visit.gate.trash()) == (thing, [], [])


def test_what_was_deleted_is_restored_whole_after_a_restart(server, visit):
    query = {"run": visit.run.id, "data": visit.upload.key, "model": visit.model_file.key}
    rules = visit.run.model.editor.rules, visit.model_file.rules
    deleting.delete(visit, [visit.run.id, visit.upload.id, visit.model_file.id])
    server.restart()
    visit = server.tab()
    assert (listed_runs(visit), stored_titles(visit)) == ([], [])
    for entry in visit.gate.trash():
        deleting.restore(visit, entry.id)
    again = server.tab(query)
    assert (again.run.model.editor.rules, again.model_file.rules) == rules
    assert "colour" not in again.subject.data.X


@pytest.mark.parametrize("name", ["run", "upload", "model_file"])
def test_nothing_is_deleted_that_has_changed_since_the_tab_showed_it(server, visit, name):
    other = server.duplicate(visit)
    with other.gate.changing(thing := getattr(other, name)):
        pass
    with pytest.raises(StaleError):
        deleting.delete(visit, [visit.run.id, thing.id])
    assert visit.gate.trash() == []


def test_an_action_on_deleted_data_does_not_reach_the_sample_in_its_place(server, visit):
    other = server.duplicate(visit)
    deleting.delete(visit, [visit.upload.id])
    with pytest.raises(GoneError, match="mixed was deleted"):
        other.drop_lost_things()


def test_a_deleted_runs_number_is_not_given_again(visit):
    deleting.delete(visit, [visit.run.id])
    assert learn(visit).run.title == "Run 2"


def test_emptying_the_trash_spares_what_was_deleted_or_restored_since(visit):
    run_id, upload_id = visit.run.id, visit.upload.id
    deleting.delete(visit, [run_id, model_id := visit.model_file.id])
    deletion = visit.deletion
    deleting.restore(visit, run_id)
    deleting.delete(visit, [upload_id])
    deleting.empty_trash(visit, [run_id, model_id])
    assert [entry.id for entry in [*listed_runs(visit), *visit.gate.trash()]] == [run_id, upload_id]
    visit.deletion = deletion
    with pytest.raises(GoneError, match="for good"):
        deleting.undo(visit, deletion)
