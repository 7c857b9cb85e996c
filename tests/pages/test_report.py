import re

import pandas as pd
import pytest

from mlcore.data.origin import Files, Origin
from mlcore.rules.ruleset import Decision
from mlcore.runs.jobs import resampling
from mlcore.runs.subject import Subject
from pages.state import data_choice, guiding
from pages.state.correcting import Corrector
from pages.views.shared import verdict_view
from pages.views.shared.report import document
from tests.evaluation.claims import claims
from tests.pages.acts import edit, learn


@pytest.fixture
def visit(server):
    """A run on claims that are held out by year, and whose policy is left out."""
    data = claims().data
    year = (data.aside["noise 0"] + 1992).rename("year")
    table = pd.concat([data.X, data.aside.policy, year, data.Y], axis=1)
    files = Files({"claims.csv": table.to_csv(index=False).encode()}, {})
    origin = Origin(files, {"labels": ["fraud"], "drop": ["policy"]}, by="year")
    key = data_choice.store(server.tab(), Subject.of(origin)).key
    return learn(server.tab({"data": key}))


def report(visit):
    html = document.write(visit.run, visit.editor, visit, is_preview=True)
    return re.sub("<[^>]+>", " ", html.partition("<h1>Appendix")[0].partition("</style>")[2])


def test_the_report_opens_with_the_verdict_the_period_the_cut_off_and_the_groups(visit):
    text = report(visit)
    opening = [
        "Caught",
        "fraud, which ",
        "the latest by &#x27;year&#x27;, of 1996.",
        "others, from 1992 to 1995.",
        "That was chosen on training rows alone, for F1.",
        "Warnings",
        "When a row gets the label",
        "Where policy is collision",
    ]
    places = [text.index(words) for words in opening]
    assert places == sorted(places)
    assert "optimistic" not in text
    assert "Micro" not in text
    assert "not clearly better" not in text
    edit(visit, "add", "IF true THEN fraud")
    assert "the rules are not clearly better" in report(visit)


def test_the_large_figures_say_so_if_they_are_from_training_rows(visit):
    tried = visit.editor.current
    assert "On training rows" not in verdict_view.key_figures(tried)
    no_rows = tried.split.test[:0]
    assert "On training rows" in verdict_view.key_figures(tried.on_rows(no_rows))


def test_a_left_out_columns_other_values_are_listed_only_by_choice(visit):
    assert "liability" not in report(visit)
    visit.breakdown_by = "policy"
    assert "liability" in report(visit)


def test_resampled_runs_have_different_rows_under_dates(visit):
    trials = resampling.resampled(visit.run, 3, visit.owner).trials
    assert len({trial.split.train.tobytes() for trial in trials}) == len(trials)


def test_resampled_runs_are_as_small_as_the_size_that_was_picked(visit):
    edit(visit, "resize", 1)
    assert visit.editor.size == 1
    trials = document.resampled_runs(visit.run, visit.editor, visit.owner).trials
    assert {trial.learner.max_conditions for trial in trials} == {visit.editor.rules.n_conditions}


def test_the_warning_of_optimism_outlasts_an_edit_that_becomes_a_kept_rule(visit):
    edit(visit, "add", "IF amount > 0.97 THEN fraud")
    assert "optimistic: rules were edited by hand." in report(visit)
    guiding.learn_again(visit, visit.run, visit.editor, keeps_edits=True)
    assert visit.run.wait(300)
    assert "optimistic: the guidance keeps rules that a person chose" in report(visit)


def test_a_size_or_a_cut_off_that_was_picked_by_eye_is_warned_of(visit):
    edit(visit, "decide_by", Decision(cut_off=0.9))
    assert "optimistic: the decision was set by hand." in report(visit)
    assert "from a probability of 90%. That was set by hand." in report(visit)
    visit.miss_cost = 10.0
    assert f"against {10 * visit.editor.current.counts('test').present.sum():,} for" in report(
        visit
    )
    edit(visit, "resize", 0)
    assert "the size was picked by eye" in report(visit)


def test_a_failing_customer_is_named_in_the_report_only_by_choice(server):
    data = claims(4000, blind_spot=False).data
    email = pd.Series([f"secret{row % 20}@example.org" for row in range(4000)], name="email")
    table = pd.concat([data.X, email, data.Y.mask(email == "secret3@example.org", 1)], axis=1)
    files = Files({"claims.csv": table.to_csv(index=False).encode()}, {})
    origin = Origin(files, {"labels": ["fraud"], "drop": ["email"]})
    visit = learn(server.tab({"data": data_choice.store(server.tab(), Subject.of(origin)).key}))
    assert "Where email has one of its values, the rules catch" in report(visit)
    assert "secret" not in report(visit)
    visit.breakdown_by = "email"
    assert "Where email is secret3@example.org" in report(visit)


def test_codes_that_look_like_years_can_be_held_out_as_groups(visit):
    Corrector.of(visit).hold_out_by("year")
    assert visit.subject.dates is None
    assert len(set(visit.subject.groups)) == 5
