"""From a selection's numbers to a rule set in the user's own names."""

from dataclasses import replace
from itertools import groupby, islice
from operator import itemgetter

import numpy as np

from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.lineage import Birth, selection_birth
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import count_rows
from mlcore.rules.expressions import NEVER, Expression, alternatives
from mlcore.rules.rule import Genome, Rule
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.voting import VOTING_KINDS
from mlcore.selection.alternatives import join_alternatives
from mlcore.selection.draft import Candidates
from mlcore.selection.sizes import Selection
from mlcore.support.arrays import Ints
from mlcore.support.checking_in import check_in

NOT_WORTH_IT = "no rule for it gains enough to be in a model of this size"


class RuleWriter:
    """Writes out selections of some candidates. A fitted model keeps it, so it holds no rows."""

    def __init__(self, candidates: Candidates, genome_kind: GenomeKind, task: Task) -> None:
        self._genomes = candidates.genomes
        self._births = candidates.births
        self._genome_shape = genome_kind.shape
        self._decoder = genome_kind.decoder(candidates.vocabulary)
        self._labels = task.guide.labels
        self.kept_rules = task.guide.kept_rules
        self._unlearnable = {self._labels[place]: why for place, why in task.unlearnable.items()}
        self._selects_rules = task.settings.selects_rules
        # A joined rule could fall short of a precision that each of its parts has, or be too long.
        self._may_join = not (task.settings.min_precision or task.guide.guidance.longest)
        self._coverages = count_rows(candidates.pool.covers)
        self._decoded: dict[int, tuple[Expression, Genome]] = {}
        self._candidate_of: dict[Expression, int] = {}

    def rule_set(self, selection: Selection) -> RuleSet:
        rules, coverages = [], []
        arrays = selection.candidates, selection.labels, selection.weights
        votes = zip(*(array.tolist() for array in arrays), strict=True)
        for candidate, its_votes in groupby(votes, itemgetter(0)):
            body, genes = self._decode(candidate)
            weights = {self._labels[label]: weight for _, label, weight in its_votes if label >= 0}
            if body != NEVER:
                rules.append(Rule(body, tuple(weights), tuple(weights.values()), genes))
                coverages.append(int(self._coverages[candidate]) if candidate >= 0 else 0)
        voting = VOTING_KINDS[selection.voting]
        if self._may_join and not (voting.has_points or voting.is_ordered):
            rules = join_alternatives(rules, coverages)
        pass_marks = selection.pass_marks
        return RuleSet(
            rules=(*self._kept_rules_with(selection.kept_points), *rules),
            columns=self._decoder.columns,
            labels=self._labels,
            baselines=tuple(selection.baselines.tolist()),
            voting=selection.voting,
            pass_marks=() if pass_marks is None else tuple(pass_marks.tolist()),
            points_per_logit=selection.points_per_logit,
            notices=selection.notices,
            unlearned=self._unlearned(rules, selection),
        ).suited_to(selection.outcome)

    def birth(self, body: Expression) -> Birth | None:
        """A rule that was joined from alternatives goes by the youngest of them."""
        if body in self._candidate_of:
            parts = [body]
        else:
            joined = set(alternatives(body))
            parts = [part for part in self._candidate_of if joined.issuperset(alternatives(part))]
        births = (self._birth_of(self._candidate_of[part]) for part in parts)
        return max(births, key=lambda birth: (birth.generation, birth.causes), default=None)

    def body_of(self, genome: Ints) -> Expression:
        body, _ = self._decoder.decode(genome)
        return body

    def _unlearned(self, learned: list[Rule], selection: Selection) -> tuple[tuple[str, str], ...]:
        """Give the reason for each label that is withheld, or that no rule with conditions has."""
        withheld = {self._labels[place]: reason for place, reason in selection.withheld}
        if not self._selects_rules:
            return tuple(withheld.items())
        telling = [*self.kept_rules, *(rule for rule in learned if rule.n_conditions)]
        with_rules = {label for rule in telling for label in rule.labels}
        # The notices count the withheld labels by their reasons, so those reasons stand.
        reasons = self._unlearnable | withheld
        return tuple(
            (label, reasons.get(label, NOT_WORTH_IT))
            for label in self._labels
            if label in withheld or label not in with_rules
        )

    def _decode(self, candidate: int) -> tuple[Expression, Genome]:
        if candidate not in self._decoded:
            check_in()
            always_true = np.zeros(self._genome_shape, np.int32)
            body, genes = self._decoder.decode(
                self._genomes[candidate] if candidate >= 0 else always_true
            )
            self._decoded[candidate] = body, genes
            self._candidate_of.setdefault(body, candidate)
        return self._decoded[candidate]

    def _birth_of(self, candidate: int) -> Birth:
        """A negative candidate is the rule that is always true, which a selector adds."""
        row = self._births[candidate] if candidate >= 0 else selection_birth(self._genome_shape)
        return Birth.of(row, self._genome_shape)

    def _kept_rules_with(self, points: tuple[float, ...]) -> tuple[Rule, ...]:
        """Hand out the points, if there are any, to the kept rules' votes in turn."""
        if not points:
            return self.kept_rules
        remaining = iter(points)
        return tuple(
            replace(rule, weights=tuple(islice(remaining, len(rule.labels))))
            for rule in self.kept_rules
        )
