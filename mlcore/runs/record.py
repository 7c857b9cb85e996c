"""What is known of a run without opening it: enough to list it, chart it and compare it."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Literal, get_args

from mlcore.evolution.settings import Settings
from mlcore.support.errors import DataError

FORMAT, VERSION = "rulescope-run", 1
LONGEST_NAME = 80

Status = Literal["running", "paused", "interrupted", "finished", "stopped", "failed"]


@dataclass
class Record:
    name: str
    learner: str
    settings: Settings
    """Those that the next generation would be bred under."""
    seed: int
    is_try: bool = False
    """Whether it is a live try, which the next try replaces."""
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    status: Status = "interrupted"
    """What the run is whenever it is not at work."""
    error: str = ""
    data_name: str = ""
    rows_checksum: int = 0
    """Equal for runs that were trained on the same rows."""
    phases: dict[int, Settings] = field(default_factory=dict)
    """As in `State`."""
    progress: list[dict[str, float]] = field(default_factory=list)
    """A row for each generation. One that was looked at has its rules' size and scores too."""
    kept: int = 0
    """The generation whose rules are the run's model."""
    baselines: dict[str, float] = field(default_factory=dict)

    @property
    def generation(self) -> int:
        return len(self.progress) - 1

    @property
    def model_settings(self) -> Settings:
        """Those that the model's generation was bred under."""
        firsts = [first for first in self.phases if first <= self.kept]
        return self.phases[max(firsts)] if firsts else self.settings

    def changes(self) -> dict[int, dict[str, Any]]:
        """Return what changed in mid-run, by the first generation that it applied to."""
        pairs = pairwise(sorted(self.phases))
        return {now: self.phases[now].changes_from(self.phases[then]) for then, now in pairs}

    def to_json(self) -> bytes:
        plain = {
            "settings": vars(self.settings),
            "created": self.created.isoformat(),
            "phases": {first: vars(settings) for first, settings in self.phases.items()},
        }
        return json.dumps({"format": FORMAT, "version": VERSION} | vars(self) | plain).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Record":
        saved = json.loads(content)
        if saved["format"] != FORMAT or saved["status"] not in get_args(Status)[1:]:
            raise DataError("it holds something else")
        if saved["version"] != VERSION:
            raise DataError(f"it has format version {saved['version']}. Upgrade rulescope")
        record = cls(
            str(saved["name"])[:LONGEST_NAME],
            str(saved["learner"]),
            Settings(**saved["settings"]).checked(),
            int(saved["seed"]) % 2**32,
            bool(saved["is_try"]),
            datetime.fromisoformat(saved["created"]).astimezone(UTC),
            saved["status"],
            str(saved["error"]),
            str(saved["data_name"]),
            int(saved["rows_checksum"]),
            {int(first): Settings(**own).checked() for first, own in saved["phases"].items()},
            [_numbers(row) | {"generation": n} for n, row in enumerate(saved["progress"])],
            int(saved["kept"]),
            _numbers(saved["baselines"]),
        )
        if not 0 <= record.kept <= record.generation:
            raise DataError("its history ends before its model's generation")
        return record


def _numbers(row: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in row.items()}
