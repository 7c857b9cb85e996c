"""A run's generations: breeding the next, and showing any of them as it was first shown."""

import threading
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlcore.data.columns import Column
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.inspection import Inspection
from mlcore.evolution.population import Census
from mlcore.evolution.settings import SELECTING, SHAPING, Settings
from mlcore.evolution.state import State
from mlcore.learners.gc_preparation import PreparationCache
from mlcore.learners.gc_trainer import Trainer
from mlcore.learners.registry import make_learner
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.learners.update.updating import Recent
from mlcore.rules.files.bundle import pack_rules, unpack_rules
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs import updates
from mlcore.runs.editing.editor import SizesAndChoice
from mlcore.runs.jobs import token_bands
from mlcore.runs.jobs.origins import Origins
from mlcore.runs.jobs.token_bands import Competition, Consequent
from mlcore.runs.jobs.trainer_cache import TrainerCache
from mlcore.runs.record import Record
from mlcore.runs.subject import Subject
from mlcore.selection.rule_path import RulePath
from mlcore.support.arrays import Floats, Ints
from mlcore.support.errors import DataError
from mlcore.support.npz import as_array

# The dots in a picture of the population. More would only hide each other.
MOST_INDIVIDUALS = 1000
# How many generations are kept before any is left out. A run of 1,000 then keeps under 200
# censuses, and few runs that stop by themselves lack any generation's token winners.
CENSUSES_IN_FULL, WINNERS_IN_FULL = 50, 200


class Look(NamedTuple):
    """A generation's recommended rules, tried."""

    generation: int
    tried: Inspection


