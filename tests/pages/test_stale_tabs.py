"""A stale or repeated write never replaces newer work, and a tab's own clicks are never stale."""

from dataclasses import replace

import pytest

from mlcore import DataError
from mlcore.data.origin import Files, Origin
from mlcore.runs.jobs.run import Run
from mlcore.runs.stored import StaleError
from pages.state import comparing, data_choice, file_choice, run_control, studying
from pages.state.correcting import Corrector
from tests.pages.acts import (
    CSV,
    draw,
    edit,
    learn,
    leave_out,
    listed_runs,
    model_file,
    stored_titles,
    uploaded,
)
from tests.runs.making import done

REFUSED = b"other,columns\n1.5,red\n2.5,blue\n"


def features(visit):
    return list(visit.subject.data.X)


def test_the_same_file_again_keeps_its_corrections(server):
    visit = leave_out(uploaded(server.tab()), "colour")
    for tab in (visit, server.tab({"sample": "zoo"})):
        assert "colour" not in features(uploaded(tab))
        assert "with your corrections" in tab.notices.pop()
    assert stored_titles(visit) == ["mixed"]


@pytest.mark.parametrize("half", ["shop-train.csv", "shop-test.csv"])
def test_a_half_of_a_pair_again_brings_the_pair_with_its_corrections(server, half):
    leave_out(uploaded(visit := server.tab(), "shop-train.csv"), "colour")
    uploaded(visit, "shop-test.csv", b"".join(CSV.splitlines(keepends=True)[:51]))
    content = visit.subject.origin.files.data[half]
    again = uploaded(server.tab({"sample": "zoo"}), half, content)
    assert (again.upload, len(again.notices)) == (visit.upload, 1)


def test_a_sample_whose_correction_is_taken_back_is_stored_no_longer(server):
    visit = leave_out(server.tab({"sample": "tickets"}), "topic")
    Corrector.of(visit).choose(drop=None)
    assert (visit.subject.origin.is_plain_sample, stored_titles(visit)) == (True, [])


def test_correcting_a_sample_afresh_keeps_its_earlier_corrections(server):
    visit = leave_out(server.tab({"sample": "tickets"}), "topic")
    first = visit.upload.key
    data_choice.take(visit, Origin.of_sample("tickets"))
    leave_out(visit, "channel")
    data_choice.take_stored(visit, first)
    assert ("topic" in features(visit), "channel" in features(visit)) == (False, True)


@pytest.mark.parametrize(
    "action",
    [
        lambda visit: data_choice.hold_out(visit, 0.4, None),
        lambda visit: leave_out(visit, "size"),
        lambda visit: run_control.start(visit, None),
        lambda visit: studying.begin_on_current(visit, "folds", {}),
    ],
)
def test_an_older_tab_neither_undoes_a_correction_nor_learns_without_it(server, action):
    older = uploaded(server.tab())
    newer = leave_out(server.duplicate(older), "colour")
    with pytest.raises(StaleError, match="mixed changed in another tab"):
        action(older)
    assert features(draw(older)) == features(newer) == features(server.reload(newer))


def test_an_earlier_runs_reading_does_not_replace_a_later_one(server):
    visit = learn(uploaded(server.tab()))
    run_control.open_run(leave_out(visit, "colour"), visit.run)
    visit = server.reload(visit)
    assert "colour" in features(visit)
    with pytest.raises(StaleError, match="changed since that run"):
        data_choice.hold_out(visit, 0.4, None)
    data_choice.hold_out(visit, 0.4, None)
    again = server.reload(visit)
    assert ("colour" in features(again), again.subject.origin.share) == (False, 0.4)


def test_a_refused_correction_is_given_up_once_another_tab_has_corrected_the_data(server):
    older = uploaded(server.tab())
    newer = server.duplicate(older)
    Corrector.of(older).choose(kinds={"colour": "number"})
    assert older.refused
    leave_out(newer, "size")
    assert (draw(older).refused, features(older)) == (None, features(newer))


def test_a_mended_half_of_a_pair_takes_the_refused_ones_place(server):
    visit = leave_out(uploaded(server.tab(), "shop-train.csv"), "colour")
    assert uploaded(visit, "shop-test.csv", REFUSED).refused
    subject = uploaded(server.reload(visit), "shop-test.csv").subject
    assert (*map(len, subject.split), "colour" in subject.data.X) == (200, 200, False)
    assert stored_titles(server.tab()) == ["shop"]


def test_a_mended_test_file_takes_the_refused_ones_place(server):
    origin = uploaded(visit := server.tab()).subject.origin
    data_choice.correct(
        visit, replace(origin, files=Files(origin.files.data, {"new.csv": REFUSED}))
    )
    assert visit.refused
    assert [*map(len, uploaded(visit, "new.csv").subject.split)] == [200, 200]


def test_a_test_file_comes_and_goes_with_one_upload_and_the_same_guidance(server):
    visit = learn(uploaded(server.tab()), guidance="NEVER colour")
    origin = visit.subject.origin
    for test in ({"new.csv": CSV}, {}):
        data_choice.correct(visit, replace(origin, files=Files(origin.files.data, test)))
        visit = server.reload(visit)
        assert (visit.chosen["guidance"], stored_titles(visit)) == ("NEVER colour", ["mixed"])
    assert len(visit.gate.trash()) == 1


