"""An action applies to what was on screen, once, and a run has one model."""

import pytest

from mlcore.rules.expressions import conditions
from mlcore.runs.storage.gate import Gate
from pages.state import address, run_control
from tests.pages.acts import edit, learn
from tests.runs.making import done


def test_an_edit_of_rules_that_have_changed_is_refused(server):
    first = learn(server.tab())
    second = server.tab(address.query(first))
    seen, learned = second.editor, second.editor.rules
    edit(first, "switch_off", 0)
    for tab, said in [(first, "The rules have changed"), (second, "Run 1 changed in another tab")]:
        edit(tab, "switch_off", 0, seen=seen)
        assert said in tab.errors.pop()
        assert tab.editor.rules.rules == learned.rules[1:]
    assert seen.rules is learned


def test_several_moves_of_a_threshold_may_be_on_their_way_but_never_reach_another_rule(server):
    visit = learn(server.tab({"sample": "tickets"}))
    edit(visit, "retype", 0, "IF messages > 1 THEN refund")
    seen = visit.editor
    for value in (2.0, 3.0):
        edit(visit, "move_threshold", 0, 0, value, seen=seen)
    assert (next(conditions(visit.editor.rules[0].body)).value, visit.errors) == (3, [])
    edit(visit, "switch_off", 0)
    before = visit.editor.rules
    edit(visit, "move_threshold", 0, 0, 4.0, seen=seen)
    assert (visit.editor.rules, len(visit.errors)) == (before, 1)


def test_an_edit_during_a_run_holds_the_generation_that_was_on_screen(server):
    visit = server.tab({"generations": "4"})
    run_control.start(visit, None, paused=True)
    assert visit.run.wait(300)
    seen = visit.editor
    done(visit.run, "step", "step")
    edit(visit, "switch_off", 0, seen=seen)
    done(visit.run)
    assert (visit.editor.generation, visit.editor.rules.rules) == (0, seen.rules.rules[1:])


def test_a_second_click_on_start_begins_no_second_run(server):
    visit = server.tab({"generations": "1"})
    for _ in range(2):
        run_control.start(visit, None)
        assert visit.run.wait(300)
    assert len(server.store.entries("ann", "run")) == 1


def test_a_deleted_run_is_let_go_by_every_tab(server):
    first = learn(server.tab())
    second = server.tab(address.query(first))
    server.store.delete("ann", first.run.id)
    edit(second, "switch_off", 0)
    assert (second.run, set(second.errors)) == (None, {"Run 1 was deleted or replaced."})
    assert server.store.entries("ann", "run") == []


def test_the_list_has_the_model_at_its_size(server):
    visit = learn(server.tab())
    edit(visit, "resize", 1)
    editor, again = visit.editor, server.reload(visit)
    server.restart()
    (entry,) = server.store.entries("ann", "run")
    assert len(editor.rules) == entry.record.figures["rules"] < len(editor.sizes[0][-1])
    assert entry.record.figures["test_micro_f1"] == editor.current.score("micro_f1", "test")
    assert Gate(server.store, "ann").model_of(entry.id).rules == again.editor.rules == editor.rules


@pytest.mark.parametrize("way", ["replay", "continue"])
def test_a_kept_generation_and_its_edits_stay_the_model(server, way):
    visit = learn(server.tab())
    visit.run.keep(0)
    edit(visit, "switch_off", 0)
    kept, visit = visit.editor.rules, server.reload(visit)
    if way == "replay":
        run_control.replay(visit, visit.run)
    else:
        run_control.continue_run(visit, visit.run, 5)
    assert visit.run.wait(300)
    assert (visit.editor.generation, visit.editor.rules) == (0, kept)
    visit.run.keep(None)
    assert (visit.editor.generation, visit.editor.n_edits) == (visit.run.record.generation, 0)
    visit.run.keep(0)
    assert visit.editor.rules == kept


def test_each_step_can_be_undone_and_redone_after_a_restart(server):
    visit, versions = learn(server.tab()), []
    for _ in range(3):
        versions.append(visit.editor.rules)
        edit(visit, "switch_off", 0)
    versions.append(visit.editor.rules)
    for method, expected in [("undo", 2), ("undo", 1), ("undo", 0), ("redo", 1), ("redo", 2)]:
        edit(visit := server.reload(visit), method)
        assert visit.editor.rules == versions[expected]
    edit(visit, "switch_on", 0)
    assert visit.editor.draft.n_undone == 0


def test_a_run_takes_all_of_the_chosen_settings_or_none(server):
    visit = server.tab()
    run_control.start(visit, None, paused=True)
    run_control.choose_settings(visit, {"n_genes": 2, "population_size": 50})
    run_control.choose_settings(visit, {"mutation_rate": 0.9})
    assert run_control.needing_restart(visit.chosen, visit.run) == ["Genes"]
    assert vars(visit.run.record.settings) == vars(server.tab(owner="bo").chosen.settings)
    run_control.choose_settings(visit, {"n_genes": 8})
    assert vars(visit.run.record.settings) == vars(visit.chosen.settings)
