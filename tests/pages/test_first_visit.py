"""The welcome, its example, and starting a run or opening a rule from another page."""

import pytest

from mlcore.data.origin import Origin
from mlcore.rules.text.printing import expression_text
from mlcore.runs.jobs.run import Run
from pages.state import data_choice, file_choice, first_visit, run_control
from pages.state.first_visit import EXAMPLE, is_newcomer
from pages.state.visit import Pick
from tests.pages.acts import draw, learn, model_file, uploaded


def test_the_example_is_what_a_newcomers_first_click_learns(server):
    visit = server.tab()
    first_visit.learn_example(visit, None)
    assert visit.run.wait(300)
    tried = visit.editor.current
    learned = [(expression_text(rule.body), rule.labels) for rule in tried.rules]
    outcomes = tried.outcomes(learned.index((EXAMPLE.conditions, EXAMPLE.labels)), "test")
    assert len(outcomes.right) + len(outcomes.wrong) == EXAMPLE.n_rows
    rows = visit.subject.data.Y.iloc[[*outcomes.right, *outcomes.wrong]]
    assert rows[list(EXAMPLE.labels)].all(axis=1).sum() == EXAMPLE.n_right
    assert not is_newcomer(visit)


def test_the_welcome_survives_a_reload_and_goes_for_good_once_data_is_chosen(server):
    visit = server.reload(server.tab())
    assert is_newcomer(visit)
    opening = visit.subject.origin
    data_choice.take(visit, Origin.of_sample("zoo"))
    assert not is_newcomer(visit)
    data_choice.take(draw(visit), opening)
    assert not is_newcomer(draw(visit))
    assert not is_newcomer(server.tab())
    assert is_newcomer(server.tab(owner="bob"))


@pytest.mark.parametrize("link", [{"sample": "zoo"}, {"generations": "3"}, {"live": "true"}])
def test_whoever_follows_a_link_gets_no_welcome(server, link):
    assert not is_newcomer(server.tab(link))


def test_one_run_is_started_however_often_the_button_is_pressed(server):
    visit = uploaded(server.tab({"generations": "3"}))
    run_control.start(visit, None, paused=True)
    run = visit.run
    assert run.wait(300)
    assert run.paused
    run_control.start_or_resume(visit, run)
    assert visit.run is run
    assert run.wait(300)
    assert run.status == "finished"
    run_control.start_or_resume(
        visit, None
    )  # The second click of a double click, after a quick run.
    assert len(visit.gate.entries(Run)) == 1
    run_control.start_or_resume(visit, run)
    assert visit.run is not run
    assert visit.run.wait(300)


def test_a_model_file_that_gives_way_to_a_run_is_named_and_can_be_taken_up_again(server):
    visit = uploaded(server.tab())
    file_choice.take_model(visit, "mine.json", model_file())
    learn(visit)
    assert visit.model_file is None
    assert "mine.json" in visit.notices[0]
    (key,) = file_choice.stored_models(visit)
    file_choice.take_stored_model(visit, key)
    assert visit.model_file.title == "mine.json"


def test_a_rule_is_opened_past_a_search_and_a_model_file_unless_it_has_gone(server):
    visit = learn(uploaded(server.tab()))
    number = visit.editor.rules.numbers[-1]
    run_control.open_rule(visit, 999)
    assert not visit.is_sent_to_rule
    assert "Rule 999" in visit.notices[0]
    file_choice.take_model(visit, "mine.json", model_file())
    visit.search = "something else"
    run_control.open_rule(visit, number)
    assert (visit.model_source, visit.selected, visit.search) == (visit.run, Pick(number), "")
    assert visit.is_sent_to_rule
