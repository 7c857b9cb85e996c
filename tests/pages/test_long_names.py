"""A survey's names, which differ only at their ends, can be told apart wherever they are shown."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlcore.rules.display import rule_html
from mlcore.rules.parsing import parse_rules
from mlcore.support.messages import quoted
from pages.ui import grid_names
from tests.rules.toy import BLANK

QUESTION = "Which of the following would you consider doing in the next twelve months? - "
NAMES = [f"{QUESTION}Recommend us", f"{QUESTION}Shop elsewhere", "age"]


def test_a_grid_keeps_the_words_that_differ_and_short_names_whole():
    first, second = grid_names.label_lists(NAMES, np.array([[1, 0, 0], [0, 1, 1]], bool))
    assert "Recommend us" in first
    assert len(first) <= grid_names.NARROW
    assert second.endswith("Shop elsewhere, age")
    headings = grid_names.headings(NAMES)
    assert list(headings) == NAMES[:2]
    assert NAMES[0] in headings[NAMES[0]]["help"]
    table = grid_names.with_short_index(pd.DataFrame(index=NAMES))
    assert table.index[1].endswith("Shop elsewhere")
    assert list(table["whole name"]) == NAMES


def test_a_message_keeps_the_end_of_a_long_name():
    assert quoted(NAMES[0]).endswith("Recommend us'")


def test_a_labels_heading_stands_for_then_unless_the_rules_are_in_one_list():
    def listed(voting):
        rules = parse_rules("IF x > 1 THEN a, b\nIF x > 5 THEN a", replace(BLANK, voting=voting))
        return rule_html.listing(rules, rule_html.grouped(rules))

    assert (listed("any").count("THEN"), listed("any").count("also gives")) == (0, 2)
    assert listed("first").count("THEN") == 2
