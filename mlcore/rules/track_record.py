"""What a model did on the rows that it was tried on, as counts."""

from dataclasses import asdict, dataclass
from typing import Any

from mlcore.rules.ruleset import RuleSet


@dataclass(frozen=True)
class TrackRecord:
    n_rows: int


def write_track_record(record: TrackRecord | None, rules: RuleSet) -> Any:
    return record and asdict(record)


def read_track_record(entry: Any, rules: RuleSet) -> TrackRecord | None:
    return None if entry is None else TrackRecord(int(entry["n_rows"]))
