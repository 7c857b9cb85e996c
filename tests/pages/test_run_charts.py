import csv
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from mlcore.runs.jobs.origins import RuleOrigin
from pages.ui import chart_table
from pages.views.shared import births, run_charts
from tests.runs.making import record


def test_no_line_crosses_a_generation_that_was_not_scored():
    scored = record()
    scored.progress = [{"rules": n} if n in (0, 1, 4, 7, 8) else {} for n in range(9)]
    curve = run_charts.curve(scored, "rules")
    assert curve["y"] == [0, 1, None, 4, None, 7, 8]
    assert curve["x"] == [0, 1, 3, 4, 6, 7, 8]
    assert "markers" in curve["mode"]


def test_saved_numbers_give_each_rule_of_a_shared_mark_its_own_generation():
    origins = {7: RuleOrigin(3, ("mutation",)), 2: RuleOrigin(5, ("mutation",))}
    (litter,) = births.litters(origins, last_on_axis=300)
    saved = chart_table.to_csv(run_charts.progress(record(), 300, litters=[litter]))
    rows = [row for row in csv.DictReader(saved.splitlines()) if row["rule"]]
    assert [(row["rule"], row["generation"]) for row in rows] == [("7", "3"), ("2", "5")]


@given(st.lists(st.tuples(st.integers(-1, 300), st.sampled_from(["chance", "mutation"]))))
def test_each_bred_rule_has_one_mark_and_no_marks_touch(born):
    origins = {number: RuleOrigin(at, (cause,)) for number, (at, cause) in enumerate(born, 1)}
    litters = births.litters(origins, last_on_axis=300)
    marked = [number for litter in litters for number in litter.numbers]
    assert sorted(marked) == [number for number, origin in origins.items() if origin.was_bred]
    for litter in litters:
        generations = [origins[number].generation for number in litter.numbers]
        assert generations == sorted(generations) == list(litter.generations)
    for left, right in pairwise(litters):
        if left.mark == right.mark:
            assert right.first - left.first >= 300 / births.MOST_MARKS_IN_A_LANE
