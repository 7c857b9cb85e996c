"""What is known of a run without opening it: enough to list it, chart it and compare it."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

from mlcore.evolution.edition import EDITION
from mlcore.evolution.settings import Settings, read_phases
from mlcore.evolution.stopping import Ending, ending
from mlcore.metrics import Target
from mlcore.rules.numbering import Numbering
from mlcore.rules.ruleset import Decision
from mlcore.support.errors import DataError
from mlcore.support.npz import check_version

FORMAT, VERSION = "rulescope-run", 3
ARRAYS_VERSION = 2
"""Of the .npz files beside a record, which did not change with its version 3."""
LONGEST_NAME = 80  # One line of the status bar.

Resting = Literal["interrupted", "paused", "stopped", "finished", "failed"]
"""The states of a job that is not at work. `jobs/states.py` has them all."""


class Inheritance(NamedTuple):
    """What the owner had chosen for a run's model, to be chosen again for its successor's."""

    n_conditions: int | None = None
    """Of the chosen size. None stands for the recommended one."""
    decision: Decision | None = None

    @property
    def is_empty(self) -> bool:
        return self.n_conditions is None and self.decision is None


@dataclass
class Record:
    name: str
    learner: str
    settings: Settings
    """Those that the run goes on under. A replay first follows its `script`."""
    seed: int
    is_try: bool = False
    """Whether it is a live try, which the next try replaces."""
    revision: int = 0
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    status: Resting = "interrupted"
    """While the run is at work this says "interrupted", which is what a crash leaves true."""
    error: str = ""
    seconds: float = 0.0
    """The processor time that it has had."""
    data_name: str = ""
    rows_checksum: int = 0
    """Equal for runs that were trained on the same rows."""
    phases: dict[int, Settings] = field(default_factory=dict)
    """The settings so far, by the first generation that was bred under them."""
    progress: list[dict[str, float]] = field(default_factory=list)
    """A row for each generation. One that was looked at has its rules' size and scores too."""
    kept: int = 0
    """The generation whose rules are the run's model."""
    baselines: dict[str, float] = field(default_factory=dict)
    """By objective, on the fairer rows. They and `target` are filled in with the first rules."""
    target: Target = "labels"
    """What its rules predict, which gives the metrics their titles."""
    chosen: int | None = None
    """The generation that the owner kept or edited. Until then, the model follows the run."""
    edited: dict[str, float] = field(default_factory=dict)
    """The model's size and scores, if it was resized or edited."""
    script: dict[int, Settings] = field(default_factory=dict)
    """The phases of the run that this one replays."""
    script_end: int = 0
    """The last generation of that run."""
    search: int = EDITION
    """The edition of the search that began it."""
    share_key: str | None = None
    """While the run is shared, the secret that its link holds besides its id."""
    parent: str = ""
    """The id of the run that it was learned again from, under other guidance."""
    inheritance: Inheritance = field(default_factory=Inheritance)
    """What its model has yet to take over from that run's."""
    numbering: Numbering = field(default_factory=Numbering)
    """The numbers that rules had in its forerunners, or before it was continued."""
    is_update: bool = False
    """Whether its rules are an earlier model's, brought up to date with new rows."""

    @property
    def generation(self) -> int:
        return len(self.progress) - 1

    @property
    def planned_generations(self) -> int | None:
        """The generation that it will end with, or None if it stops by itself."""
        return self.script_end if self.script else self.settings.generations

    @property
    def ending(self) -> Ending | None:
        """Why it breeds no further generation, if it doesn't."""
        return ending(self.planned_generations, self.progress)

    @property
    def next_settings(self) -> Settings:
        """Those that the next generation is bred under."""
        return _in_force(self.script, self.generation + 1) or self.settings

    @property
    def figures(self) -> dict[str, float]:
        """The model's size and scores."""
        return self.edited or self.progress[self.kept]

    @property
    def is_shared(self) -> bool:
        return self.share_key is not None

    def curve(self, column: str) -> dict[int, float]:
        """Return one of the figures in `progress`, by each generation that has it."""
        return {n: row[column] for n, row in enumerate(self.progress.copy()) if column in row}

    def settings_at(self, generation: int) -> Settings:
        return _in_force(self.phases, generation) or self.settings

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
        if saved["format"] != FORMAT or saved["status"] not in get_args(Resting):
            raise DataError("it holds something else")
        check_version(saved["version"], VERSION)
        n_conditions, decision = saved["inheritance"]
        record = cls(
            name=str(saved["name"])[:LONGEST_NAME],
            learner=str(saved["learner"]),
            settings=Settings(**saved["settings"]).checked(),
            seed=int(saved["seed"]) % 2**32,
            is_try=bool(saved["is_try"]),
            revision=int(saved["revision"]),
            created=datetime.fromisoformat(saved["created"]).astimezone(UTC),
            status=saved["status"],
            error=str(saved["error"]),
            seconds=float(saved["seconds"]),
            data_name=str(saved["data_name"]),
            rows_checksum=int(saved["rows_checksum"]),
            phases=read_phases(saved["phases"]),
            progress=[_numbers(row) | {"generation": n} for n, row in enumerate(saved["progress"])],
            kept=int(saved["kept"]),
            baselines=_numbers(saved["baselines"]),
            target=saved.get("target", "labels"),
            chosen=None if saved["chosen"] is None else max(0, int(saved["chosen"])),
            edited=_numbers(saved["edited"]),
            script=read_phases(saved["script"]),
            script_end=int(saved["script_end"]),
            search=int(saved["search"]),
            share_key=None if saved["share_key"] is None else str(saved["share_key"]),
            parent=str(saved["parent"]),
            inheritance=Inheritance(
                n_conditions=None if n_conditions is None else int(n_conditions),
                decision=None if decision is None else Decision(*decision),
            ),
            numbering=Numbering.from_json(saved.get("numbering")),
            is_update=bool(saved.get("is_update")),
        )
        if record.target not in get_args(Target):
            raise DataError("it does not say what its rules predict")
        if not 0 <= record.kept <= record.generation:
            raise DataError("its history ends before its model's generation")
        return record


def _in_force(phases: dict[int, Settings], generation: int) -> Settings | None:
    begun = [first for first in phases if first <= generation]
    return phases[max(begun)] if begun else None


def _numbers(row: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in row.items()}
