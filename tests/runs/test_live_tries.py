"""A live try builds on the one before, and must learn what a run from scratch does."""

from dataclasses import replace

import pytest

from mlcore.evolution.settings import PARAMETERS, Settings
from mlcore.learners import gc_trainer
from mlcore.learners.gc_trainer import Trainer
from mlcore.runs.jobs.curve_filling import fill_curve
from mlcore.runs.storage import run_files
from tests.runs.making import added, done, opened, record, rules_of, store_at

SMALL = {"generations": 3, "population_size": 60}


def a_try(store, earlier=None, seed=0, **settings):
    run = added(store, "local", replace(record(**SMALL | settings), is_try=True, seed=seed))
    if earlier:
        run.history.build_on(earlier.history)
    return done(run)


def other_value(name):
    parameter, usual = PARAMETERS[name], getattr(Settings(**SMALL), name)
    if name == "guidance":
        return "NEVER size"
    if parameter.choices:
        return next(choice for choice in parameter.choices if choice != usual)
    if isinstance(usual, bool):
        return not usual
    return usual / 2 + 0.2 if isinstance(usual, float) else (usual or 2) + 1


CHANGES = [("any", name) for name in PARAMETERS]
CHANGES += [("weighted", name) for name in ("max_conditions", "objective", "final_selection")]


@pytest.mark.parametrize(("voting", "name"), CHANGES)
def test_a_try_learns_what_it_would_have_from_scratch(voting, name, tmp_path):
    store, changed = store_at(tmp_path), {"voting": voting, name: other_value(name)}
    built, fresh = a_try(store, a_try(store, voting=voting), **changed), a_try(store, **changed)
    assert built.state == fresh.state == "finished"
    assert rules_of(built) == rules_of(fresh)
    assert built.history.state.history == fresh.history.state.history
    assert vars(built.record.settings_at(0)) == vars(fresh.record.settings_at(0))


def test_another_seed_breeds_again_but_prepares_nothing(tmp_path, monkeypatch):
    store = store_at(tmp_path)
    first, fresh = a_try(store), a_try(store, seed=1)
    monkeypatch.setattr(gc_trainer, "build_space", lambda *_, **__: 1 / 0)
    built = a_try(store, first, seed=1)
    assert built.history.state.history == fresh.history.state.history != first.history.state.history


def test_another_size_breeds_nothing_and_its_curve_is_filled_in(tmp_path, monkeypatch):
    store = store_at(tmp_path)
    first = a_try(store)
    monkeypatch.delattr(Trainer, "step")
    smaller = a_try(store, first, max_conditions=2)
    assert rules_of(smaller).n_conditions <= 2 < rules_of(first).n_conditions
    assert fill_curve(smaller, "local").wait(300)
    assert list(smaller.record.curve("rules")) == [0, 1, 2, 3]
    assert rules_of(opened(store_at(tmp_path), smaller.id)) == rules_of(smaller)


def test_a_try_gets_its_track_record_when_it_is_kept_or_exported(tmp_path):
    def has_track_record(**options):
        content = run_files.pack(run, **options)[run_files.MODEL].content()
        return run_files.read_model(lambda _: content, "it").track_record is not None

    run = a_try(store_at(tmp_path))
    assert (has_track_record(), has_track_record(for_export=True)) == (False, True)
    run.keep_try()
    assert has_track_record()