class RunHistory:
    """Rules are worked out when they are first asked for, and from then on are kept."""

    def __init__(
        self,
        record: Record,
        subject: Subject,
        trainers: TrainerCache,
        turn: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """Long work is done inside `turn`, which waits for a share of the processor."""
        self.record, self.subject, self._trainers, self._turn = record, subject, trainers, turn
        self.state: State | None = None
        """As of the last whole generation. The trainer breeds from a copy."""
        self.earlier: EarlierModel | None = None
        """In an update, the model that each generation's rules bring up to date."""
        self.columns: tuple[Column, ...] = ()
        self.rules: dict[int, bytes] = {}
        """By generation, the recommended rules, packed. So are `sizes` and `origins`."""
        self.sizes: dict[int, bytes] = {}
        self.origins: dict[int, bytes] = {}
        self.censuses: dict[int, Floats] = {}
        """By generation, the rows of a `Census`. Long runs keep only some generations'."""
        self.token_winners: dict[int, Ints] = {}
        """By generation, as `Search.token_winners` gives them. Very long runs keep only some."""
        self.label_f1: dict[int, Floats] = {}
        """By generation, its rule set's F1 for each label on the training rows."""
        self.lock = threading.RLock()
        """Held while results are entered or stored, and never while they are worked out."""
        self._last_look: Look | None = None
        self._last_tried: Inspection | None = None
        """Of any rules on these rows. Trying others from it is quicker than starting afresh."""
        self._preparation = PreparationCache() if record.is_try else None
        """Only a live try is likely to have a successor that is worth this memory."""
        self._recent: tuple[Settings, Recent | None] | None = None
        """An update's rules from its new rows, which all generations share, with their settings."""
        self._last_trade_offs: dict[tuple[int, str], list[RuleSet]] = {}

    def breed(self) -> None:
        """Add a generation."""
        record = self.record
        trainer = self.trainer()
        try:
            if record.progress:  # Or else the new trainer has just bred generation 0.
                trainer.change(record.next_settings)
                trainer.step()
            census = np.array(trainer.census(), np.float16)
            token_winners = trainer.token_search.token_winners()
        except BaseException:
            self._trainers.drop_trainer(self)  # With it goes the half-bred generation.
            raise
        winners_first = np.argsort(-census[-1], kind="stable")[:MOST_INDIVIDUALS]
        with self.lock:
            self.state = trainer.state.copy()
            self._catch_up()
            _remember(self.censuses, record.generation, census[:, winners_first], CENSUSES_IN_FULL)
            _remember(self.token_winners, record.generation, token_winners, WINNERS_IN_FULL)

    def build_on(self, earlier: "RunHistory") -> None:
        """Before a live try begins, take over what it would only repeat of the one before."""
        record, before = self.record, earlier.record
        if earlier._preparation is None or not earlier.subject.has_rows_of(self.subject):
            return
        self._preparation = earlier._preparation
        changes = record.settings.changes_from(before.settings)
        if earlier.subject is self.subject and changes.keys().isdisjoint(SHAPING):
            self._last_tried = earlier._last_tried
        with earlier.lock:
            breeds_alike = (
                changes.keys() <= set(SELECTING)
                and record.seed == before.seed
                and record.settings.generations == before.settings.generations
                and not before.changes()
            )
            if breeds_alike and earlier.state is not None:
                self.state = earlier.state.selected_by(changes)
                self.censuses = earlier.censuses.copy()
                self.token_winners = earlier.token_winners.copy()
                self._catch_up()

    def take_up(self, state: State) -> None:
        """Go on from a stored state. It is written first, so it may be ahead of the record."""
        if state.generation < self.record.generation:
            raise DataError("it lacks some generations")
        if state.generation > self.record.generation:
            self.record.status = "interrupted"
        self.state = state
        self._catch_up()

    def shown(self) -> dict[str, Any]:
        """Return what is kept of the generations, as arrays named by a kind and a generation."""
        arrays: dict[str, Any] = {}
        for kind, by_generation in self._packed.items():
            arrays |= {f"{kind} {n}": as_array(packed) for n, packed in by_generation.items()}
        kinds = {"census": self.censuses, "winners": self.token_winners, "labels": self.label_f1}
        for kind, views in kinds.items():
            arrays |= {f"{kind} {n}": view for n, view in views.items()}
        return arrays

    def restore(self, name: str, array: Any) -> None:
        """Take back one of `shown`."""
        kind, number = name.split()
        generation, n_labels = int(number), self.subject.data.Y.shape[1]
        if kind == "census":
            self.censuses[generation] = array.astype(np.float16).reshape(len(Census._fields), -1)
        elif kind == "winners":
            self.token_winners[generation] = array.astype(np.int64).reshape(2, -1)
        elif kind == "labels":
            self.label_f1[generation] = array.astype(np.float16).reshape(n_labels)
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
                    path = self._path(generation)
                    self._last_look = look = self._work_out(path)
                    self._trainers.keep_path(self, path)
                    return look
        (rules,), _ = unpack_rules(self.rules[generation], self.columns)
        self._last_look = look = self._try(generation, rules)
        return look

    def fill_in(self, generation: int) -> None:
        """Score a generation that nobody is waiting for, and leave what is cached for the pages."""
        self._work_out(self.trainer().path(generation))

    def sizes_of(self, generation: int) -> SizesAndChoice:
        if self.record.is_update:
            return SizesAndChoice([self.look(generation).tried.rules], recommended=0)
        if generation not in self.sizes:
            with self._turn():
                if generation not in self.sizes:
                    return self.keep_sizes(self._path(generation))
        return SizesAndChoice(*unpack_rules(self.sizes[generation], self.columns))

    def keep_sizes(self, path: RulePath) -> SizesAndChoice:
        """Work out every size of a path, and keep them as its generation's."""
        rule_sets = list(path)
        # The recommended rules stay as they were first shown, even if the selection has changed.
        rule_sets[path.chosen] = self.look(path.generation).tried.rules
        packed = pack_rules(rule_sets, path.chosen)
        origins = Origins.of_path(path, rule_sets).packed()
        with self.lock:
            self.sizes[path.generation], self.origins[path.generation] = packed, origins
        return SizesAndChoice(rule_sets, recommended=path.chosen)

    def trade_offs(self, generation: int, label: str) -> list[RuleSet]:
        """Return rules for one label, from the most precise to the broadest."""
        found = self._last_trade_offs
        if (generation, label) not in found:
            with self._turn():
                found = {(generation, label): list(self.trainer().trade_offs(generation, label))}
            self._last_trade_offs = found
        return found[generation, label]

    def consequents(self) -> list[Consequent]:
        """Return what the latest generation's rules competed for."""
        return token_bands.consequents(self.trainer(), self.record.generation)

    def competition(self, consequent: Consequent) -> Competition:
        with self.lock:
            winners = self.token_winners.copy()
        with self._turn():
            return token_bands.competition(self.trainer(), winners, consequent)

    def saved_model(self, rules: RuleSet, generation: int) -> SavedModel:
        settings = replace(self.record.settings_at(generation), generations=generation)
        return self._learner(settings).saved_model(rules)

    def trainer(self) -> Trainer:
        """Return the trainer, as the state has it. Only the run's own thread may step it."""
        with self._turn():
            return self._trainers.trainer(self, self.record.generation, self._build_trainer)

    @property
    def _packed(self) -> dict[str, dict[int, bytes]]:
        return {"rules": self.rules, "sizes": self.sizes, "origins": self.origins}

    def _build_trainer(self) -> Trainer:
        record = self.record
        if self.state is not None or not record.progress:
            return self._start(record.next_settings, self.state and self.state.copy())
        # The state's file was damaged. The seed and the settings breed the same population again.
        trainer = self._start(record.settings_at(0), None)
        while trainer.generation < record.generation:
            trainer.change(record.settings_at(trainer.generation + 1))
            trainer.step()
        with self.lock:
            self.state = self.state or trainer.state.copy()
        return trainer

    def _start(self, settings: Settings, state: State | None) -> Trainer:
        data, train = self.subject.data, self.subject.split.train
        X, Y = data.X.iloc[train], data.Y.iloc[train]
        learner, weights = self._learner(settings), data.weights_of(train)
        return learner.start(X, Y, weights, state=state, cache=self._preparation)

    def _work_out(self, path: RulePath) -> Look:
        generation, progress = path.generation, self.record.progress
        rules = self._rules_from(path)
        packed = pack_rules([rules])
        earlier_rules = self.earlier.rules if self.earlier else None
        origins = Origins.of_path(path, [rules], earlier_rules).packed()
        look = self._try(generation, rules)
        figures, label_f1 = look.tried.summary(*OBJECTIVES), look.tried.label_f1("train")
        with self.lock:
            progress[generation] = figures | progress[generation]
            self.label_f1[generation] = label_f1.astype(np.float16)
            self.columns, self.origins[generation] = rules.columns, origins
            self.rules[generation] = packed
        return look

    def _rules_from(self, path: RulePath) -> RuleSet:
        numbering = self.record.numbering
        if self.earlier is None:
            return numbering.applied_to(path.recommended)
        settings = self.record.settings_at(path.generation)
        if self._recent is None or vars(self._recent[0]) != vars(settings):
            learner = self._learner(settings)
            self._recent = settings, updates.learn_recent(self.subject, learner, self.earlier)
        _, recent = self._recent
        rules = updates.updated(self.subject, self.earlier, path.recommended, recent, settings)
        return numbering.applied_to(rules, settled=self.earlier.rules.numbers)

    def _catch_up(self) -> None:
        state, record = self.state, self.record
        assert state is not None
        record.phases, record.rows_checksum = dict(state.main.phases), state.checksum
        record.progress += [dict(row) for row in state.history[len(record.progress) :]]

    def _path(self, generation: int) -> RulePath:
        path = self._trainers.take_path(self, generation)
        return self.trainer().path(generation) if path is None else path

    def _learner(self, settings: Settings) -> Any:
        return make_learner(self.record.learner, **vars(settings), random_state=self.record.seed)

    def _try(self, generation: int, rules: RuleSet) -> Look:
        last = self._last_tried
        tried = last.of(rules) if last else self.subject.inspect(rules)
        self._last_tried = tried
        if not self.record.baselines:
            baselines = {name: tried.baseline_score(name, tried.fairer_part) for name in OBJECTIVES}
            self.record.target = tried.target
            self.record.baselines = baselines
        return Look(generation, tried)


def _remember(views: dict[int, Any], generation: int, view: Any, n_in_full: int) -> None:
    """Keep the latest generation's view, and ever fewer of those before it."""
    least_gap = 2 + generation // n_in_full
    before = sorted(views)[-2:]
    if len(before) == 2 and before[1] < generation < before[0] + least_gap:
        del views[before[1]]
    views[generation] = view
