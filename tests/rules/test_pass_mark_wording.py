"""A pass mark of 0 or below is never something that a label "needs"."""

from dataclasses import replace

import pytest

from mlcore.rules.display import rule_html
from tests.rules.toy import WEIGHTED


@pytest.mark.parametrize(
    ("pass_mark", "expected"),
    [
        (1, "needs 1 point"),
        (0, "is given unless its points fall below 0"),
        (-36, "is given unless its points fall below -36"),
    ],
)
def test_a_labels_heading_says_when_it_is_given(pass_mark, expected):
    assert rule_html.pass_mark_text(replace(WEIGHTED, pass_marks=(pass_mark, 2)), "a") == expected


@pytest.mark.parametrize(
    ("points", "pass_mark", "expected"),
    [
        (3.0, 5, "has 3 points and needs 5"),
        (-36.0, -36, "has -36 points, and is given unless they fall below -36"),
        (-40.0, -36, "has -40 points, and is not given below -36"),
    ],
)
def test_an_explanation_sets_a_rows_points_against_the_mark(points, pass_mark, expected):
    assert rule_html.points_against_pass_mark(points, pass_mark) == expected
