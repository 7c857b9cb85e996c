"""What a run shows of its generations: their scores, their tokens, and its rules' origins."""

import numpy as np
import pytest

from mlcore.data.origin import Origin
from mlcore.rules.text.printing import expression_text
from mlcore.runs.jobs import curve_filling, token_bands
from mlcore.runs.jobs.pacing import Pacer
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import Run
from mlcore.runs.subject import Subject
from tests.runs.making import SUBJECT, added, done, edited, opened, record, rules_of, store_at


def new_run(subject=SUBJECT, **settings):
    return Run(record(**settings), subject, Queue(slots=1))


def sample(key):
    return Subject.of(Origin.of_sample(key))


@pytest.fixture
def hurried(monkeypatch):
    """Runs score only their first generation and their last, and count as watched afterwards."""
    monkeypatch.setattr(Pacer, "look_if_affordable", lambda *_: None)
    monkeypatch.setattr(curve_filling, "WATCH_SECONDS", 600)


def filled(run):
    if filler := curve_filling.fill_curve(run, run.owner):
        assert filler.wait(300)
    return run


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_a_filled_curve_is_that_of_a_run_scored_at_each_step(voting, hurried, tmp_path):
    run = done(added(store_at(tmp_path), "local", record(voting=voting, generations=5)))
    assert list(run.record.curve("test_micro_f1")) == [0, 5]
    before = rules_of(run), run.record.kept, run.revision, run.seconds, run.status

    stepped = done(new_run(voting=voting, generations=5), *["step"] * 6)
    assert filled(run).record.progress == stepped.record.progress
    assert (rules_of(run), run.record.kept, run.revision, run.seconds, run.status) == before
    assert opened(store_at(tmp_path), run.id).record.progress == stepped.record.progress
    for each in run, stepped:
        each.change(generations=7)
    assert rules_of(done(run)) == rules_of(done(stepped))


def test_filling_finds_a_first_steep_climb_in_few_steps():
    scored = record()
    scored.progress = [{} for _ in range(33)]

    def score(generation):
        scored.progress[generation]["train_micro_f1"] = 0.8 if generation else 0.3

    for generation in 0, 32:
        score(generation)
    order = []
    while (generation := curve_filling.most_telling_gap(scored)) is not None:
        order.append(generation)
        score(generation)
    assert order[:5] == [16, 8, 4, 2, 1]
    assert sorted(order) == list(range(1, 32))


def test_no_curve_is_filled_that_nobody_looks_at_or_an_earlier_release_began(hurried, monkeypatch):
    run = done(new_run(generations=4))
    run.record.search -= 1
    assert list(filled(run).record.curve("rules")) == [0, 4]
    run.record.search += 1
    monkeypatch.setattr(curve_filling, "WATCH_SECONDS", 0)
    assert list(filled(run).record.curve("rules")) == [0, 4]
    monkeypatch.setattr(curve_filling, "WATCH_SECONDS", 600)
    assert len(filled(run).record.curve("rules")) == 5


@pytest.mark.parametrize(
    ("key", "voting"), [("zoo", "any"), ("zoo", "first"), ("care", "weighted"), ("banking", "any")]
)
def test_every_rule_of_every_size_has_an_origin(key, voting, hurried):
    run = done(new_run(sample(key), voting=voting, generations=2))
    sizes, _ = run.history.sizes_of(2)
    origins = run.history.origins_at(2)
    found = [origins.of(rule) for rules in sizes for rule in rules]
    assert all(origin.causes for origin in found)
    assert {origin.causes for origin in found if not origin.was_bred} <= {("selection",)}


def test_evolution_gets_no_credit_for_the_single_conditions_of_a_scorecard(hurried):
    run = done(new_run(sample("zoo"), voting="weighted", generations=2))
    origins = run.history.origins_at(2)
    single = [rule for rule in rules_of(run) if rule.n_conditions == 1]
    assert {origins.of(rule).causes for rule in single} == {("selection",)}


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_a_rule_has_the_same_birth_in_the_list_as_on_its_band(voting, hurried):
    run = done(new_run(sample("tickets"), voting=voting, generations=8))
    run.history.sizes_of(8)
    listed = run.history.origins_at(8)
    pairs = [
        (listed[text], band.origin)
        for consequent in run.history.consequents()
        for band in run.history.competition(consequent).bands
        if (text := expression_text(band.body)) in listed and listed[text].was_bred
    ]
    assert pairs
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


