"""One run of GC-k or its kin, which joins the three stages.

features/    the table becomes a feature space, once
evolution/   each `step` breeds a generation, and archives its good rules
selection/   `path` chooses a model of each size from the archive, at any generation

GC-k is the gene expression programming (GEP) learner of Ávila Jiménez's doctoral thesis, which the
code calls *the thesis*. Its genome is that of an earlier learner, GEPCLASS. Words used throughout:

    rule         an IF part. Which labels it gives is decided apart from it
    cover        the rows that meet a rule, as a bitset
    length       a rule's number of conditions. A model's *size* is the sum of its rules' lengths
    hit          a covered row for which the rule is right
    consequent   a label, or a set of labels, that rules compete to predict
    vote         one label of one rule. Its *side* is that label and a direction: for or against
    voting       how votes become labels: by `any` rule, `weighted` points, or the `first` rule
    guidance     what the user knows. Its *kept rules* are always in the model
    luck         the hits that a rule owes to having been picked from many: see `chance.py`
    check-in     a moment in long work at which the caller may hold it up or end it
"""

from collections.abc import Collection
from functools import partial
from typing import Any

from mlcore.data.weights import copies_of_each
from mlcore.evolution.evolution import Evolution
from mlcore.evolution.fitness.vote_test import VoteTest
from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.genomes.kinds import GENOME_KINDS
from mlcore.evolution.guidance.forbidden import ForbiddenVotes
from mlcore.evolution.guidance.guide import Guide
from mlcore.evolution.parts import Parts
from mlcore.evolution.population import Census, Population
from mlcore.evolution.search import Search
from mlcore.evolution.settings import SHAPING, Settings
from mlcore.evolution.state import SearchState, State
from mlcore.evolution.stopping import Ending, ending
from mlcore.evolution.task import Task
from mlcore.features.space import build_space, restore_space
from mlcore.kernels.bitsets import pack
from mlcore.kernels.threads import Workers
from mlcore.learners.base import Training
from mlcore.learners.gc_memory import check_run_memory, held_bytes
from mlcore.learners.gc_preparation import PreparationCache
from mlcore.selection.choose import choose_rules
from mlcore.selection.refiners.precision_range import add_rules_of_all_precisions
from mlcore.selection.rule_path import RulePath
from mlcore.selection.selectors.cover.one_label import select_trade_offs
from mlcore.selection.sizes import Selector


