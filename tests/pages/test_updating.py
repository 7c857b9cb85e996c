"""Updating the model in use with a file of new rows, and what rules are called afterwards."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from mlcore.data.options import ReadOptions
from mlcore.data.reading.source import Source
from mlcore.learners.update.changes import changes_between
from mlcore.rules.numbering import Numbering
from mlcore.runs.storage import run_files
from mlcore.support.errors import DataError
from pages.state import file_choice, guiding, run_control, updating
from tests.pages.acts import edit, learn, uploaded


def month(first, n_rows, heavy_is_late=True):
    """Synthetic parcels. A far one is late, and a heavy one too, unless that has ended."""
    random = np.random.default_rng(first)
    km, kg, worth = random.integers(0, 100, (3, n_rows))
    table = {"parcel_id": [f"P-{first + n}" for n in range(n_rows)], "km": km, "kg": kg}
    late = (km > 80) | ((kg > 80) & heavy_is_late)
    table |= {"worth": worth, "late": late.astype(int), "insured": (worth > 70).astype(int)}
    return pd.DataFrame(table).to_csv(index=False).encode()


OLD, ALIKE, CHANGED = month(1000, 400), month(2000, 43), month(3000, 200, heavy_is_late=False)


def update(visit, content):
    updating.update(visit, visit.model_source, Source({"new.csv": content}), ReadOptions())
    assert visit.run.wait(300)
    return visit


def changes(visit):
    return changes_between(visit.run.history.earlier.rules, visit.editor.learned.rules)


def by_number(visit):
    rules = visit.editor.rules
    return {rule.number: rules.rule_text(rule) for rule in rules.numbered}


@pytest.fixture
def visit(server):
    return learn(uploaded(server.tab(), "parcels.csv", OLD))


def test_a_few_more_rows_change_nothing_and_a_second_click_begins_no_run(visit):
    edit(visit, "add", "IF km > 70 AND worth > 95 THEN insured")
    first, before, held_out = visit.run, by_number(visit), visit.subject.split.test
    second = update(visit, ALIKE).run
    updating.update(visit, first, Source({"new.csv": ALIKE}), ReadOptions())
    assert (visit.run, changes(visit), by_number(visit)) == (second, [], before)
    assert len(visit.subject.data.Y) == 443
    assert set(held_out) < set(visit.subject.split.test)


def test_a_broken_rule_goes_and_that_can_be_declined_after_a_restart_or_an_import(server, visit):
    before = by_number(visit)
    visit = server.reload(update(visit, CHANGED))
    (change,) = changes(visit)
    assert (change.kind, before[change.number]) == ("dropped", "IF kg > 80 THEN late")
    edit(visit, "take_from", visit.run.history.earlier.rules, change.number)
    visit = server.reload(visit)
    assert by_number(visit) == before
    exported = run_files.export(visit.run)
    run_control.import_run(visit, "run.zip", exported)
    assert (changes(visit), by_number(visit)) == ([change], before)
    run_control.replay(visit, visit.run)
    visit.run.pace = 0
    assert visit.run.wait(300)
    assert changes(visit) == [change]


def test_an_updated_run_gives_others_no_ids(visit):
    subject = update(visit, ALIKE).run.subject
    assert "parcel_id" in subject.data.aside
    assert subject.for_others.data.aside is None
    assert subject.for_others.for_others is subject.for_others
    assert "earlier.json" in zipfile.ZipFile(io.BytesIO(run_files.export(visit.run))).namelist()


def test_a_rule_that_was_switched_off_stays_out_through_two_updates(visit):
    edit(visit, "switch_off", 0)
    before = by_number(visit)
    assert by_number(update(update(visit, month(4000, 200)), month(5000, 200))) == before


@pytest.mark.parametrize("order", [1, -1])
def test_the_same_ids_with_other_cells_are_new_rows(visit, order):
    later = pd.read_csv(io.BytesIO(CHANGED)).assign(parcel_id=[f"P-{1100 + n}" for n in range(200)])
    update(visit, later[::order].to_csv(index=False).encode())
    assert (len(visit.subject.data.Y), [c.kind for c in changes(visit)]) == (600, ["dropped"])


def test_a_model_file_is_updated_on_the_current_data_and_cancelling_gives_it_back(visit):
    rules, subject, run = visit.editor.rules, visit.subject, visit.run
    file_choice.take_model(visit, "m.json", run.history.saved_model(rules, 3).to_json())
    file = visit.model_file
    assert [change.kind for change in changes(update(visit, CHANGED))] == ["dropped"]
    assert visit.subject.split.test.min() >= 400  # The file does not say that any were held out.
    guiding.go_back(visit, visit.run)
    assert (visit.model_file, visit.subject, visit.run) == (file, subject, run)


@pytest.mark.parametrize("content", [OLD, b"parcel_id,km,kg,worth\nP-1,1,2,3\nP-2,3,4,5\n"])
def test_a_file_with_nothing_to_learn_is_refused_and_all_stays_as_it_was(visit, content):
    before = visit.run, visit.subject
    with pytest.raises(DataError, match="label"):
        update(visit, content)
    assert (visit.run, visit.subject) == before


def test_a_rule_that_was_typed_again_keeps_its_new_number_and_a_continued_run_its_own(visit):
    text = by_number(visit)[1]
    edit(visit, "switch_off", 0)
    edit(visit, "add", text)
    before = by_number(visit)
    guiding.learn_again(visit, visit.run, visit.editor, True)
    assert visit.run.wait(300)
    assert by_number(visit) == before
    visit.run.record.numbering = Numbering()  # As in a first run, which inherits none.
    run_control.continue_run(visit, visit.run, 4)
    assert visit.run.wait(300)
    assert (visit.editor.generation, by_number(visit)) == (4, before)


def test_rules_keep_their_numbers_when_they_are_learned_again(server, visit):
    before = by_number(visit)
    for guidance in ("NEVER km", "NEVER worth"):
        guiding.write(visit, visit.run, guidance)
        guiding.learn_again(visit, visit.run, visit.editor, True)
        assert visit.run.wait(300)
        visit = server.reload(visit)
        column = guidance.split()[1]
        assert by_number(visit) == {n: text for n, text in before.items() if column not in text}
