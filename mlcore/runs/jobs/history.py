"""A run's generations: breeding the next, and showing any of them as it was first shown."""

import threading
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mlcore.data.columns import Column
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.inspection import Inspection
from mlcore.evolution.loop import Evolution
from mlcore.evolution.population import Census
from mlcore.evolution.rule_path import RulePath, Sized
from mlcore.evolution.selection.pool import Pool
from mlcore.evolution.settings import Settings
from mlcore.evolution.state import State
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Floats
from mlcore.learners.registry import make_learner
from mlcore.rules.bundle import pack_rules, unpack_rules
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.jobs.engine_cache import drop_engine, engine_of
from mlcore.runs.jobs.origins import Origins
from mlcore.runs.record import Record
from mlcore.runs.storage.upgrades.run_1 import selection
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from mlcore.support.npz import as_array

MOST_INDIVIDUALS = 1000

_last_path = WeakKeyDictionary[object, RulePath]()
"""The server's latest, by its run. Its other sizes are often wanted next."""


class Look(NamedTuple):
    """A generation's recommended rules, tried."""

    generation: int
    tried: Inspection


class RunHistory:
    """Rules are worked out when they are first asked for, and from then on are kept."""

    def __init__(
        self, record: Record, subject: Subject, turn: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self.record, self.subject, self._turn = record, subject, turn
        self.state: State | None = None
        """As of the last whole generation. The engine breeds from a copy."""
        self.columns: tuple[Column, ...] = ()
        self.rules: dict[int, bytes] = {}
        self.sizes: dict[int, bytes] = {}
        self.origins: dict[int, bytes] = {}
        self.censuses: dict[int, Floats] = {}
        """By generation, the rows of a `Census`. Long runs keep only some generations'."""
        self.label_f1: dict[int, Floats] = {}
        """By generation, its rule set's F1 for each label on the training rows."""
        self.lock = threading.RLock()
        """Held while results are entered or stored, and never while they are worked out."""
        self._last_look: Look | None = None
        self._last_trade_offs: dict[tuple[int, str], list[RuleSet]] = {}

    def breed(self) -> None:
        """Add a generation, under the record's settings or those that its script has next."""
        record = self.record
        evolution = self.engine()
        try:
            if record.progress:
                if scripted := record.script.get(record.generation + 1):
                    record.settings = replace(scripted, generations=record.settings.generations)
                evolution.change(record.settings)
                evolution.step()
            census = np.array(evolution.census(), np.float16)
        except BaseException:
            drop_engine(self)  # With it goes the half-bred generation.
            raise
        winners_first = np.argsort(-census[-1], kind="stable")[:MOST_INDIVIDUALS]
        with self.lock:
            self.state = evolution.state.copy()
            self._catch_up()
            _remember(self.censuses, record.generation, census[:, winners_first])

    def take_up(self, state: State) -> None:
        """Go on from a stored state. It is written first, so it may be ahead of the record."""
        if state.generation < self.record.generation:
            raise DataError("it lacks some generations")
        if state.generation > self.record.generation:
            self.record.status = "interrupted"
        self.state = state
        self._catch_up()

    def shown(self) -> dict[str, Any]:
        """Return what is kept of the generations, as arrays by name."""
        kinds = self._packed
        packed = {f"{k} {n}": as_array(own) for k in kinds for n, own in kinds[k].items()}
        views = {"census": self.censuses, "labels": self.label_f1}
        return packed | {f"{k} {n}": own for k in views for n, own in views[k].items()}

    def restore(self, name: str, array: Any) -> None:
        """Take back one of `shown`."""
        kind, generation = name.split()[0], int(name.split()[1])
        if kind == "census":
            self.censuses[generation] = array.astype(np.float16).reshape(len(Census._fields), -1)
        elif kind == "labels":
            self.label_f1[generation] = array.astype(np.float16).reshape(
                self.subject.data.Y.shape[1]
            )
        else:
            self._packed[kind][generation] = array.tobytes()

    def origins_at(self, generation: int) -> Origins:
        """Say where the rules came from that have been worked out for a generation."""
        try:
            return Origins.unpacked(self.origins[generation])
        except (KeyError, ValueError, TypeError, AttributeError, zlib.error):
            return Origins()  # They were not recorded, or are damaged. The rules can do without.

    def look(self, generation: int) -> Look:
        if (last := self._last_look) and last.generation == generation:
            return last
        if generation not in self.rules:
            with self._turn():
                if generation not in self.rules:  # It may have been worked out meanwhile.
                    return self._work_out(generation)
        rules = unpack_rules(self.rules[generation], self.columns)[0][0]
        self._last_look = look = self._try(generation, rules)
        return look

    def sizes_of(self, generation: int) -> tuple[list[RuleSet], int]:
        """Return a generation's rule sets from the smallest up, and the recommended one's place."""
        if generation not in self.sizes:
            with self._turn():
                if generation not in self.sizes:
                    path = _last_path.pop(self, None)
                    if path is None or path.generation != generation:
                        path = self._path(generation)
                    rule_sets = list(path)
                    rule_sets[path.chosen] = self.look(generation).tried.rules
                    packed = pack_rules(rule_sets, path.chosen)
                    origins = Origins.of_path(path, rule_sets).packed()
                    with self.lock:
                        self.sizes[generation], self.origins[generation] = packed, origins
                    return rule_sets, path.chosen
        return unpack_rules(self.sizes[generation], self.columns)

    def trade_offs(self, generation: int, label: str) -> list[RuleSet]:
        """Return rules for one label, from the most precise to the broadest."""
        found = self._last_trade_offs
        if (generation, label) not in found:
            with self._turn():
                found = {(generation, label): list(self.engine().trade_offs(generation, label))}
            self._last_trade_offs = found
        return found[generation, label]

    def saved_model(self, rules: RuleSet, generation: int) -> SavedModel:
        assert self.state is not None
        settings = replace(self.state.settings_at(generation), generations=generation)
        return self._learner(settings)._saved(rules)

    def engine(self) -> Evolution:
        """Return the evolution, as the state has it. Only the run's own thread may step it."""

        def build() -> Evolution:
            _, data, split = self.subject
            X, Y = data.X.iloc[split.train], data.Y.iloc[split.train]
            state = self.state and self.state.copy()
            return self._learner(self.record.settings)._start(
                X, Y, data.weights_of(split.train), state
            )

        with self._turn():
            return engine_of(self, self.record.generation, build)

    @property
    def _packed(self) -> dict[str, dict[int, bytes]]:
        return {"rules": self.rules, "sizes": self.sizes, "origins": self.origins}

    def _work_out(self, generation: int) -> Look:
        path, progress = self._path(generation), self.record.progress
        rules, origins = path.recommended, Origins.of_path(path, [path.recommended]).packed()
        look, packed = self._try(generation, rules), pack_rules([rules])
        figures, label_f1 = look.tried.summary(*OBJECTIVES), look.tried.label_f1("train")
        with self.lock:
            progress[generation] = figures | progress[generation]
            _remember(self.label_f1, generation, label_f1.astype(np.float16))
            self.origins[generation] = origins
            self.columns, self.rules[generation], self._last_look = rules.columns, packed, look
        _last_path[self] = path
        return look

    def _catch_up(self) -> None:
        state, record = self.state, self.record
        assert state is not None
        record.phases, record.rows_checksum = dict(state.phases), state.checksum
        record.progress += [dict(row) for row in state.history[len(record.progress) :]]

    def _path(self, generation: int) -> RulePath:
        _last_path.clear()
        is_inherited = generation < self.record.n_inherited
        return self.engine().path(generation, _select_as_inherited if is_inherited else None)

    def _learner(self, settings: Settings) -> Any:
        return make_learner(self.record.learner, **vars(settings), random_state=self.record.seed)

    def _try(self, generation: int, rules: RuleSet) -> Look:
        last, (_, data, split) = self._last_look, self.subject
        tried = last.tried.of(rules) if last else Inspection(rules, data, split)
        self.record.baselines = self.record.baselines or tried.baseline_scores(tried.parts[0])
        return Look(generation, tried)


def _remember(views: dict[int, Floats], generation: int, view: Floats) -> None:
    """Keep the latest generation's view, and ever fewer of those before it."""
    before = sorted(views)[-2:]
    if len(before) == 2 and before[1] < generation < before[0] + 2 + generation // 50:
        del views[before[1]]
    views[generation] = view


def _select_as_inherited(pool: Pool, task: Task) -> Sized:
    return selection.select(*pool[:3], task.Y, task.n_comparisons, task.settings)
