"""The JSON of earlier model formats, turned into today's. No other code knows of them.

Version 2 added texts, lists, orders, classes, grades, laws, notices and skipped numbers.
Version 3 added the names of id columns, columns that list only some of their values, how each
column was written, the scale of the points, why labels have no rules, each rule's number, the track
record, the merged labels, and whether the probabilities were measured.

A run's rule sets are stored without a version, so these go by the fields that are there.
"""

from typing import Any

from mlcore.rules.files.json_faults import read_rule_number, reading
from mlcore.rules.voting import POINTS_PER_LOGIT

NOT_IN_FORMAT_1: dict[str, Any] = {"survival": False, "laws": False}
"""What the evolutionary learners' settings of version 1 mean by leaving these out."""
_ADDED_TO_MODEL: dict[str, Any] = {"id_columns": [], "merged_labels": {}, "track_record": None}
_ADDED_TO_RULE_SET: dict[str, Any] = {
    "decision": {},
    "graded": False,
    "notices": [],
    "last_number": 0,
    "points_per_logit": POINTS_PER_LOGIT,
    "unlearned": {},
    "measured": True,
}


def upgraded_model(document: dict[str, Any]) -> dict[str, Any]:
    """Fill in what a model file has besides its rule set."""
    document = _ADDED_TO_MODEL | document
    settings = document.get("settings")
    if isinstance(settings, dict) and "population_size" in settings:
        document["settings"] = NOT_IN_FORMAT_1 | settings
    return document


def upgraded_rule_set(document: dict[str, Any]) -> dict[str, Any]:
    document = _ADDED_TO_RULE_SET | document
    skipped = set(map(read_rule_number, document.get("skipped", ())))
    return _with_rule_numbers(document, skipped) if skipped else document


@reading("its rules")
def _with_rule_numbers(document: dict[str, Any], skipped: set[int]) -> dict[str, Any]:
    """Version 2 gave a rule no number. It listed those that were left out in counting from 1."""
    last = len(document["rules"]) + len(skipped)
    free = (number for number in range(1, last + 1) if number not in skipped)
    rules = [entry | {"number": next(free)} for entry in document["rules"]]
    return document | {"rules": rules, "last_number": last}
