"""Reading, objecting and learning again."""

import re

import pytest

from mlcore.rules.guidance.text import keep_line
from mlcore.rules.ruleset import Decision
from mlcore.runs.jobs import resampling, rival
from mlcore.runs.storage import recipe
from mlcore.support.errors import DataError
from pages.state import address, guiding, run_control
from pages.views.shared.report import document
from tests.pages.acts import edit, learn
from tests.runs.making import SUBJECT


def again(visit, keeps_edits=True):
    guiding.learn_again(visit, visit.run, visit.editor, keeps_edits)
    assert visit.run.wait(300)
    return visit


@pytest.fixture
def visit(server):
    return learn(server.tab({"sample": "tickets"}))


def test_guidance_survives_a_reload_before_and_after_it_is_learned(server, visit):
    first, text = visit.run.id, "NEVER topic FOR refund\n# Mixed Case"
    guiding.write(visit, visit.run, text)
    visit = server.reload(visit)
    assert (guiding.notes(visit).text, guiding.notes(visit).is_new) == (text, True)
    visit = server.reload(again(visit))
    assert "guidance" not in address.query(visit)
    assert (guiding.notes(visit).text, guiding.notes(visit).is_new) == (text, False)
    assert guiding.parent(visit, visit.run).id == first
    assert repr(text) in recipe.write(visit.run.record, visit.subject, visit.editor)
    guiding.write(visit, visit.run, "")
    assert guiding.notes(server.reload(visit)).text == ""


def test_too_much_guidance_in_a_link_or_the_box_is_refused_and_kept_to_be_shortened(server, visit):
    text, refusal = "NEVER topic\n" * 2000, "Line 1667 of the guidance: .* 20,000 bytes"
    with pytest.raises(DataError, match=refusal):
        learn(server.tab({"sample": "tickets", "guidance": text}, "bo"))
    guiding.write(visit, first := visit.run, text)
    assert again(visit).run is first
    assert re.match(refusal, str(guiding.notes(visit).fault))
    assert guiding.notes(visit).text == text.rstrip()


def test_learning_again_changes_the_guidance_alone_and_once(server, visit):
    first, editor = visit.run, visit.editor
    with pytest.raises(DataError, match="as it was"):
        again(visit)
    run_control.choose_settings(visit, {"population_size": 20, "guidance": "NEVER topic"})
    for _ in range(2):
        guiding.learn_again(visit, first, editor, True)
        assert visit.run.wait(300)
    assert visit.run.record.settings.changes_from(first.record.settings) == {
        "guidance": "NEVER topic"
    }
    assert len(server.store.entries("ann", "run")) == 2


def test_a_mistake_begins_no_run_and_loses_no_text(visit):
    first = visit.run
    guiding.write(visit, first, "NEVER topik")
    notes = guiding.notes(again(visit))
    assert (visit.run, notes.text) == (first, "NEVER topik")
    assert "Did you mean topic" in str(notes.fault)
    with pytest.raises(DataError, match="Line 1"):
        run_control.start(visit, first)


def test_an_edit_of_a_kept_rule_takes_its_place(visit):
    edit(visit, "add", "IF messages > 8 THEN refund")
    rules = again(visit).editor.rules
    assert (
        visit.chosen["guidance"] == keep_line(rules, rules[0]) == "KEEP IF messages > 8 THEN refund"
    )
    edit(visit, "move_threshold", 0, 0, 9)
    assert again(visit).chosen["guidance"] == "KEEP IF messages > 9 THEN refund"
    edit(visit, "switch_off", 0)
    assert again(visit).chosen["guidance"] is None


def test_learning_again_keeps_the_size_and_the_decision(server):
    visit = learn(server.tab({"sample": "tickets"}), voting="weighted")
    edit(visit, "resize", 2)
    edit(visit, "decide_by", Decision("top", k=2))
    n_conditions = visit.editor.rules.n_conditions
    guiding.write(visit, visit.run, "NEVER channel")
    editor = server.reload(again(visit)).editor
    distances = [abs(rules.n_conditions - n_conditions) for rules in editor.sizes[0]]
    assert distances[editor.place] == min(distances) < distances[editor.sizes[1]]
    assert editor.rules.decision == Decision("top", k=2)


def test_a_run_that_is_stopped_takes_the_size_over_too(visit, monkeypatch):
    monkeypatch.setattr("mlcore.runs.jobs.run.GRACE_SECONDS", 10**6)
    monkeypatch.setattr("mlcore.runs.jobs.run.Run._check_limits", lambda run: run.stop())
    edit(visit, "resize", 0)
    guiding.write(visit, visit.run, "NEVER channel")
    assert (again(visit).run.status, visit.editor.size) == ("stopped", 0)


def test_a_run_that_is_given_up_can_be_restored(visit):
    first = visit.run
    guiding.write(visit, first, "NEVER channel")
    guiding.go_back(again(visit), visit.run)
    assert (visit.run, visit.chosen["guidance"]) == (first, "NEVER channel")
    assert [entry.title for entry in visit.gate.trash()] == ["Run 2"]


def test_long_guidance_survives_a_reload_and_stays_out_of_the_address(server, visit):
    text = "\n".join(f"KEEP IF messages > {n} THEN refund" for n in range(200))
    guiding.write(visit, visit.run, text)
    assert guiding.notes(server.reload(visit)).text == text
    assert "KEEP" not in str(address.query(visit))


def test_guidance_stays_with_its_data(visit):
    guiding.write(visit, visit.run, "NEVER topic")
    tickets = visit.subject
    visit.set_data(SUBJECT)
    assert (visit.chosen["guidance"], guiding.notes(visit).text) == (None, "NEVER topic")
    visit.set_data(tickets)
    assert visit.chosen["guidance"] == "NEVER topic"


def test_the_report_has_words_counts_guidance_and_warnings(visit):
    guiding.write(visit, visit.run, "NEVER missing\nrefund RISES WITH messages")
    edit(again(visit), "add", "IF messages < 2 AND channel in {chat, phone} THEN refund")
    assert rival.trying(visit.run).wait(300)
    assert resampling.resampled(visit.run, visit.editor.generation, visit.owner).wait(300)
    report = document.write(visit.run, visit.editor, visit, is_preview=True)
    text, data = re.sub("<[^>]+>", " ", report), visit.subject.data
    held = data.X.join(data.Y).iloc[visit.subject.split.test]
    met = held[(held.messages < 2) & held.channel.isin(["chat", "phone"])]
    counts = f"{met.refund.sum()} of {len(met)} .*?0 of 10"
    assert re.search(f"messages is below 2 and channel is “chat” or “phone”.*?{counts}", text)
    for said in ("10 of 10", "2  refund RISES WITH messages", "against the guidance", "at random"):
        assert said in text
