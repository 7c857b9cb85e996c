"""From a run's candidates to its rule sets: rounding, choosing, steadying and sharpening."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mlcore.evolution.fitness.f_scores import FScores
from mlcore.evolution.genomes.comparisons.decoding import Decoder
from mlcore.evolution.genomes.comparisons.rounding import round_thresholds
from mlcore.evolution.genomes.kinds import Genomes
from mlcore.evolution.guidance.forbidden import Bars
from mlcore.evolution.lineage import UNKNOWN, new_births
from mlcore.evolution.proposers.breeding import Breeder
from mlcore.evolution.task import Task
from mlcore.features.comparisons import Comparisons
from mlcore.kernels.bitsets import Flags, Ints, sizes
from mlcore.rules.voting import VOTING_KINDS
from mlcore.selection.pool import Pool, Selector
from mlcore.selection.refiners.sharpening import sharpen
from mlcore.selection.refiners.steadying import STEADIED_FOR, at_other_bars, steady
from mlcore.selection.rule_path import RulePath, Selection, Sized
from mlcore.selection.selectors.kinds import select_rules

FULL = 0.9
"""Rules that take this share of the budget were chosen for being short, and are not steadied."""


@dataclass
class Chooser:
    """Works on candidates of its own, and adds to them."""

    kind: Genomes
    breeder: Breeder
    bars: Bars
    task: Task
    genomes: Ints
    births: list[Ints]
    homes: Ints | None

    def path(
        self, generation: int, select: Selector | None, weighed: Sequence[int] = ()
    ) -> RulePath:
        """`select` stands in for the final selection. It may trade off the `weighed` labels."""
        self._decoder = self.kind.decoder()
        self._pool = self._expressed(self.genomes, self.homes)
        if self.bars.is_binding:
            self._keep_only(~np.asarray(self._pool.barred.all(axis=1)))
        if (weighed := weighed or list(self.task.guide.promised)) and self._may_climb:
            self._add(at_other_bars(weighed, self.genomes, *self._terrain))
        sized = select(self._pool, self.task) if select else self._refined()
        guide, is_joined = self.task.guide, not self.task.settings.min_precision
        # Joined rules could fall short of a precision that each of them has, or be too long.
        coverages = sizes(self._pool.covers) if is_joined and not guide.guidance.longest else None
        words = self._decoder, guide.labels, guide.kept
        return RulePath(sized, self.genomes, self.births, *words, generation, coverages)

    def _refined(self) -> Sized:
        if self.kind.table:
            self._round()
        size, chosen = next(sized := select_rules(self._pool, self.task))
        own = self._steadied(chosen) if self._may_steady(size, chosen) else None
        if own:
            size, chosen = next(select_rules(own, self.task))
        if self.kind.table and len(originals := self._sharpen(chosen)):
            # Exact rules may need fewer others to help.
            sized = select_rules(self._pool, self.task)
            if not own:
                return sized
            own = own.with_kin(originals, self._pool.covers[-len(originals) :])
            size, chosen = next(select_rules(own, self.task))
        return chain([(size, chosen)], sized)

    def _round(self) -> None:
        task, covers = self.task, self._pool.covers
        labels = FScores.of(
            task.label_rows, task.known_rows, task.all_rows, np.empty(0), task.settings
        )
        arguments = self.genomes, covers, self.kind.comparisons, labels
        task.workers.run(round_thresholds, *arguments, n_rules=len(covers))

    @property
    def _may_climb(self) -> bool:
        voting = VOTING_KINDS[self.task.settings.voting]
        return self.task.settings.steadies and not (voting.has_points or voting.is_ordered)

    def _may_steady(self, size: int, chosen: Selection) -> bool:
        settings = self.task.settings
        is_short = size < FULL * settings.budget(len(self.task.label_rows))
        return (
            self._may_climb
            and settings.objective in STEADIED_FOR
            and is_short
            and not chosen.is_ordered
        )

    @property
    def _terrain(self) -> tuple[Task, Comparisons, Flags, Ints]:
        return self.task, self.kind.comparisons, ~self.bars.by_kind[:, ::2].T, self.bars.kinds

    def _add(self, new: Ints) -> None:
        signatures = self.kind.signatures(self.genomes).tolist()
        births = dict(zip(signatures, self.births, strict=True))
        unknown = new_births(UNKNOWN, np.zeros((1, *new.shape[1:]), new.dtype))[0]
        self.births += [births.get(own, unknown) for own in self.kind.signatures(new).tolist()]
        self.genomes = np.vstack([self.genomes, new])
        self._pool = self._pool.joined(self._expressed(new, None))

    def _steadied(self, chosen: Selection) -> Pool | None:
        """Add steady rules, and return a pool in which they alone may give their labels."""
        pool = self._pool
        labels, new = steady(chosen, pool, self.genomes, *self._terrain)
        if not labels:
            return None
        self._add(new)
        barred = self._pool.barred_for(len(self.task.label_rows))
        barred[: len(pool.covers), 2 * np.array(labels)] |= (pool.lengths > 0)[:, None]
        return self._pool._replace(barred=barred)

    def _sharpen(self, chosen: Selection) -> Ints:
        """Add exact kin of chosen rules, and return the originals."""
        kind, (members, wanted, in_play) = self.kind, self._pool.aims(chosen, self.task)
        assert kind.table
        new = sharpen(
            self.genomes[members], wanted, in_play, kind.table, kind.vocabulary, kind.comparisons
        )
        if len(originals := members[new.places]):
            self._pool = self._pool.with_kin(originals, new.covers)
            self.genomes = np.vstack([self.genomes, new.genomes])
            self.births += [self.births[original] for original in originals]
            self._decoder = Decoder(new.vocabulary)
        return originals

    def _expressed(self, genomes: Ints, homes: Ints | None) -> Pool:
        covers, lengths = self.breeder.express(genomes)
        return Pool(covers, lengths, homes, self.bars.of(genomes, lengths))

    def _keep_only(self, kept: Flags) -> None:
        self.genomes, self._pool = self.genomes[kept], self._pool.only(kept)
        self.births = [self.births[place] for place in np.flatnonzero(kept)]