def test_a_rule_that_was_not_learned_says_who_gave_it():
    kept, typed = "KEEP IF size > 13.3 THEN", "IF size < 2.1 THEN"
    label = SUBJECT.data.Y.columns[0]
    run = done(new_run(guidance=f"{kept} {label}", generations=1))
    edited(run, lambda editor: editor.draft.add(f"{typed} {label}"))
    origins = run.history.origins_at(1)
    causes = {expression_text(rule.body): origins.of(rule).causes for rule in rules_of(run)}
    assert (causes["size > 13.3"], causes["size < 2.1"]) == (("guidance",), ("edit",))


@pytest.mark.parametrize(
    "settings",
    [{}, {"voting": "weighted"}, {"voting": "first"}, {"contains_consequents": False}],
    ids=str,
)
def test_bands_hold_what_the_population_held(settings, hurried):
    """Tokens are handed out again row by row, from each generation's population as it was bred."""
    run, expected = new_run(generations=3, **settings), []
    for _ in range(4):
        search = done(run, "step").history.trainer().token_search
        population, place = search.population, int(search.voting.labels.any(axis=1).argmax())
        fitness = np.where(population.wins[place], population.fitness[:, place], 0)
        covers, tokens = (
            np.unpackbits(bits.view(np.uint8), axis=-1)
            for bits in (population.covers, search.voting.positives[place])
        )
        held = {}
        for row in np.flatnonzero(tokens):
            if (bids := fitness * covers[:, row]).any():
                holder = int(population.signatures[bids.argmax()])
                held[holder] = held.get(holder, 0) + 1
        expected.append(held)

    consequent = tuple(SUBJECT.data.Y.columns[search.voting.labels[place]])
    assert consequent in run.history.consequents()
    contest = run.history.competition(consequent)
    assert all(expected)
    assert expected == [
        {band.signature: band.n_held[n] for band in contest.bands if band.n_held[n]}
        for n in contest.generations
    ]
    assert contest.n_unheld.tolist() == [tokens.sum() - sum(held.values()) for held in expected]


def test_a_parity_of_five_ends_in_sixteen_bands_that_are_rules_of_the_model(hurried):
    run = done(new_run(sample("rooms")))
    contest = run.history.competition(("dark",))
    in_model = token_bands.find_in_model(contest, run.model.editor.current)

    by_number = {rule.number: rule for rule in rules_of(run).numbered}
    lasting = [band for band in contest.bands if band.n_held[-1] and band.signature in in_model]
    assert len({in_model[band.signature].number for band in lasting}) == 16
    for band in lasting:
        number, relation = in_model[band.signature]
        assert by_number[number].labels == ("dark",)
        assert (relation == "the same") == (by_number[number].body == band.body)
    assert not any(band.n_held[0] for band in contest.bands if band.signature in in_model)
    assert any(band.succeeds_its_parent for band in contest.bands)
    assert len(contest.bands) == token_bands.MOST_BANDS
    assert contest.held_by_others.any()


def test_a_band_about_one_word_is_part_of_the_rule_that_lists_it(hurried):
    run = done(new_run(sample("banking"), generations=10))
    contest = run.history.competition(("transfer_payment_deposit",))
    in_model = token_bands.find_in_model(contest, run.model.editor.current)
    by_number = {rule.number: rule for rule in rules_of(run).numbered}
    (band,) = (b for b in contest.bands if expression_text(b.body) == "text contains top")
    number, relation = in_model[band.signature]
    assert relation == "part of"
    assert band.body in by_number[number].body.terms


def test_tokens_are_stored_and_follow_a_change_of_consequents(tmp_path):
    run = done(added(store_at(tmp_path), "local", record(generations=3)), "step", "step")
    *_, label_set = run.history.consequents()
    assert len(label_set) > 1
    run.change(consequents="single")
    done(run)

    history = opened(store_at(tmp_path), run.id).history
    assert history.competition(label_set).generations == [0, 1]
    label, *_ = history.consequents()
    stored, bred = history.competition(label), run.history.competition(label)
    assert stored.generations == [0, 1, 2, 3]
    assert [(b.body, b.n_held.tolist()) for b in stored.bands] == [
        (b.body, b.n_held.tolist()) for b in bred.bands
    ]
