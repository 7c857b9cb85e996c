"""What the report says of the guidance's promises."""

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.guidance.text import read_guidance
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from pages.views.shared.report.rule_account import RuleAccount


def test_each_line_that_is_clearly_not_met_has_one_warning_that_names_its_labels():
    X = pd.DataFrame({"x": np.tile(np.arange(100), 2)})
    Y = pd.DataFrame(dict.fromkeys("abc", X.x < 20)).astype(int)
    blank = RuleSet((), (Column("x", "number"),), ("a", "b", "c"), (0.2,) * 3)
    rules = parse_rules("IF x < 50 THEN a, b, c", blank)
    tried = Inspection(rules, Dataset("", X, Y), Split(np.arange(100), np.arange(100, 200)))
    lines = "PRECISION 0.9", "c PRECISION 0.4", "a FLAGS 10%", "b FLAGS 45%", "MISS COSTS 10"
    account = RuleAccount(tried, read_guidance("\n".join(lines), rules), [])
    of_precision, of_flags = account.warnings()
    assert of_precision.startswith("Line 1 of the guidance: It asks for a precision of 90%.")
    assert of_precision.endswith("not met for a (40%), b (40%).")
    assert of_flags.startswith("Line 3")
    assert of_flags.endswith("not met for a (50%).")
    assert account.html().count("where a miss costs 10") == 3
