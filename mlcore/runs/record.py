"""What is known of a run without opening it: enough to list it, chart it and compare it."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Literal, get_args

from mlcore.evolution.settings import Settings, stored_settings
from mlcore.evolution.state import SEARCH, read_phases
from mlcore.evolution.stopping import Ending, ending
from mlcore.support.errors import DataError
from mlcore.support.npz import check_version

FORMAT, VERSION = "rulescope-run", 2
LONGEST_NAME = 80

Status = Literal["running", "paused", "interrupted", "finished", "stopped", "failed"]

_NOT_IN_FORMAT_1: dict[str, Any] = {"chosen": None, "edited": {}, "script": {}, "search": 1}
_NOT_IN_FORMAT_1["is_shared"] = True  # Its links have always worked.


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
    chosen: int | None = None
    """The generation that the owner kept or edited. Until then, the model follows the run."""
    edited: dict[str, float] = field(default_factory=dict)
    """The model's size and scores, if it was resized or edited."""
    script: dict[int, Settings] = field(default_factory=dict)
    """The phases of the run that this one replays."""
    search: int = SEARCH
    """The edition of the search that began it."""
    n_inherited: int = 0
    """How many of its generations were stored in format 1, and so without their rules."""
    is_shared: bool = False
    """Whether anyone who has its address may open it."""
    parent: str = ""
    """The id of the run that it was learned again from, under other guidance."""

    @property
    def generation(self) -> int:
        return len(self.progress) - 1

    @property
    def ending(self) -> Ending | None:
        """Why it breeds no further generation under its settings, if it doesn't."""
        return ending(self.settings.generations, self.progress)

    @property
    def figures(self) -> dict[str, float]:
        """The model's size and scores."""
        return self.edited or self.progress[self.kept]

    def settings_at(self, generation: int) -> Settings:
        firsts = [first for first in self.phases if first <= generation]
        return self.phases[max(firsts)] if firsts else self.settings

    def changes(self) -> dict[int, dict[str, Any]]:
        """Return what changed in mid-run, by the first generation that it applied to."""
        pairs = pairwise(sorted(self.phases))
        return {now: self.phases[now].changes_from(self.phases[then]) for then, now in pairs}

    def to_json(self) -> bytes:
        plain = {"format": FORMAT, "version": VERSION, "created": self.created.isoformat()}
        return json.dumps(vars(self) | plain, default=vars).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Record":
        saved = json.loads(content)
        if saved["format"] != FORMAT or saved["status"] not in get_args(Status)[1:]:
            raise DataError("it holds something else")
        if saved["version"] == 1:
            saved |= _NOT_IN_FORMAT_1 | {"n_inherited": len(saved["progress"])}
        else:
            check_version(saved["version"], VERSION)
        record = cls(
            str(saved["name"])[:LONGEST_NAME],
            str(saved["learner"]),
            stored_settings(saved["settings"]),
            int(saved["seed"]) % 2**32,
            bool(saved["is_try"]),
            datetime.fromisoformat(saved["created"]).astimezone(UTC),
            saved["status"],
            str(saved["error"]),
            str(saved["data_name"]),
            int(saved["rows_checksum"]),
            read_phases(saved["phases"]),
            [_numbers(row) | {"generation": n} for n, row in enumerate(saved["progress"])],
            int(saved["kept"]),
            _numbers(saved["baselines"]),
            None if saved["chosen"] is None else max(0, int(saved["chosen"])),
            _numbers(saved["edited"]),
            read_phases(saved["script"]),
            int(saved["search"]),
            int(saved["n_inherited"]),
            bool(saved["is_shared"]),
            str(saved.get("parent", "")),
        )
        if not 0 <= record.kept <= record.generation:
            raise DataError("its history ends before its model's generation")
        return record


def is_in_format_1(record: bytes) -> bool:
    return json.loads(record)["version"] == 1


def _numbers(row: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in row.items()}
