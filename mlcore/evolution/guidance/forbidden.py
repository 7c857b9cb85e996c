"""The guidance as a set of forbidden votes, which the fitness and the final selection both obey.

A *side* is a label with a direction: side 2k is a vote for label k, and side 2k + 1 one against it.

Literals that make the same uses of guided columns form a *group*. What each group may not vote for
is worked out once. A rule is then forbidden whatever any of its literals is.
"""

import numpy as np
from scipy import sparse

from mlcore.evolution.genomes.common import SWITCH
from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.guidance.guide import Guide
from mlcore.features.conditions import Conditions
from mlcore.features.vocabulary import EQUALS, NO_LITERAL
from mlcore.rules.guidance.statements import Use, Uses
from mlcore.support.arrays import Flags, Ints

# The groups of the literals on columns that no ban names. `NEVER missing` reaches the second.
_FREE, _GAP_TEST = 0, 1


class ForbiddenVotes:
    def __init__(self, guide: Guide, genome_kind: GenomeKind) -> None:
        guidance = guide.guidance
        self._vocabulary = genome_kind.space.vocabulary
        self._lengths = genome_kind.space.comparisons.length
        # A formula has no editor. It can only be told to leave a column alone, which is then empty.
        self._editor = genome_kind.editor if guidance.bans or guidance.longest else None
        self.longest = guide.longest
        """The most conditions that a rule may have."""
        self.group_of_literal = np.full(2 * len(self._vocabulary.test), _FREE, np.int32)
        """Shape (n_literals,)."""
        groups: dict[Uses, int] = {frozenset(): _FREE, frozenset([("", Use.GAP)]): _GAP_TEST}
        if self._editor:
            self._group_literals(guide, groups)

        self.by_group = np.zeros((len(groups), 2 * len(guide.labels)), bool)
        """The sides that each group may not vote on. Shape (n_groups, n_sides)."""
        places = {label: place for place, label in enumerate(guide.labels)}
        for uses, group in groups.items():
            for ban, is_in_favour in guidance.broken_bans(uses):
                labels = np.array([places[label] for label in ban.labels or guide.labels])
                self.by_group[group, 2 * labels if is_in_favour else 2 * labels + 1] = True

    def of(self, genomes: Ints, lengths: Ints) -> Flags:
        """Return each rule's forbidden sides. Shape (n_rules, n_sides).

        If the guidance forbids nothing, the shape is (n_rules, 0), which costs no time or memory.
        """
        if not self._editor:
            return np.zeros((len(genomes), 0), bool)
        groups = self._groups_in(self._editor.literals(genomes))
        rules, genes, places = np.nonzero(groups != _FREE)
        entries = np.ones(len(rules), bool), (rules, groups[rules, genes, places])
        has_group = sparse.csr_array(entries, (len(genomes), len(self.by_group)))
        is_too_long = lengths > self.longest
        return (has_group @ self.by_group) | is_too_long[:, None]

    def allowed_literals(self, label: int) -> Flags:
        """Mark the literals that a rule in favour of a label may use. Shape (n_literals,)."""
        return ~self.by_group[self.group_of_literal, 2 * label]

    def repair(self, genomes: Ints, forbidden_groups: Flags) -> None:
        """Switch off the genes that have a forbidden literal, or that make a rule too long.

        `forbidden_groups` has shape (n_genomes, n_groups).
        """
        if not self._editor:
            return
        literals = self._editor.literals(genomes)
        each_genome = np.arange(len(genomes))[:, None, None]
        is_forbidden = forbidden_groups[each_genome, self._groups_in(literals)].any(axis=2)
        gene_lengths = np.where(literals == NO_LITERAL, 0, self._lengths[literals >> 1]).sum(axis=2)
        gene_lengths[is_forbidden] = 0
        has_no_room = gene_lengths.cumsum(axis=1) > self.longest
        genomes[is_forbidden | has_no_room, SWITCH] = 0

    def _group_literals(self, guide: Guide, groups: dict[Uses, int]) -> None:
        """Fill in `group_of_literal`, and add to `groups` each new set of uses."""
        vocabulary, conditions = self._vocabulary, Conditions(self._vocabulary)
        self.group_of_literal[conditions.is_about_gaps.repeat(2)] = _GAP_TEST
        guided = guide.guidance.guided_columns
        is_guided = np.array([column.name in guided for column in vocabulary.columns])
        # A comparison that reads several columns has the name of only one of them.
        may_be_guided = is_guided[vocabulary.column] | (self._lengths > 1)
        for literal in np.flatnonzero(may_be_guided.repeat(2)).tolist():
            uses = guide.guidance.uses(conditions[literal])
            self.group_of_literal[literal] = groups.setdefault(uses, len(groups))

    def _groups_in(self, literals: Ints) -> Ints:
        """Return the group of each literal of each gene, and last that of the gene as a whole.

        `literals` has shape (n_genomes, n_genes, n), and the result (n_genomes, n_genes, n + 1).
        """
        of_literals = np.where(literals == NO_LITERAL, _FREE, self.group_of_literal[literals])
        of_genes = np.where(self._may_test_for_a_gap(literals), _GAP_TEST, _FREE)
        return np.dstack([of_literals, of_genes])

    def _may_test_for_a_gap(self, literals: Ints) -> Flags:
        """Mark the genes that read a column twice, as `x > 1 OR x ≤ 2` does: it says `x is known`.

        A gene that only lists a column's categories never comes to that.
        """
        comparisons = literals >> 1
        names_a_category = (self._vocabulary.test[comparisons] == EQUALS) & (literals % 2 == 0)
        # Sorted by these keys, a column's literals stand together, with its categories first.
        keys = 2 * self._vocabulary.column[comparisons] + np.where(names_a_category, 0, 1)
        keys = np.sort(np.where(literals == NO_LITERAL, -2, keys), axis=2)
        repeats_a_column = np.diff(keys // 2, axis=2) == 0
        return np.asarray((repeats_a_column & (keys[..., 1:] % 2 == 1)).any(axis=2))


def sides_in_favour(labels: Flags) -> Flags:
    """Turn consequents' labels, of shape (n, n_labels), into their sides, of shape (n, n_sides)."""
    sides = np.zeros((len(labels), 2 * labels.shape[1]), bool)
    sides[:, ::2] = labels
    return sides


def forbidden_consequents(forbidden_sides: Flags, sides_of_consequents: Flags) -> Flags:
    """Mark the consequents that have a forbidden side. Shape (n, n_consequents), or (n, 0)."""
    if not forbidden_sides.shape[1]:
        return forbidden_sides
    return np.ascontiguousarray(forbidden_sides @ sparse.csc_array(sides_of_consequents.T))