class Trainer:
    """A run in progress. `GCClassifier.start` makes one, and whoever holds it steps it.

    Once made, it stands at generation 0, or where its state was left. Asking for rules changes
    nothing, so watching a run cannot alter it, and one thread may ask for the rules of a past
    generation while another steps.
    """

    def __init__(
        self,
        training: Training,
        guide: Guide,
        settings: Settings,
        origin: State | int,
        cache: PreparationCache,
        n_jobs: int | None = None,
        left_out_parts: Collection[str] = (),
    ) -> None:
        """`origin` is a new run's seed, or a state to go on from, which is changed in place."""
        stored = origin if isinstance(origin, State) else None
        self.settings = settings
        """Those that the next generation is bred under, and the latest rules are chosen under."""
        if stored and stored.history:
            self.settings = stored.main.settings_at(stored.generation)

        self.class_values = training.class_values
        """What the labels stand for, if the target was one column."""

        table = guide.usable_part(training.table)
        Y, known = training.Y[guide.rows], training.known[guide.rows]
        kind = GENOME_KINDS[self.settings.genome]
        n_genes, head_length = self.settings.n_genes, self.settings.head_length
        n_symbols = n_genes * kind.gene_length(head_length)
        workers = Workers(n_jobs, rule_work=len(Y) * (len(guide.labels) + n_symbols))
        if isinstance(origin, State):
            restore = partial(restore_space, table, origin.features, workers)
            space = cache.get("space", self.settings, restore)
            self.state = origin
        else:
            build = partial(
                build_space,
                table,
                workers,
                even_grid=not (settings.quantile_thresholds or kind.reads_variables),
                labels=(Y, known),
                left_out=[] if Parts.of(settings, left_out_parts).laws else ["laws"],
                for_formulas=kind.reads_variables,
            )
            space = cache.get("space", settings, build)
            searches = [SearchState(seed=origin)]
            self.state = State(
                checksum=training.checksum,
                skips_copies=settings.selects_rules,
                features=space.blueprint,
                searches=searches,
            )

        self.genome_kind: GenomeKind = kind(space, n_genes, head_length, workers)
        self._forbidden = ForbiddenVotes(guide, self.genome_kind)
        self._task = Task(
            label_rows=pack(Y.T),
            known_rows=pack(known.T),
            all_rows=space.all_rows,
            n_rows=space.n_rows,
            copies_of_row=copies_of_each(training.rows)[guide.rows],
            n_tries=space.n_tries + training.table.n_words_passed_over,
            settings=self.settings,
            left_out_parts=frozenset(left_out_parts),
            guide=guide,
            workers=workers,
        )
        check_run_memory(self._task, self.genome_kind.shape)
        self._evolution = Evolution(self.genome_kind, self._forbidden, self._task, self.state)
        self.change(settings)
        if not self.state.history:
            self.step()

    @property
    def generation(self) -> int:
        return self.state.generation

    @property
    def ending(self) -> Ending | None:
        """Why the run ends with this generation, or None if it should go on."""
        return ending(self.settings.generations, self.state.history)

    @property
    def population(self) -> Population:
        """The main search's latest generation."""
        assert self._evolution.main.population is not None
        return self._evolution.main.population

    @property
    def token_search(self) -> Search:
        """The search whose competition shows niches: a companion, if there is one.

        Beside one, the main search's fitness is what is left to gain, so no winner there lasts.
        """
        return self._evolution.searches[-1]

    @property
    def vote_test(self) -> VoteTest:
        """What a rule must pass, on these rows, not to be taken for chance."""
        return self._task.vote_test

    @property
    def nbytes(self) -> int:
        """About how much memory it holds beyond its state."""
        held: list[Any] = [self.genome_kind.terminals, self._task.label_rows, self._task.known_rows]
        held += [(search.population, search.voting.scoring) for search in self._evolution.searches]
        return held_bytes(self.genome_kind.space, held)

    def change(self, settings: Settings) -> None:
        """Breed and choose rules under other settings from now on."""
        if fixed := [name for name in settings.changes_from(self.settings) if name in SHAPING]:
            raise ValueError(f"{fixed[0]} cannot change during a run. Start a new one.")
        self.settings = settings

    def step(self) -> None:
        """Breed the next generation. If a check-in ends that, discard this object."""
        if self.settings.changes_from(self._evolution.main.task.settings):
            check_run_memory(self._task.under(self.settings), self.genome_kind.shape)
        self._evolution.step(self.settings)

    def census(self) -> Census:
        return self._evolution.main.census()

    def path(self, generation: int | None = None, selector: Selector | None = None) -> RulePath:
        """Work out a generation's rule sets as they were, or the latest's under `settings`.

        A `selector` stands in for the whole final selection, and gets the candidates unrefined.
        """
        if generation is None:
            generation, settings = self.generation, self.settings
        else:
            settings = self.state.main.settings_at(generation)
        if selector:
            return self._choose(generation, settings, refiners=[], selector=selector)
        return self._choose(generation, settings)

    def trade_offs(self, generation: int, label: str) -> RulePath:
        """Return rules for one label alone, from the most precise to the broadest."""
        place = self._task.guide.labels.index(label)
        return self._choose(
            generation,
            self.state.main.settings_at(generation),
            refiners=[partial(add_rules_of_all_precisions, [place])],
            selector=partial(select_trade_offs, place),
        )

    def _choose(self, generation: int, settings: Settings, **how: Any) -> RulePath:
        first_generation = 0 if settings.archive else generation
        archived = self._evolution.archived_rules(slice(first_generation, generation + 1))
        task = self._task.under(settings)
        return choose_rules(archived, self.genome_kind, self._forbidden, task, generation, **how)