def test_a_new_half_of_a_pair_leaves_the_old_pair_stored(server):
    visit = uploaded(uploaded(server.tab(), "shop-train.csv"), "shop-test.csv")
    uploaded(visit, "shop-test.csv", b"".join(CSV.splitlines(keepends=True)[:51]))
    assert [*map(len, visit.subject.split)] == [200, 50]
    assert sorted(stored_titles(visit)) == ["shop", "shop (2)"]


def test_two_files_of_one_name_are_not_taken_for_one_data_set(server):
    with pytest.raises(DataError, match=r"Two different files are named 'a\.csv'"):
        data_choice.take_upload(server.tab(), [("a.csv", CSV), ("a.csv", REFUSED)])


def test_two_tabs_on_a_model_file_keep_each_others_edits(server):
    file_choice.take_model(first := uploaded(server.tab()), "model.json", model_file())
    second = server.duplicate(first)
    learned = second.editor
    edit(first, "switch_off", 0)
    edit(second, "switch_off", 1, seen=learned)
    assert "model.json changed in another tab" in second.errors.pop()
    edit(draw(second), "switch_off", 0)
    assert server.reload(first).editor.rules.rules == learned.rules.rules[2:]


def test_the_same_file_again_as_a_model_or_as_rows_keeps_the_models_edits(server):
    file_choice.take_model(visit := uploaded(server.tab()), "model.json", model_file())
    edit(visit, "switch_off", 0)
    file_choice.take_rows(visit, "model.json", model_file())
    file_choice.take_model(visit := server.reload(visit), "model.json", model_file())
    assert (visit.editor.n_edits, visit.new_rows.content) == (1, model_file())


def test_two_tabs_on_a_paused_run_keep_each_others_settings(server):
    run_control.start(first := server.tab(), None, paused=True)
    assert first.run.wait(300)
    second, old_address = server.duplicate(first), {"run": first.run.id, "tournament_size": "9"}
    run_control.choose_settings(first, {"mutation_rate": 0.9})
    with pytest.raises(StaleError):
        run_control.choose_settings(second, {"population_size": 50})
    run_control.choose_settings(draw(second), {"population_size": 50})
    for tab in (draw(first), second, server.tab(old_address)):
        assert vars(tab.chosen.settings) == vars(first.run.record.settings)
        assert (tab.chosen["mutation_rate"], tab.chosen["population_size"]) == (0.9, 50)


def test_an_older_tab_replaces_neither_a_newer_study_nor_newer_choices(server):
    older, newer = (server.tab({"generations": "1"}) for _ in range(2))
    for tab in (older, newer):
        studying.latest(tab, "folds")
        comparing.choices(tab)
    studying.begin_on_current(newer, "folds", {})
    comparing.choose(newer, learners=["constant"])
    with pytest.raises(StaleError):
        studying.begin_on_current(older, "folds", {})
    with pytest.raises(StaleError):
        comparing.choose(older, learners=[])
    with pytest.raises(StaleError, match="Your choices"):
        comparing.begin(older, studying.latest(newer, "folds")[1])
    assert studying.latest(older, "folds") == studying.latest(newer, "folds")
    assert studying.latest(older, "folds")[0].wait(300)


def test_a_tabs_own_clicks_count_though_the_page_has_not_answered(server):
    visit = learn(server.tab({"sample": "tickets"}))
    learned = visit.editor.rules
    edit(visit, "retype", 0, "IF channel = chat AND messages > 1 THEN refund")
    seen = visit.editor
    edit(visit, "move_threshold", 0, 1, 7.0, seen=seen)
    edit(visit, "drop_condition", 0, 0, seen=seen)
    assert str(visit.editor.rules).startswith("IF messages > 7 THEN refund")
    for _ in range(3):
        edit(visit, "undo", seen=seen)
    assert (visit.editor.rules, visit.errors) == (learned, [])


def test_a_replay_leaves_the_panel_with_the_originals_settings(server):
    run_control.start(visit := server.tab({"sample": "tickets"}), None, paused=True)
    done(original := visit.run, "step")
    run_control.choose_settings(visit, {"mutation_rate": 0.9})
    done(original, "step", "stop")
    chosen = visit.chosen
    run_control.replay(visit, original)
    replay = visit.run
    assert replay.wait(300)
    assert (replay.status, replay.record.generation) == ("finished", original.record.generation)
    assert (draw(visit).chosen, chosen["generations"]) == (chosen, None)
    run_control.continue_run(visit, replay, run_control.next_total(visit, replay))
    assert replay.wait(300)
    assert replay.history.state.history == done(original).history.state.history


def test_an_owner_has_one_live_try(server):
    tabs = [server.tab({"live": "true", "generations": str(n)}) for n in range(3)]
    for tab in tabs:
        run_control.follow_live(tab)
        assert tab.run.wait(300)
        if tab is tabs[0]:
            run_control.change(tab, tab.run, Run.keep_try)
    assert [entry.id for entry in listed_runs(tabs[0])] == [tabs[2].run.id, tabs[0].run.id]
    assert (draw(tabs[1]).run, tabs[1].is_live) == (None, False)
