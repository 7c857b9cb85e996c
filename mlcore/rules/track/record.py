"""What a model did on the rows that it was tried on, as counts, and how a model file holds them.

`counting.py` makes a record, and `evaluation/checking/` compares it with new rows.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal, get_args

from mlcore.data.columns import Column
from mlcore.metrics.uncertainty import Share
from mlcore.rules.files.json_faults import JsonFaultError
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.ruleset import RuleSet

RowsFrom = Literal["held-out", "training", "earlier"]
"""Which rows were counted. Of "earlier" rows, nobody knows whether the rules learned from them."""

Topic = Literal["model", "label", "rule", "column"]
MEASURES: dict[str, Topic] = {
    "overall_precision": "model",  # All labels together, if there are several.
    "overall_recall": "model",
    "precision": "label",
    "recall": "label",
    "right": "rule",  # Of the rows that it fires on, those of which its claim is true.
    "fires": "rule",
    "gaps": "column",
    "unlisted": "column",  # Categories or items that a model file does not list.
    "large": "column",  # Of the numbers other than 0, those well above the column's magnitude.
    "small": "column",
}
"""The shares that are counted, each with what it is about. Only columns that rules read count."""

SharesByName = dict[str, tuple[Share, ...]]
"""For each measure, a share for each label, rule or used column, in the model's order."""

_MOST_MAGNITUDE = 2148  # The smallest float is √2 to the power of minus this.
_MOST_COUNT = 1e15  # More rows than any table has.


@dataclass(frozen=True)
class TrackRecord:
    """Counts of the `MEASURES`, for one set of rules on one set of rows."""

    rules_digest: str
    """Of the rules that it was counted on. It says nothing of any others."""
    rows_from: RowsFrom
    n_rows: int
    magnitudes: tuple[int, ...]
    """For each used column, the k for which √2 ** k is nearest to the size of its usual number."""
    counts: SharesByName
    """With each row counted once."""
    weighted_counts: SharesByName | None = None
    """If the rows had weights. New rows may come with or without, and like is compared to like."""

    def is_of(self, rules: RuleSet) -> bool:
        return self.rules_digest == digest_of(rules)


def listed_columns(rules: RuleSet) -> tuple[Column, ...]:
    """Return the used columns as a model file lists them, so that saving changes no count."""
    return trimmed(rules).used_columns


def digest_of(rules: RuleSet) -> str:
    """Return a hash of all that decides the counts. Rules' numbers and probabilities do not."""
    facts = [
        rules.voting,
        rules.labels,
        [rules.rule_text(rule) for rule in rules],
        [[rules.is_muted(weight) for weight in rule.weights] for rule in rules],
        rules.decision_lines,
        [(column.name, column.kind, column.categories) for column in listed_columns(rules)],
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def write_track_record(record: TrackRecord | None, rules: RuleSet) -> Any:
    """Return a model file's entry. A record of other rules, as before an edit, is left out."""
    if record is None or not record.is_of(rules):
        return None
    return {
        "rules_digest": record.rules_digest,
        "rows_from": record.rows_from,
        "n_rows": record.n_rows,
        "magnitudes": record.magnitudes,
        "counts": record.counts,
        "weighted_counts": record.weighted_counts,
    }


def read_track_record(entry: Any, rules: RuleSet) -> TrackRecord | None:
    """Raise `JsonFaultError` if the entry is damaged. A record of other rules gives None."""
    if entry is None:
        return None
    _require(isinstance(entry, dict) and isinstance(entry.get("rules_digest"), str), "is no record")
    if entry["rules_digest"] != digest_of(rules):
        return None
    n_rows, magnitudes = entry.get("n_rows"), entry.get("magnitudes")
    _require(entry.get("rows_from") in get_args(RowsFrom), "does not say which rows it is from")
    _require(type(n_rows) is int and _is_count(n_rows), "has no number of rows")
    sizes = {
        "model": 1,
        "label": len(rules.labels),
        "rule": len(rules),
        "column": len(rules.used_columns),
    }
    _require(
        _is_list(magnitudes, sizes["column"])
        and all(type(k) is int and abs(k) <= _MOST_MAGNITUDE for k in magnitudes),
        "does not have a magnitude for each column",
    )
    weighted = entry.get("weighted_counts")
    return TrackRecord(
        rules_digest=entry["rules_digest"],
        rows_from=entry["rows_from"],
        n_rows=n_rows,
        magnitudes=tuple(magnitudes),
        counts=_read_counts(entry.get("counts"), sizes),
        weighted_counts=None if weighted is None else _read_counts(weighted, sizes),
    )


def _read_counts(entry: Any, sizes: dict[str, int]) -> SharesByName:
    """`sizes` says how many shares each topic must have."""
    _require(isinstance(entry, dict), "has no counts")
    for measure, topic in MEASURES.items():
        _require(_is_list(entry.get(measure), sizes[topic]), f"lacks counts of {measure!r}")
    return {measure: tuple(map(_read_share, entry[measure])) for measure in MEASURES}


def _read_share(entry: Any) -> Share:
    _require(_is_list(entry, 3) and all(map(_is_count, entry)), "has a count that is no count")
    share = Share(*entry)
    _require(share.hits <= share.tries, "has more hits than tries")
    return share


def _is_list(entry: Any, length: int) -> bool:
    return isinstance(entry, list | tuple) and len(entry) == length


def _is_count(entry: Any) -> bool:
    return type(entry) in (int, float) and 0 <= entry <= _MOST_COUNT


def _require(fact: bool, fault: str) -> None:
    if not fact:
        raise JsonFaultError(f"its track record {fault}")
